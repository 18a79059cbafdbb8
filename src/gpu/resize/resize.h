/* Resizing on a device. */
#ifndef JP_GPU_RESIZE_RESIZE_H
#define JP_GPU_RESIZE_RESIZE_H

#include "gpu/engine.h"
#include "operations/resize_task.h"

/* Device memory for what lies between two passes that run apart. */
struct scratch {
    jp_plane memory;
    size_t size;
};

/* Zero for most 8-bit batches. */
size_t gpu_resize_scratch_size(const struct resize_batch *batch);

jp_status gpu_resize(struct engine *engine, struct resize_batch batch, struct scratch scratch);

#endif
