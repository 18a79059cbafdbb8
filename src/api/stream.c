/* Streams, and how they share a context's memory cap. */
#include "api/context.h"

static size_t share_of(const jp_context *context) {
    size_t share = context->memory_cap / context->stream_count;
    if (context->device) share = min_size(share, context->device->largest_allocation);
    return share - share % LEASE_ALIGNMENT;
}

void stream_enter(jp_stream *stream) {
    mutex_lock(&stream->lock);
    device_enter(stream->context->device);
    stream->engine.share = share_of(stream->context);
}

void stream_leave(jp_stream *stream) {
    device_leave(stream->context->device);
    mutex_unlock(&stream->lock);
}

/* A stream that holds more than its new share starts afresh, so the total stays within the cap. */
static void join_context(jp_context *context, jp_stream *stream) {
    mutex_lock(&context->stream_lock);
    context->stream_count++;
    for (jp_stream *other = context->streams; other; other = other->next) {
        struct workspace *workspace = &other->engine.workspace;
        stream_enter(other);
        if (max_size(workspace->device.size, workspace->pinned.size) > other->engine.share) {
            workspace_release(workspace);
        }
        stream_leave(other);
    }
    stream->next = context->streams;
    context->streams = stream;
    mutex_unlock(&context->stream_lock);
}

static void leave_context(jp_context *context, jp_stream *stream) {
    mutex_lock(&context->stream_lock);
    jp_stream **link = &context->streams;
    while (*link != stream) link = &(*link)->next;
    *link = stream->next;
    mutex_unlock(&context->stream_lock);
}

static jp_status make_stream(jp_context *context, bool borrowed, void *native, jp_stream **made) {
    if (!context || !made) return FAIL(JP_ERROR_ARGUMENT, "the context or the place is null");
    *made = NULL;
    if (!context->device && native) return FAIL(JP_ERROR_ARGUMENT, "the CPU has no native streams");
    jp_stream *stream = calloc(1, sizeof *stream);
    if (!stream) return FAIL(JP_ERROR_MEMORY, "no host memory for a stream");
    struct engine *engine = &stream->engine;
    engine->queue.borrowed = borrowed, engine->queue.native = native;
    device_enter(context->device);
    jp_status status = context->device ? queue_open(&engine->queue, context->device) : JP_OK;
    device_leave(context->device);
    if (status < 0) {
        free(stream);
        return status;
    }
    stream->context = context;
    engine->device = context->device, engine->threads = &context->threads;
    engine->tuning = &context->tuning, engine->copied_input_bytes = &context->copied_input_bytes;
    workspace_init(&engine->workspace, &context->memory, &engine->queue);
    for (size_t kind = 0; kind < COUNT_OF(stream->pools); kind++) {
        pool_init(&stream->pools[kind], &context->memory, &engine->queue, (jp_memory)kind,
                  context->memory_cap);
    }
    join_context(context, stream);
    *made = stream;
    return JP_OK;
}

jp_status jp_stream_create(jp_context *context, jp_stream **stream) {
    return make_stream(context, false, NULL, stream);
}

jp_status jp_stream_wrap(jp_context *context, void *native, jp_stream **stream) {
    return make_stream(context, true, native, stream);
}

void jp_stream_destroy(jp_stream *stream) {
    if (!stream) return;
    jp_context *context = stream->context;
    stream_enter(stream);
    queue_wait(&stream->engine.queue);
    for (size_t kind = 0; kind < COUNT_OF(stream->pools); kind++)
        pool_release(&stream->pools[kind]);
    gpu_decoder_close(&stream->decoder, &context->memory);
    engine_close(&stream->engine);
    stream_leave(stream);
    leave_context(context, stream);
    context->stream_count--;
    weight_cache_free(&stream->weights);
    free(stream->resize_tasks.items);
    free(stream->loader.sources.items);
    free(stream->loader.images.items);
    free(stream->loader.plans.items);
    free(stream->decodings.items);
    free(stream->left_over.items);
    free(stream->orders.items);
    free(stream->chosen_orders.items);
    free(stream->encoding_parts.items);
    free(stream->footprints.items);
    free(stream);
}

void *jp_stream_native(const jp_stream *stream) {
    return stream ? stream->engine.queue.native : NULL;
}

jp_status jp_stream_wait(jp_stream *stream) {
    if (!stream) return FAIL(JP_ERROR_ARGUMENT, "the stream is null");
    device_enter(stream->context->device);
    jp_status status = queue_wait(&stream->engine.queue);
    device_leave(stream->context->device);
    return status;
}
