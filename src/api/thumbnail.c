/* Thumbnails, and the question whether a file's colours need converting. */
#include "api/thumbnail.h"

#include "codecs/files.h"
#include "codecs/sources.h"

enum { MOST_SIZES = 64, MAX_SIDE = 1 << 24 };

bool jp_needs_srgb(jp_stream *stream, const void *data, size_t size) {
    jp_info info;
    const struct color_transform *found = NULL;
    if (!stream || jp_probe_codecs(data, size, JP_ALL_CODECS, &info) < 0) return false;
    find_transform(&stream->context->colors, (struct view){data, size}, &info, &found);
    bool is_needed = found && found->method != COLORS_STAY;
    release_transform(found);
    return is_needed;
}

static jp_status check_size(const jp_thumbnail_size *size) {
    bool has_side = size->width || size->height;
    if (has_side ? size->percent != 0 : !(size->percent > 0 && size->percent <= MAX_SIDE)) {
        return FAIL(JP_ERROR_ARGUMENT,
                    "it must have a side or two, or else a percentage above zero");
    }
    if (size->width > MAX_SIDE || size->height > MAX_SIDE)
        return FAIL(JP_ERROR_ARGUMENT, "a side is above %d", MAX_SIDE);
    if ((unsigned)size->mode > JP_THUMBNAIL_PAD)
        return FAIL(JP_ERROR_ARGUMENT, "%d is not a mode", (int)size->mode);
    return check_reserved(size->reserved, sizeof size->reserved, "jp_thumbnail_size");
}

static jp_status check_options(struct thumbnail_call *call, const jp_thumbnail_options *given) {
    jp_thumbnail_options *options = &call->options;
    TRY(read_options(options, sizeof *options, SIZE_THROUGH(jp_thumbnail_options, reserved),
                     given));
    TRY(check_reserved(options->reserved, sizeof options->reserved, "jp_thumbnail_options"));
    TRY(check_decoding_route(options->route));
    TRY(check_filter_and_order(options->filter, JP_PASS_ORDER_PILLOW_13));
    if (!options->filter) options->filter = JP_FILTER_LANCZOS;
    if (options->encoding) call->encoding = *options->encoding;
    struct writing trial = {0};
    jp_status status =
        prepare_encoding(&trial, &(jp_image){.width = 1, .height = 1}, &call->encoding);
    free(trial.start);
    return status;
}

static jp_status check_call(struct thumbnail_call *call, const jp_thumbnail_options *given) {
    if (!call->stream || !call->sizes ||
        (call->count && (!call->sources || !call->files || !call->results))) {
        return FAIL(JP_ERROR_ARGUMENT, "the stream or an array is null");
    }
    if (!call->size_count || call->size_count > MOST_SIZES) {
        return FAIL(JP_ERROR_ARGUMENT, "there are %zu sizes, but must be 1 to %d", call->size_count,
                    MOST_SIZES);
    }
    for (size_t i = 0; i < call->size_count; i++) {
        jp_status status = check_size(&call->sizes[i]);
        if (status < 0) return blame(status, "size", i);
    }
    return check_options(call, given);
}

jp_status jp_thumbnail(jp_stream *stream, const jp_source *sources, jp_result *results,
                       size_t count, const jp_thumbnail_size *sizes, size_t size_count,
                       jp_file *files, const jp_thumbnail_options *options) {
    struct thumbnail_call call = {stream,     sources, results,       count,
                                  size_count, sizes,   .files = files};
    jp_status status = check_call(&call, options);
    return status < 0 ? fail_results(results, count, status) : make_thumbnails(&call);
}

struct thumbnail_request {
    jp_request request;
    struct thumbnail_call call;
};

static jp_status run_errand(jp_request *request) {
    return make_thumbnails(&((struct thumbnail_request *)request)->call);
}

static jp_status submit(struct thumbnail_call call, struct ending ending) {
    jp_request *request;
    if (call.stream->queue.thread_bound) {
        return FAIL(JP_ERROR_ARGUMENT, "thumbnails cannot be submitted on a thread's own stream");
    }
    TRY(request_create(call.stream, sizeof(struct thumbnail_request), 1, sizeof(struct task),
                       ending, &request));
    task_init(task_at(request, 0), request);
    call.cancelled = &request->cancelled, request->errand = run_errand;
    ((struct thumbnail_request *)request)->call = call;
    return request_run(request, (struct task_list){0}, ending);
}

jp_status jp_submit_thumbnail(jp_stream *stream, const jp_source *sources, jp_result *results,
                              size_t count, const jp_thumbnail_size *sizes, size_t size_count,
                              jp_file *files, const jp_thumbnail_options *options,
                              const jp_completion *completion, jp_request **request) {
    struct thumbnail_call call = {stream,     sources, results,       count,
                                  size_count, sizes,   .files = files};
    struct ending ending = {completion, request};
    TRY(check_ending(ending));
    jp_status status = check_call(&call, options);
    if (status >= 0) {
        call_begin(stream->context, "jetpeg: jp_submit_thumbnail");
        status = call_end(stream->context, submit(call, ending));
    }
    return status < 0 ? fail_results(results, count, status) : JP_OK;
}
