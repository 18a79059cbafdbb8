/* Loading batches for models. */
#include "pipeline/load.h"

#include "api/call.h"
#include "image/check.h"
#include "operations/normalize.h"

enum { MAX_SIDE = 16384 };

static jp_status check_tensor(struct device *device, struct load_call *call,
                              const jp_tensor *tensor) {
    TRY(check_reserved(tensor->reserved, sizeof tensor->reserved, "jp_tensor"));
    jp_image shape = {.width = tensor->width,
                      .height = tensor->height,
                      .format = tensor->format,
                      .sample = tensor->sample};
    TRY(check_layout(&shape));
    if (format_of(shape.format)->model == MODEL_YUV || channel_count(&shape) == 4 ||
        shape.sample == JP_SAMPLE_U16) {
        return FAIL(JP_ERROR_ARGUMENT, "a tensor is grey, RGB or BGR, of U8, F16, BF16 or F32");
    }
    if (!shape.width || !shape.height || shape.width > MAX_SIDE || shape.height > MAX_SIDE) {
        return FAIL(JP_ERROR_ARGUMENT, "the tensor's images are %ux%u, but sides run from 1 to %d",
                    shape.width, shape.height, MAX_SIDE);
    }
    call->first_slot = packed_image(&shape, JP_MEMORY_DEVICE, tensor->data, tensor->offset);
    struct allocation known = {0};
    for (size_t i = 0; i < call->count; i++) {
        jp_image slot = slot_of(call, i);
        jp_status status = check_image(&slot);
        if (status == JP_OK) status = check_image_memory(device, &slot, &known);
        if (status < 0) return blame(status, "the tensor's slot", i);
    }
    return JP_OK;
}

static jp_status check_options(struct load_call *call, const jp_load_options *given) {
    jp_load_options *options = &call->options;
    TRY(read_options(options, sizeof *options, SIZE_THROUGH(jp_load_options, reserved), given));
    TRY(check_reserved(options->reserved, sizeof options->reserved, "jp_load_options"));
    TRY(check_filter_and_order(options->filter, options->pass_order));
    if ((unsigned)options->fit > JP_FIT_LONGER_SIDE) {
        return FAIL(JP_ERROR_ARGUMENT, "%d is not a way to fit", (int)options->fit);
    }
    if (options->side > MAX_SIDE) {
        return FAIL(JP_ERROR_ARGUMENT, "the side is %u, above %d", options->side, MAX_SIDE);
    }
    if (options->side && options->fit == JP_FIT_STRETCH) {
        return FAIL(JP_ERROR_ARGUMENT, "a side is given, but `fit` does not say which it is");
    }
    TRY(check_normalization(options->mean, options->deviation, COUNT_OF(options->mean)));
    return check_decoding_route(options->route);
}

static jp_status check_call(struct device *device, struct load_call *call, const jp_tensor *tensor,
                            const jp_load_options *given) {
    const jp_load_options *options = &call->options;
    TRY(check_options(call, given));
    TRY(check_tensor(device, call, tensor));
    for (unsigned c = 0; c < channel_count(&call->first_slot); c++) {
        if (tensor->sample == JP_SAMPLE_U8 &&
            (options->mean[c] != 0 || options->deviation[c] != 0)) {
            return FAIL(JP_ERROR_ARGUMENT, "an 8-bit tensor cannot take a mean or a deviation");
        }
    }
    return JP_OK;
}

static jp_status load(jp_stream *stream, struct load_call call, const jp_tensor *tensor,
                      jp_result *results, const jp_load_options *options, struct ending ending) {
    if (!stream || !tensor || (call.count && (!call.sources || !results))) {
        return fail_results(results, call.count,
                            FAIL(JP_ERROR_ARGUMENT, "the stream, the tensor or an array is null"));
    }
    jp_context *context = stream->context;
    call_begin(context, "jetpeg: jp_load");
    jp_status status = check_call(context->device, &call, tensor, options);
    return call_end(context, status < 0 ? fail_results(results, call.count, status)
                                        : start_load(stream, &call, results, ending));
}

jp_status jp_load(jp_stream *stream, const jp_source *sources, const bool *flips,
                  const jp_tensor *tensor, jp_result *results, size_t count,
                  const jp_load_options *options) {
    struct load_call call = {.sources = sources, .flips = flips, .count = count};
    return load(stream, call, tensor, results, options, (struct ending){0});
}

jp_status jp_submit_load(jp_stream *stream, const jp_source *sources, const bool *flips,
                         const jp_tensor *tensor, jp_result *results, size_t count,
                         const jp_load_options *options, const jp_completion *completion,
                         jp_request **request) {
    struct load_call call = {.sources = sources, .flips = flips, .count = count};
    struct ending ending = {completion, request};
    TRY(check_ending(ending));
    return load(stream, call, tensor, results, options, ending);
}
