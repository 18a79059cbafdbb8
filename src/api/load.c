/* Loading batches for models. */
#include "pipeline/load.h"

#include "api/call.h"
#include "api/steps.h"
#include "image/check.h"
#include "image/format.h"
#include "operations/normalize.h"
#include "operations/view_plan.h"

enum { MAX_SIDE = 16384, MOST_REPEATS = 4 };

static jp_status check_tensor(const jp_tensor *tensor, const jp_load_options *options) {
    TRY(check_reserved(tensor->reserved, sizeof tensor->reserved, "jp_tensor"));
    jp_image shape = {.format = tensor->format, .sample = tensor->sample};
    TRY(check_layout(&shape));
    if (format_of(shape.format)->model == MODEL_YUV || channel_count(&shape) == 4 ||
        shape.sample == JP_SAMPLE_U16) {
        return FAIL(JP_ERROR_ARGUMENT, "a tensor is grey, RGB or BGR, of U8, F16, BF16 or F32");
    }
    if (!tensor->width || !tensor->height || tensor->width > MAX_SIDE ||
        tensor->height > MAX_SIDE) {
        return FAIL(JP_ERROR_ARGUMENT, "the tensor's images are %ux%u, but sides run from 1 to %d",
                    tensor->width, tensor->height, MAX_SIDE);
    }
    for (unsigned c = 0; c < channel_count(&shape); c++) {
        if (shape.sample == JP_SAMPLE_U8 && (options->mean[c] != 0 || options->deviation[c] != 0)) {
            return FAIL(JP_ERROR_ARGUMENT, "an 8-bit tensor cannot take a mean or a deviation");
        }
    }
    return JP_OK;
}

static jp_status check_patches(const jp_view *view) {
    jp_patches patches = view->patches;
    if (!(patches.width | patches.height | patches.merge | patches.repeats)) return JP_OK;
    uint64_t merge = greater(patches.merge, 1);
    if (!patches.width || !patches.height || view->to.width % (patches.width * merge) ||
        view->to.height % (patches.height * merge)) {
        return FAIL(JP_ERROR_ARGUMENT, "patches of %ux%u, merged by %u, do not make up %ux%u",
                    patches.width, patches.height, (unsigned)merge, view->to.width,
                    view->to.height);
    }
    if (patches.repeats <= MOST_REPEATS) return JP_OK;
    return FAIL(JP_ERROR_ARGUMENT, "planes repeat %u times, over %d", patches.repeats,
                MOST_REPEATS);
}

static jp_status check_memory(struct device *device, const jp_view *view,
                              struct allocation *known) {
    jp_tensor all = view->to;
    all.height *= greater(view->patches.repeats, 1);
    jp_image slot = image_of_tensor(&all);
    TRY(check_image(&slot));
    return check_image_memory(device, &slot, known);
}

