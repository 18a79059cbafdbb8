/* What lies behind a jp_context and a jp_stream. */
#ifndef JP_PIPELINE_CONTEXT_H
#define JP_PIPELINE_CONTEXT_H

#include "color/cache.h"
#include "gpu/resize/resize.h"
#include "pipeline/pool.h"
#include "pipeline/scheduler.h"

struct counters {
    atomic_uint_least64_t copied_input_bytes, requests, parts, merged_parts;
    atomic_uint_least64_t images[JP_ROUTE_HARDWARE + 1];
    atomic_uint notes; /* of all verdicts, by which tests tell what the kernels met */
};

struct jp_context {
    struct device *device; /* null on the CPU */
    jp_device_info info;
    struct memory memory;
    struct threads threads;
    struct tuning tuning;
    uint64_t memory_cap, memory_budget, max_pixels, max_requests;
    uint32_t max_scans;

    struct scheduler scheduler;
    struct pool pool;
    struct color_cache colors;
    struct counters counters;
    atomic_size_t bytes_in_decoding; /* compressed, of the requests that are in work */

    mutex stream_lock;
    struct link streams;

    mutex pinned_lock;
    struct pinned_block *pinned_blocks; /* of jp_pinned_alloc */
};

/* The table of a stream's latest lone resize, which stays on the device for the next. */
struct kept_table {
    atomic_bool in_use; /* guards the rest */
    jp_image memory;
    bool filled;
    struct lone_resize resize;
};

struct jp_stream {
    jp_context *context;
    struct link link;
    struct queue queue;
    struct kept_table kept_table;

    /* The scheduler's, under its lock. */
    struct link requests; /* submitted, and not yet notified */
    struct link parked;   /* leases that the queue has yet to finish with, oldest first */
    struct link held;     /* groups that wait for the queue */
    struct link watched;  /* in the scheduler's list, while it has either */
    /* What the first two lists hold, for reading without the lock. */
    atomic_size_t submitted;
    atomic_bool has_parked;
};

/* The most workspace that one image may take. */
static inline size_t largest_workspace(const jp_context *context) {
    size_t limit = min_size(context->memory_cap, LARGEST_PART);
    return context->device ? min_size(limit, context->device->largest_allocation) : limit;
}

/* `options` have been checked, and their defaults are still zero. */
jp_status context_open(jp_context *context, const jp_context_options *options);
void context_close(jp_context *context);
void context_release_memory(jp_context *context);

/* The stream has its context, and its queue the caller's native one if that is borrowed. */
jp_status stream_open(jp_stream *stream);
jp_status stream_wait(jp_stream *stream);
void stream_close(jp_stream *stream);

jp_status check_pixel_limit(const jp_context *context, uint32_t width, uint32_t height);
jp_status check_workspace_limit(const jp_context *context, jp_route route, size_t bytes);

#endif
