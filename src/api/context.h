/* What lies behind the public handles. */
#ifndef JP_API_CONTEXT_H
#define JP_API_CONTEXT_H

#include "api/pool.h"
#include "base/options.h"
#include "gpu/decode/decode.h"
#include "operations/weight_cache.h"

struct jp_context {
    struct device *device; /* null on the CPU */
    jp_device_info info;
    struct memory memory;
    struct threads threads;
    struct tuning tuning;
    uint64_t memory_cap, max_pixels;
    uint32_t max_scans;
    atomic_uint_least64_t copied_input_bytes;

    mutex stream_lock;
    jp_stream *streams;
    atomic_size_t stream_count;

    mutex pinned_lock;
    struct pinned_block *pinned_blocks; /* of jp_pinned_alloc */
};

/* What jp_load keeps from call to call. */
struct loader {
    struct array sources, images, plans;
    jp_image swatch; /* the three bytes of `color`, and a zero */
    uint8_t color[3];
};

struct jp_stream {
    jp_context *context;
    jp_stream *next;
    mutex lock; /* held during a call, against a new stream that claims its share of the cap */
    struct engine engine;
    struct gpu_decoder decoder;
    struct weight_cache weights;
    struct array resize_tasks;
    struct loader loader;
    struct pool pools[JP_MEMORY_PINNED + 1];
    struct array decodings, left_over, footprints;
    struct array orders, chosen_orders, encoding_parts;
};

/* Every operation on a stream runs between these. */
void stream_enter(jp_stream *stream);
void stream_leave(jp_stream *stream);

/* For a stream that has been entered. A file gets the kind of memory that it names. */
jp_status stream_alloc_file(jp_stream *stream, jp_file *file, size_t capacity);
jp_status stream_alloc_image(jp_stream *stream, jp_image *image);
jp_status stream_decode(jp_stream *stream, const jp_source *sources, jp_image *images,
                        jp_result *results, size_t count, const jp_decode_options *options);

#endif
