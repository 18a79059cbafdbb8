/* Lossless jobs. */
#include "pipeline/lossless.h"

#include "api/call.h"

static jp_status check_call(const jp_stream *stream, struct lossless_call *call,
                            const jp_result *results, const jp_lossless_options *given) {
    jp_lossless_options *options = &call->options;
    if (!stream || (call->count && (!call->sources || !call->files || !results))) {
        return FAIL(JP_ERROR_ARGUMENT, "the stream or an array is null");
    }
    TRY(read_options(options, sizeof *options, SIZE_THROUGH(jp_lossless_options, reserved), given));
    TRY(check_reserved(options->reserved, sizeof options->reserved, "jp_lossless_options"));
    if ((unsigned)options->turn > JP_ORIENT_COUNTER_CLOCKWISE) {
        return FAIL(JP_ERROR_ARGUMENT, "%d is not an orientation", (int)options->turn);
    }
    if (options->baseline && options->progressive) {
        return FAIL(JP_ERROR_ARGUMENT, "a file cannot be both baseline and progressive");
    }
    if ((unsigned)options->route <= JP_ROUTE_CPU) return JP_OK;
    return FAIL(JP_ERROR_ARGUMENT, "the route of a lossless job is auto, gpu or cpu");
}

static jp_status rewrite(jp_stream *stream, struct lossless_call call, jp_result *results,
                         const jp_lossless_options *options, struct ending ending) {
    jp_status status = check_call(stream, &call, results, options);
    if (status < 0) return fail_results(results, call.count, status);
    jp_context *context = stream->context;
    call_begin(context, "jetpeg: jp_lossless");
    return call_end(context, start_lossless(stream, &call, results, ending));
}

jp_status jp_lossless(jp_stream *stream, const jp_source *sources, jp_file *files,
                      jp_result *results, size_t count, const jp_lossless_options *options) {
    struct lossless_call call = {.sources = sources, .files = files, .count = count};
    return rewrite(stream, call, results, options, (struct ending){0});
}

jp_status jp_submit_lossless(jp_stream *stream, const jp_source *sources, jp_file *files,
                             jp_result *results, size_t count, const jp_lossless_options *options,
                             const jp_completion *completion, jp_request **request) {
    struct lossless_call call = {.sources = sources, .files = files, .count = count};
    struct ending ending = {completion, request};
    TRY(check_ending(ending));
    return rewrite(stream, call, results, options, ending);
}
