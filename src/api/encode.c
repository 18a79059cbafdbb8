/* Encoding. */
#include "pipeline/encode.h"

#include "api/call.h"
#include "codecs/files.h"

jp_status jp_encode_bound(const jp_image *image, const jp_encoding *encoding, uint64_t *capacity) {
    struct writing writing = {0};
    if (!capacity) return FAIL(JP_ERROR_ARGUMENT, "the place for the capacity is null");
    if (encoding && encoding->codec != JP_CODEC_JPEG) {
        return FAIL(JP_ERROR_UNSUPPORTED, "only JPEG files have a bound");
    }
    TRY(prepare_encoding(&writing, image, encoding));
    free(writing.start);
    *capacity = largest_file_size(&writing);
    return JP_OK;
}

static jp_status check_call(const jp_stream *stream, struct encode_call *call,
                            const jp_result *results, const jp_encode_options *given) {
    jp_encode_options options;
    if (!stream || (call->count && (!call->images || !call->files || !results))) {
        return FAIL(JP_ERROR_ARGUMENT, "the stream or an array is null");
    }
    TRY(read_options(&options, sizeof options, SIZE_THROUGH(jp_encode_options, reserved), given));
    TRY(check_reserved(options.reserved, sizeof options.reserved, "jp_encode_options"));
    call->route = options.route;
    if ((unsigned)options.route <= JP_ROUTE_HYBRID) return JP_OK;
    return FAIL(JP_ERROR_ARGUMENT, "%d is not a route for encoding", (int)options.route);
}

static jp_status encode(jp_stream *stream, struct encode_call call, jp_result *results,
                        const jp_encode_options *options, struct ending ending) {
    jp_status status = check_call(stream, &call, results, options);
    if (status < 0) return fail_results(results, call.count, status);
    jp_context *context = stream->context;
    call_begin(context, "jetpeg: jp_encode");
    return call_end(context, start_encode(stream, &call, results, ending));
}

jp_status jp_encode(jp_stream *stream, const jp_image *images, jp_file *files,
                    const jp_encoding *encodings, jp_result *results, size_t count,
                    const jp_encode_options *options) {
    struct encode_call call = {images, files, encodings, count, JP_ROUTE_AUTO};
    return encode(stream, call, results, options, (struct ending){0});
}

jp_status jp_submit_encode(jp_stream *stream, const jp_image *images, jp_file *files,
                           const jp_encoding *encodings, jp_result *results, size_t count,
                           const jp_encode_options *options, const jp_completion *completion,
                           jp_request **request) {
    struct encode_call call = {images, files, encodings, count, JP_ROUTE_AUTO};
    struct ending ending = {completion, request};
    TRY(check_ending(ending));
    return encode(stream, call, results, options, ending);
}
