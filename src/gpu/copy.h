/* Copies between images in any kinds of memory. */
#ifndef JP_GPU_COPY_H
#define JP_GPU_COPY_H

#include "device/device.h"

/* In the queue's order; the caller waits afterwards if an image is JP_MEMORY_HOST. A queue that is
 * not open stands for the CPU back end. */
jp_status copy_image(struct queue *queue, const jp_image *from, const jp_image *to);

/* As queue_upload, by a kernel, from pinned memory that the device maps. */
jp_status fetch_mapped(struct queue *queue, struct address to, const void *from, size_t size);

#endif
