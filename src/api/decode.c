/* Reading headers, and decoding. */
#include "pipeline/decode.h"

#include "api/call.h"
#include "codecs/sources.h"
#include "image/check.h"
#include "pipeline/sources.h"

const char *jp_route_name(jp_route route) {
    switch (route) {
    case JP_ROUTE_AUTO: return "auto";
    case JP_ROUTE_GPU: return "gpu";
    case JP_ROUTE_CPU: return "cpu";
    case JP_ROUTE_HYBRID: return "hybrid";
    case JP_ROUTE_HARDWARE: return "hardware";
    }
    return "unknown route";
}

/* Either of `info` and `shape` may be null. Without a context there is no limit. */
static jp_status probe_in_memory(const jp_context *context, const jp_source *source,
                                 const jp_decode_options *options, jp_info *info, jp_image *shape) {
    struct decoding decoding;
    if (info || !shape) TRY(read_source_header(source, options->codecs, &decoding.header));
    if (info) *info = decoding.header.info;
    if (!shape) return JP_OK;
    jp_image shaped = *shape;
    TRY(prepare_decoding(&decoding, source, options, &shaped));
    const jp_info *file = &decoding.header.info;
    if (context) TRY(check_pixel_limit(context, file->width, file->height));
    *shape = shaped;
    return JP_OK;
}

static jp_status probe_source(const jp_context *context, const jp_source *source,
                              const jp_decode_options *options, jp_info *info, jp_image *shape) {
    jp_source start;
    void *buffer;
    jp_status status = read_source_start(source, options->codecs, &start, &buffer);
    if (status == JP_OK) status = probe_in_memory(context, &start, options, info, shape);
    free(buffer);
    return status;
}

jp_status jp_decode_shape(const jp_source *source, const jp_decode_options *given,
                          jp_image *image) {
    jp_decode_options options;
    if (!source) return FAIL(JP_ERROR_ARGUMENT, "the source is null");
    TRY(read_decode_options(&options, given));
    TRY(check_layout(image));
    return probe_source(NULL, source, &options, NULL, image);
}

struct probing {
    const jp_context *context;
    const jp_source *sources;
    jp_info *infos;
    jp_image *shapes;
    jp_result *results;
    jp_decode_options options;
};

static void probe_one(void *argument, size_t index) {
    const struct probing *call = argument;
    jp_status status = probe_source(call->context, &call->sources[index], &call->options,
                                    call->infos ? &call->infos[index] : NULL,
                                    call->shapes ? &call->shapes[index] : NULL);
    call->results[index] = (jp_result){0};
    if (status < 0) set_result(&call->results[index], status, jp_last_error());
}

jp_status jp_probe_sources(jp_context *context, const jp_source *sources, jp_info *infos,
                           jp_image *shapes, jp_result *results, size_t count,
                           const jp_decode_options *options) {
    struct probing call = {context, sources, infos, shapes, results, {0}};
    jp_status status = !context || (count && (!sources || !results))
                           ? FAIL(JP_ERROR_ARGUMENT, "the context or an array is null")
                           : read_decode_options(&call.options, options);
    if (status < 0 || !count) return fail_results(results, count, status);
    run_feeding_loop(&context->threads, probe_one, &call, count,
                     sources->path ? FILES_A_GRAIN : HEADERS_A_GRAIN);
    return first_failure(results, count, "source");
}

/* An output that is not sound fails by itself, later. The chroma of a YUV one may have no size yet.
 */
static jp_status list_outputs(const struct device *device, const jp_image *images, size_t count,
                              struct array *list, size_t *listed) {
    for (size_t i = 0; i < count; i++) {
        if (!images[i].planes[0].data) continue;
        jp_image image = images[i];
        const jp_plane *planes = image.planes;
        if (image.format == JP_FORMAT_YUV && !(planes[1].subsample_x && planes[1].subsample_y &&
                                               planes[2].subsample_x && planes[2].subsample_y)) {
            image.format = JP_FORMAT_GRAY;
        }
        if (check_image(&image) == JP_OK)
            TRY(add_footprints(list, listed, device, &image, true, i));
    }
    return JP_OK;
}

static jp_status check_outputs_apart(const struct device *device, const jp_image *images,
                                     size_t count) {
    struct array list = {0};
    size_t listed = 0, pair[2];
    jp_status status = count > 1 ? list_outputs(device, images, count, &list, &listed) : JP_OK;
    if (status == JP_OK && listed && find_overlap(list.items, listed, pair)) {
        status = FAIL(JP_ERROR_ARGUMENT, "outputs %zu and %zu overlap", min_size(pair[0], pair[1]),
                      max_size(pair[0], pair[1]));
    }
    free(list.items);
    return status;
}

static jp_status decode(jp_stream *stream, const jp_source *sources, jp_image *images,
                        jp_result *results, size_t count, const jp_decode_options *given,
                        struct ending ending) {
    jp_decode_options options;
    jp_status status = !stream || (count && (!sources || !images || !results))
                           ? FAIL(JP_ERROR_ARGUMENT, "the stream or an array is null")
                           : read_decode_options(&options, given);
    if (status == JP_OK) status = check_outputs_apart(stream->context->device, images, count);
    if (status < 0) return fail_results(results, count, status);
    jp_context *context = stream->context;
    call_begin(context, "jetpeg: jp_decode");
    return call_end(context,
                    start_decode(stream, sources, images, results, count, &options, ending));
}

jp_status jp_decode(jp_stream *stream, const jp_source *sources, jp_image *images,
                    jp_result *results, size_t count, const jp_decode_options *options) {
    return decode(stream, sources, images, results, count, options, (struct ending){0});
}

jp_status jp_submit_decode(jp_stream *stream, const jp_source *sources, jp_image *images,
                           jp_result *results, size_t count, const jp_decode_options *options,
                           const jp_completion *completion, jp_request **request) {
    struct ending ending = {completion, request};
    TRY(check_ending(ending));
    return decode(stream, sources, images, results, count, options, ending);
}
