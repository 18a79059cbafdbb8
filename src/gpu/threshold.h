/* jp_threshold on a device. */
#ifndef JP_GPU_THRESHOLD_H
#define JP_GPU_THRESHOLD_H

#include "gpu/operation.h"
#include "operations/threshold_plan.h"

jp_status threshold_on_device(const struct threshold_call *call, struct table *table, size_t first,
                              size_t end);

#endif
