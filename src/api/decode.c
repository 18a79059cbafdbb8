/* Checks a batch to decode, and sends each image down its route. */
#include "gpu/decode/decode.h"

#include <string.h>

#include "api/context.h"
#include "cpu/decode.h"
#include "image/check.h"
#include "image/format.h"

/* Reading a header takes about a microsecond. */
enum { HEADERS_PER_TURN = 32 };

struct batch {
    jp_stream *stream;
    const jp_source *sources;
    jp_image *images;
    jp_result *results;
    size_t count;
    jp_decode_options options;
    struct decoding *decodings;
    struct gpu_batch gpu; /* its engine is null when the kernels are not to be used */
};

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

jp_status jp_probe(const void *data, size_t size, jp_info *info) {
    struct header header;
    if (!info) return FAIL(JP_ERROR_ARGUMENT, "the place for the information is null");
    TRY(read_header(data, size, &header));
    *info = header.info;
    return JP_OK;
}

static jp_status read_decode_options(jp_decode_options *options, const jp_decode_options *given) {
    TRY(read_options(options, sizeof *options, SIZE_THROUGH(jp_decode_options, reserved), given));
    if ((unsigned)options->route > JP_ROUTE_HARDWARE) {
        return FAIL(JP_ERROR_ARGUMENT, "%d is not a route", (int)options->route);
    }
    return check_reserved(options->reserved, sizeof options->reserved, "jp_decode_options");
}

jp_status jp_decode_shape(const jp_source *source, const jp_decode_options *given,
                          jp_image *image) {
    jp_decode_options options;
    struct decoding decoding;
    if (!source) return FAIL(JP_ERROR_ARGUMENT, "the source is null");
    TRY(read_decode_options(&options, given));
    return prepare_decoding(&decoding, source, !options.ignore_orientation, image);
}

static jp_status check_decoding(const struct batch *batch, size_t index) {
    struct decoding *decoding = &batch->decodings[index];
    jp_image shaped = *decoding->image;
    TRY(prepare_decoding(decoding, &batch->sources[index], !batch->options.ignore_orientation,
                         &shaped));
    const jp_info *info = &decoding->header.info;
    uint64_t limit = batch->stream->context->max_pixels;
    if ((uint64_t)info->width * info->height > limit) {
        return FAIL(JP_ERROR_LIMIT, "the image is %ux%u, over the limit of %llu pixels",
                    info->width, info->height, (unsigned long long)limit);
    }
    uint32_t max_scans = batch->stream->context->max_scans;
    if (!has_one_scan(&decoding->header) && count_scans(&decoding->header, max_scans) > max_scans) {
        return FAIL(JP_ERROR_LIMIT, TOO_MANY_SCANS, max_scans);
    }
    if (shaped.planes[0].data) {
        if (shaped.width != decoding->image->width || shaped.height != decoding->image->height) {
            return FAIL(JP_ERROR_ARGUMENT, "the output's size is %ux%u, but the image's is %ux%u",
                        decoding->image->width, decoding->image->height, shaped.width,
                        shaped.height);
        }
        TRY(check_image(&shaped));
    } else if (batch->options.packed_rows) {
        for (unsigned i = 0; i < plane_count(&shaped); i++) {
            shaped.planes[i].pitch = jp_image_extent(&shaped, i).row_bytes;
        }
    }
    *decoding->image = shaped;
    return JP_OK;
}

static void prepare_one(void *argument, size_t index) {
    const struct batch *batch = argument;
    struct decoding *decoding = &batch->decodings[index];
    decoding->image = &batch->images[index], decoding->result = &batch->results[index];
    decoding->allocated = decoding->started = false;
    memset(decoding->result, 0, sizeof *decoding->result);
    jp_status status = check_decoding(batch, index);
    jp_route route = batch->options.route;
    if (status == JP_OK && !batch->gpu.engine && route != JP_ROUTE_AUTO && route != JP_ROUTE_CPU) {
        status = FAIL(JP_ERROR_UNSUPPORTED, "the %s route needs a CUDA%s device",
                      jp_route_name(route), route == JP_ROUTE_HARDWARE ? "" : " or OpenCL");
    }
    if (status < 0) {
        set_result(decoding->result, status, jp_last_error());
    } else if (batch->gpu.engine) {
        gpu_decode_plan(&batch->gpu, index);
    } else {
        decoding->result->route = JP_ROUTE_CPU;
    }
}

static void provide_memory(const struct batch *batch) {
    struct allocation known = {0};
    for (struct decoding *decoding = batch->decodings; decoding < batch->decodings + batch->count;
         decoding++) {
        if (decoding->result->status < 0) continue;
        bool wanted = !decoding->image->planes[0].data;
        jp_status status =
            wanted ? stream_alloc_image(batch->stream, decoding->image)
                   : check_image_memory(batch->stream->context->device, decoding->image, &known);
        decoding->allocated = wanted && status == JP_OK;
        if (status < 0) set_result(decoding->result, status, jp_last_error());
    }
}

