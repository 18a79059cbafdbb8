/* The operations on single pixels, on host threads. */
#ifndef JP_CPU_PIXELS_H
#define JP_CPU_PIXELS_H

#include "base/threads.h"
#include "sampling/pixel_plan.h"

void orient_on_cpu(const struct orient_call *call, struct threads *threads);
void threshold_on_cpu(const struct threshold_call *call, struct threads *threads);

#endif
