/* Whole batches decoded on a device: the gpu, hybrid and hardware routes. */
#ifndef JP_GPU_DECODE_DECODE_H
#define JP_GPU_DECODE_DECODE_H

#include "gpu/engine.h"
#include "jpeg/decoding.h"

/* What a stream keeps from one batch to the next, so that a warm call allocates nothing. */
struct gpu_decoder {
    struct array plans;  /* one for each decoding */
    struct array queued; /* pointers to those that go to the device, by method */
    struct array parts;
    struct block verdicts;
    struct hardware *hardware; /* opened on first use */
};

/* One batch on its way. An image that its route cannot take, at any step, fails if the route was
 * asked for by name, and otherwise gets JP_ROUTE_CPU and the reason. */
struct gpu_batch {
    struct engine *engine;
    struct gpu_decoder *decoder;
    struct decoding *decodings;
    size_t count;
    jp_route route; /* as asked for */
    unsigned max_scans;
    size_t file_bytes; /* of all the decodings */
    size_t queued;
};

/* Makes room for the plans. */
jp_status gpu_decode_begin(struct gpu_batch *batch);

/* For each sound decoding, on any thread. */
void gpu_decode_plan(const struct gpu_batch *batch, size_t index);

/* Queues all the work of the decodings that are still on the device's routes. */
jp_status gpu_decode_submit(struct gpu_batch *batch);

/* Waits until the results are final, though the pixels may not be written yet. */
jp_status gpu_decode_collect(struct gpu_batch *batch);

void gpu_decoder_close(struct gpu_decoder *decoder, struct memory *memory);

/* The cpu route into device memory: decodes into staging, then copies in stream order. */
jp_status decode_through_host(struct engine *engine, struct decoding **decodings, size_t count,
                              unsigned max_scans);

#endif
