/* Resizing on a device. */
#ifndef JP_GPU_RESIZE_RESIZE_H
#define JP_GPU_RESIZE_RESIZE_H

#include "gpu/operation.h"
#include "kernels/resize/jobs.h"
#include "operations/resize_task.h"

/* The most that a task adds to a table. */
size_t resize_table_bytes(const struct resize_task *task);

/* Device memory for what lies between its passes, if they run apart. Zero for most 8-bit tasks. */
size_t resize_middle_bytes(const struct resize_task *task);

/* All that decides the table of a lone task that has neither a middle nor values. */
struct lone_resize {
    struct weight_table weights[2];
    struct resize_job job;
};

void describe_lone_resize(const struct device *device, const struct resize_task *task,
                          struct lone_resize *lone);

/* `middles` has room for those of all the tasks. */
jp_status gpu_resize(struct table *table, struct resize_batch batch, jp_plane middles);

#endif
