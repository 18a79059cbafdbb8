/* jp_orient on a device. */
#ifndef JP_GPU_ORIENT_H
#define JP_GPU_ORIENT_H

#include "gpu/operation.h"
#include "operations/orient_plan.h"

jp_status orient_on_device(const struct orient_call *call, struct table *table, size_t first,
                           size_t end);

#endif
