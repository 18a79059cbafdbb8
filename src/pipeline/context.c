/* The life of a context and of its streams. */
#include "pipeline/context.h"

#include "pipeline/resize.h"

enum { DEFAULT_MAX_PIXELS = 1 << 28, DEFAULT_MAX_SCANS = 500, DEFAULT_MAX_REQUESTS = 1024 };

/* Five parts of about 60 photographs keep an H100 busy. On the CPU it holds decoded pictures, and
 * each thread needs a few. */
static const size_t BUDGET_ON_DEVICE = 224 * MIB, BUDGET_PER_THREAD = 64 * MIB;

static uint64_t given_or(uint64_t given, uint64_t usual) {
    return given ? given : usual;
}

jp_status context_open(jp_context *context, const jp_context_options *options) {
    context->threads.size = (unsigned)given_or(options->threads, core_count());
    context->tuning = tuning_for(context->device);
    context->memory_cap = given_or(options->memory_cap, context->info.memory / 4);
    size_t budget = context->device ? BUDGET_ON_DEVICE : context->threads.size * BUDGET_PER_THREAD;
    context->memory_budget =
        min_size(given_or(options->memory_budget, budget), context->memory_cap);
    context->max_pixels = given_or(options->max_pixels, DEFAULT_MAX_PIXELS);
    context->max_scans = (uint32_t)given_or(options->max_scans, DEFAULT_MAX_SCANS);
    context->max_requests = given_or(options->max_requests, DEFAULT_MAX_REQUESTS);
    list_init(&context->streams);
    TRY(memory_open(&context->memory, context->device, options));
    pool_init(&context->pool, &context->memory);
    scheduler_init(context);
    return JP_OK;
}

void context_close(jp_context *context) {
    scheduler_close(context);
    threads_stop(&context->threads);
    empty_color_cache(&context->colors);
    pool_close(&context->pool, &context->memory);
    memory_close(&context->memory);
}

void context_release_memory(jp_context *context) {
    mutex_lock(&context->stream_lock);
    FOR_EACH_LINK(at, &context->streams) drop_kept_table(HOLDER_OF(at, jp_stream, link));
    mutex_unlock(&context->stream_lock);
    scheduler_release_memory(context);
    pool_trim(context);
    empty_color_cache(&context->colors);
}

jp_status stream_open(jp_stream *stream) {
    jp_context *context = stream->context;
    if (context->device) TRY(queue_open(&stream->queue, context->device));
    list_init(&stream->requests);
    list_init(&stream->parked);
    list_init(&stream->held);
    list_init(&stream->watched);
    mutex_lock(&context->stream_lock);
    list_insert_before(&context->streams, &stream->link);
    mutex_unlock(&context->stream_lock);
    return JP_OK;
}

jp_status stream_wait(jp_stream *stream) {
    TRY(queue_refuse_capture(&stream->queue));
    await_stream_requests(stream);
    TRY(queue_wait(&stream->queue));
    collect_leases(stream, false);
    return JP_OK;
}

void stream_close(jp_stream *stream) {
    jp_context *context = stream->context;
    await_stream_requests(stream);
    if (queue_refuse_capture(&stream->queue) == JP_OK) queue_wait(&stream->queue);
    collect_leases(stream, true);
    mutex_lock(&context->stream_lock);
    list_remove(&stream->link);
    mutex_unlock(&context->stream_lock);
    pool_forget_stream(stream);
    queue_close(&stream->queue);
}

jp_status check_pixel_limit(const jp_context *context, uint32_t width, uint32_t height) {
    if ((uint64_t)width * height <= context->max_pixels) return JP_OK;
    return FAIL(JP_ERROR_LIMIT, "the image is %ux%u, over the limit of %llu pixels", width, height,
                (unsigned long long)context->max_pixels);
}

jp_status check_workspace_limit(const jp_context *context, jp_route route, size_t bytes) {
    if (bytes <= largest_workspace(context)) return JP_OK;
    return FAIL(JP_ERROR_LIMIT,
                "the %s route needs %zu bytes for this image; the memory cap allows %zu",
                jp_route_name(route), bytes, largest_workspace(context));
}
