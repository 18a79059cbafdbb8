/* The gpu route: whole batches decoded by jetpeg's kernels. */
#ifndef JP_GPU_DECODE_DECODE_H
#define JP_GPU_DECODE_DECODE_H

#include "gpu/engine.h"
#include "jpeg/request.h"

/* One batch on its way. An image that the kernels cannot take, at any step, fails if the route was
 * asked for by name, and otherwise gets JP_ROUTE_CPU and the reason. */
struct gpu_batch {
    struct engine *engine;
    struct request *requests;
    size_t count;
    bool by_name;
    size_t planned; /* images that went to the device */
};

/* Makes room for the plans. */
jp_status gpu_decode_begin(struct gpu_batch *batch);

/* For each request that is to try this route, on any thread. */
void gpu_decode_plan(const struct gpu_batch *batch, size_t index);

/* Queues all the work of the requests that are still on this route. */
jp_status gpu_decode_submit(struct gpu_batch *batch);

/* Waits until the results are final, though the pixels may not be written yet. */
jp_status gpu_decode_collect(struct gpu_batch *batch);

/* The cpu route into device or pinned memory: decodes into staging, then copies in stream order. */
jp_status decode_through_host(struct engine *engine, struct request **requests, size_t count,
                              unsigned max_scans);

#endif
