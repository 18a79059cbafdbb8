/* The operations on single pixels, on a device. */
#ifndef JP_GPU_PIXELS_H
#define JP_GPU_PIXELS_H

#include "gpu/engine.h"
#include "sampling/pixel_plan.h"

jp_status orient_on_device(const struct orient_call *call, struct engine *engine);
jp_status threshold_on_device(const struct threshold_call *call, struct engine *engine);

#endif
