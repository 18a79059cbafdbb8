/* Streams. */
#include "api/call.h"

static jp_status make_stream(jp_context *context, bool borrowed, void *native, jp_stream **made) {
    if (!context || !made) return FAIL(JP_ERROR_ARGUMENT, "the context or the place is null");
    *made = NULL;
    if (!context->device && native) return FAIL(JP_ERROR_ARGUMENT, "the CPU has no native streams");
    jp_stream *stream = calloc(1, sizeof *stream);
    if (!stream) return FAIL(JP_ERROR_MEMORY, "no host memory for a stream");
    stream->context = context, stream->queue.borrowed = borrowed, stream->queue.native = native;
    call_begin(context, "jetpeg: jp_stream_create");
    jp_status status = call_end(context, stream_open(stream));
    if (status < 0) {
        free(stream);
        return status;
    }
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
    call_begin(stream->context, "jetpeg: jp_stream_destroy");
    stream_close(stream);
    call_end(stream->context, JP_OK);
    free(stream);
}

/* The caller may now queue work that the library does not see, so the stream's tickets alone no
 * longer show it to be idle. */
void *jp_stream_native(const jp_stream *stream) {
    if (!stream || !stream->queue.open) return NULL;
    ((jp_stream *)stream)->queue.exposed = true;
    return stream->queue.native;
}

/* As it is after a call that ran on a lane alone. */
static bool is_known_idle(const jp_stream *stream) {
    return !stream->submitted && !stream->has_parked && !stream->queue.exposed &&
           queue_has_passed(&stream->queue, stream->queue.last_ticket);
}

jp_status jp_stream_wait(jp_stream *stream) {
    if (!stream) return FAIL(JP_ERROR_ARGUMENT, "the stream is null");
    if (is_known_idle(stream)) return JP_OK;
    call_begin(stream->context, "jetpeg: jp_stream_wait");
    return call_end(stream->context, stream_wait(stream));
}
