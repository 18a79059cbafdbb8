/* How a resize is cut into the tiles of kernels/resize/tiles.cl. */
#ifndef JP_GPU_RESIZE_TILING_H
#define JP_GPU_RESIZE_TILING_H

#include "operations/resize_task.h"

struct tiling {
    uint32_t width, height;
};

/* Whether one kernel can do both passes: 8-bit, interleaved, and shrunk by no more than about a
 * hundred. */
bool fits_tiles(const struct resize_task *task);

/* For a task that fits, among `batch_size` that run together. */
struct tiling tiling_of(const struct resize_task *task, size_t batch_size);

#endif
