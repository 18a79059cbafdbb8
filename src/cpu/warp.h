/* Warps and remaps on host threads. */
#ifndef JP_CPU_WARP_H
#define JP_CPU_WARP_H

#include "base/threads.h"
#include "operations/warp_plan.h"

void warp_on_cpu(const struct warp_call *call, struct threads *threads);

#endif
