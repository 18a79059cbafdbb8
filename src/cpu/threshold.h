/* jp_threshold on host threads. */
#ifndef JP_CPU_THRESHOLD_H
#define JP_CPU_THRESHOLD_H

#include "base/threads.h"
#include "operations/threshold_plan.h"

void threshold_on_cpu(const struct threshold_call *call, struct threads *threads);

#endif
