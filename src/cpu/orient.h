/* jp_orient on host threads. */
#ifndef JP_CPU_ORIENT_H
#define JP_CPU_ORIENT_H

#include "base/threads.h"
#include "operations/orient_plan.h"

void orient_on_cpu(const struct orient_call *call, struct threads *threads);

#endif
