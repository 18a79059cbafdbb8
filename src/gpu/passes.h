/* The passes of views on a device. */
#ifndef JP_GPU_PASSES_H
#define JP_GPU_PASSES_H

#include "gpu/operation.h"
#include "operations/pass_plan.h"

/* The most that a pass adds to a table. */
size_t pass_table_bytes(const struct pass *pass);

/* They are in the order of their waves. A wave's passes either all measure, or none does. */
jp_status gpu_passes(struct table *table, struct pass *passes, size_t count);

#endif
