/* Warps and remaps on a device. */
#ifndef JP_GPU_WARP_H
#define JP_GPU_WARP_H

#include "gpu/operation.h"
#include "operations/warp_plan.h"

jp_status warp_on_device(const struct warp_call *call, struct table *table, size_t first,
                         size_t end);

#endif
