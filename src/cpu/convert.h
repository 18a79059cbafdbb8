/* Conversions on host threads. */
#ifndef JP_CPU_CONVERT_H
#define JP_CPU_CONVERT_H

#include "base/threads.h"
#include "operations/convert_plan.h"

void convert_on_cpu(const struct convert_call *call, struct threads *threads);

#endif
