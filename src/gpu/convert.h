/* Conversions on a device. */
#ifndef JP_GPU_CONVERT_H
#define JP_GPU_CONVERT_H

#include "gpu/operation.h"
#include "operations/convert_plan.h"

jp_status convert_on_device(const struct convert_call *call, struct table *table, size_t first,
                            size_t end);

#endif