static jp_status check_options(struct load_call *call, const jp_load_options *given) {
    jp_load_options *options = &call->options;
    TRY(read_options(options, sizeof *options, SIZE_THROUGH(jp_load_options, reserved), given));
    TRY(check_reserved(options->reserved, sizeof options->reserved, "jp_load_options"));
    TRY(check_reserved(options->more_reserved, sizeof options->more_reserved, "jp_load_options"));
    TRY(check_colors(options->color));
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

static jp_status check_slots(struct device *device, struct load_call *call) {
    TRY(check_tensor(&call->tensor, &call->options));
    jp_image slot = image_of_tensor(&call->tensor);
    call->slot_bytes = packed_size(&slot);
    struct allocation known = {0};
    for (size_t i = 0; i < call->count; i++) {
        jp_view view = view_at(call, i);
        jp_status status = check_memory(device, &view, &known);
        if (status < 0) return blame(status, "the tensor's slot", i);
    }
    return JP_OK;
}

static jp_status check_view(const jp_view *view, const jp_load_options *options) {
    TRY(check_reserved(view->reserved, sizeof view->reserved, "jp_view"));
    TRY(check_tensor(&view->to, options));
    if (view->levels && view->to.sample == JP_SAMPLE_U8) {
        return FAIL(JP_ERROR_ARGUMENT, "an 8-bit tensor cannot take a table of levels");
    }
    TRY(check_patches(view));
    return check_steps(view);
}

static jp_status check_views(struct device *device, struct load_call *call) {
    /* Each source's first view tends to lie in one allocation, each second in another, and so on.
     */
    struct allocation known[16] = {0};
    size_t sources = 0, first_of_source = 0, i = 0;
    for (; i < call->view_count; i++) {
        const jp_view *view = &call->views[i];
        if (view->source == sources) sources++, first_of_source = i;
        if (!sources || view->source != sources - 1) break;
        jp_status status = check_view(view, &call->options);
        if (status == JP_OK) {
            status = check_memory(device, view, &known[(i - first_of_source) % COUNT_OF(known)]);
        }
        if (status < 0) return blame(status, "view", i);
    }
    if (i == call->view_count && sources == call->count) return JP_OK;
    return FAIL(JP_ERROR_ARGUMENT, "each source needs a view, and the views need their order");
}

static jp_status load(jp_stream *stream, struct load_call call,
                      jp_status (*check)(struct device *, struct load_call *), jp_result *results,
                      const jp_load_options *options, struct ending ending) {
    if (!stream || (call.count && (!call.sources || !results))) {
        return fail_results(results, call.count,
                            FAIL(JP_ERROR_ARGUMENT, "the stream or an array is null"));
    }
    jp_context *context = stream->context;
    call_begin(context, "jetpeg: jp_load");
    jp_status status = check_options(&call, options);
    if (status == JP_OK) status = check(context->device, &call);
    return call_end(context, status < 0 ? fail_results(results, call.count, status)
                                        : start_load(stream, &call, results, ending));
}

static jp_status load_slots(jp_stream *stream, const jp_source *sources, const bool *flips,
                            const jp_tensor *tensor, jp_result *results, size_t count,
                            const jp_load_options *options, struct ending ending) {
    if (!tensor) return fail_results(results, count, FAIL(JP_ERROR_ARGUMENT, "the tensor is null"));
    struct load_call call = {sources, count, count, .flips = flips, .tensor = *tensor};
    return load(stream, call, check_slots, results, options, ending);
}

static jp_status load_views(jp_stream *stream, const jp_source *sources, jp_result *results,
                            size_t count, const jp_view *views, size_t view_count,
                            const jp_load_options *options, struct ending ending) {
    if (view_count && !views) {
        return fail_results(results, count, FAIL(JP_ERROR_ARGUMENT, "the views are null"));
    }
    struct load_call call = {sources, count, view_count, .views = views};
    return load(stream, call, check_views, results, options, ending);
}

jp_status jp_load(jp_stream *stream, const jp_source *sources, const bool *flips,
                  const jp_tensor *tensor, jp_result *results, size_t count,
                  const jp_load_options *options) {
    return load_slots(stream, sources, flips, tensor, results, count, options, (struct ending){0});
}

jp_status jp_submit_load(jp_stream *stream, const jp_source *sources, const bool *flips,
                         const jp_tensor *tensor, jp_result *results, size_t count,
                         const jp_load_options *options, const jp_completion *completion,
                         jp_request **request) {
    struct ending ending = {completion, request};
    TRY(check_ending(ending));
    return load_slots(stream, sources, flips, tensor, results, count, options, ending);
}

jp_status jp_load_views(jp_stream *stream, const jp_source *sources, jp_result *results,
                        size_t count, const jp_view *views, size_t view_count,
                        const jp_load_options *options) {
    return load_views(stream, sources, results, count, views, view_count, options,
                      (struct ending){0});
}

jp_status jp_submit_load_views(jp_stream *stream, const jp_source *sources, jp_result *results,
                               size_t count, const jp_view *views, size_t view_count,
                               const jp_load_options *options, const jp_completion *completion,
                               jp_request **request) {
    struct ending ending = {completion, request};
    TRY(check_ending(ending));
    return load_views(stream, sources, results, count, views, view_count, options, ending);
}
