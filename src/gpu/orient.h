/* jp_orient on a device. */
#ifndef JP_GPU_ORIENT_H
#define JP_GPU_ORIENT_H

#include "gpu/engine.h"
#include "operations/orient_plan.h"

jp_status orient_on_device(const struct orient_call *call, struct engine *engine);

#endif