static void decode_in_place(void *argument, size_t index) {
    const jp_stream *stream = argument;
    const struct decoding *decoding = ((struct decoding **)stream->left_over.items)[index];
    cpu_decode(decoding, decoding->image, stream->context->max_scans);
}

static bool is_written_by_host(const jp_stream *stream, const jp_image *image) {
    return !stream->context->device || image->memory != JP_MEMORY_DEVICE;
}

static size_t list_cpu_requests(const struct batch *batch, bool by_host) {
    struct decoding **list = batch->stream->left_over.items;
    size_t count = 0;
    for (size_t i = 0; i < batch->count; i++) {
        struct decoding *decoding = &batch->decodings[i];
        if (!decoding->started && awaits_route(decoding, JP_ROUTE_CPU) &&
            is_written_by_host(batch->stream, decoding->image) == by_host) {
            decoding->started = true;
            list[count++] = decoding;
        }
    }
    qsort(list, count, sizeof(struct decoding *), compare_file_sizes);
    return count;
}

static jp_status run_cpu_route(const struct batch *batch) {
    jp_stream *stream = batch->stream;
    size_t count = list_cpu_requests(batch, false);
    TRY(decode_through_host(&stream->engine, stream->left_over.items, count,
                            stream->context->max_scans));
    count = list_cpu_requests(batch, true);
    if (!count) return JP_OK;
    TRY(queue_wait(&stream->engine.queue));
    run_loop(&stream->context->threads, decode_in_place, stream, count, 1);
    return JP_OK;
}

static bool has_host_image(const struct batch *batch) {
    for (size_t i = 0; i < batch->count; i++) {
        if (batch->images[i].memory == JP_MEMORY_HOST) return true;
    }
    return false;
}

/* The host decodes its images while the device works, and then those that the device gave up. */
static jp_status run_routes(struct batch *batch) {
    if (!batch->gpu.engine) return run_cpu_route(batch);
    TRY(gpu_decode_submit(&batch->gpu));
    TRY(run_cpu_route(batch));
    TRY(gpu_decode_collect(&batch->gpu));
    TRY(run_cpu_route(batch));
    return has_host_image(batch) ? queue_wait(&batch->stream->engine.queue) : JP_OK;
}

static jp_status reserve_lists(struct batch *batch) {
    jp_stream *stream = batch->stream;
    TRY(array_reserve(&stream->decodings, batch->count, sizeof(struct decoding)));
    TRY(array_reserve(&stream->left_over, batch->count, sizeof(struct decoding *)));
    batch->decodings = stream->decodings.items;
    if (!stream->context->device || batch->options.route == JP_ROUTE_CPU) return JP_OK;
    batch->gpu = (struct gpu_batch){.engine = &stream->engine,
                                    .decoder = &stream->decoder,
                                    .decodings = batch->decodings,
                                    .count = batch->count,
                                    .route = batch->options.route,
                                    .max_scans = stream->context->max_scans};
    for (size_t i = 0; i < batch->count; i++) batch->gpu.file_bytes += batch->sources[i].size;
    return gpu_decode_begin(&batch->gpu);
}

/* `failure` is that of the call as a whole, if any. */
static jp_status conclude(const struct batch *batch, jp_status failure) {
    for (size_t i = 0; i < batch->count; i++) {
        jp_result *result = &batch->results[i];
        if (failure < 0 && result->status >= 0) set_result(result, failure, jp_last_error());
        if (result->status == JP_WARNING && batch->options.strict)
            result->status = JP_ERROR_DAMAGED;
        if (result->status < 0 && batch->decodings[i].allocated) jp_image_free(&batch->images[i]);
    }
    return first_failure(batch->results, batch->count, "image");
}

static jp_status decode_batch(struct batch *batch) {
    jp_context *context = batch->stream->context;
    run_feeding_loop(&context->threads, prepare_one, batch, batch->count, HEADERS_PER_TURN);
    provide_memory(batch);
    jp_status status = run_routes(batch);
    if (status < 0) engine_recover(&batch->stream->engine);
    return conclude(batch, status);
}

jp_status stream_decode(jp_stream *stream, const jp_source *sources, jp_image *images,
                        jp_result *results, size_t count, const jp_decode_options *options) {
    struct batch batch = {
        .stream = stream, .sources = sources, .images = images, .results = results, .count = count};
    jp_status status = read_decode_options(&batch.options, options);
    if (status == JP_OK && count) status = reserve_lists(&batch);
    return status < 0 || !count ? fail_results(results, count, status) : decode_batch(&batch);
}

jp_status jp_decode(jp_stream *stream, const jp_source *sources, jp_image *images,
                    jp_result *results, size_t count, const jp_decode_options *options) {
    if (!stream || (count && (!sources || !images || !results))) {
        return fail_results(results, count,
                            FAIL(JP_ERROR_ARGUMENT, "the stream or an array is null"));
    }
    stream_enter(stream);
    jp_status status = stream_decode(stream, sources, images, results, count, options);
    stream_leave(stream);
    return status;
}
