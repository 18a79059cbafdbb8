/* The passes of views on the host's threads. */
#ifndef JP_CPU_PASSES_H
#define JP_CPU_PASSES_H

#include "base/threads.h"
#include "operations/pass_plan.h"

/* They are in the order of their waves. */
void cpu_passes(struct threads *threads, const struct pass *passes, size_t count);

#endif
