/* From JPEG files to a tensor: decodes what each slot needs, and resizes that into the slot. The
 * resize does the rest on its way: the centre crop, the flip, the layout and the normalisation. */
#include <string.h>

#include "api/resize.h"
#include "gpu/copy.h"
#include "image/check.h"
#include "image/format.h"
#include "operations/normalize.h"
#include "operations/slot_plan.h"

enum { MAX_SIDE = 16384, PLANS_PER_TURN = 32, TASKS_PER_SLOT = 5 };

/* Decoded pixels held at once. A device needs enough that a round's slow last file matters little.
 */
static const size_t ROUND_BYTES_ON_DEVICE = 1024 * MIB, ROUND_BYTES_PER_THREAD = 64 * MIB;

struct load_call {
    jp_stream *stream;
    const jp_source *sources;
    const bool *flips;
    jp_result *results;
    size_t count;
    jp_load_options options;
    jp_decode_options decoding;
    jp_image first_slot;
    uint32_t values[3][LEVEL_COUNT];
    size_t task_count;
};

static jp_image slot_of(const struct load_call *call, size_t index) {
    const jp_image *first = &call->first_slot;
    return packed_image(first, JP_MEMORY_DEVICE, first->planes[0].data,
                        first->planes[0].offset + index * packed_size(first));
}

static jp_format decoded_format(const struct load_call *call) {
    const struct format *format = format_of(call->first_slot.format);
    return format->model == MODEL_GRAY ? JP_FORMAT_GRAY
           : has_blue_first(format)    ? JP_FORMAT_BGR
                                       : JP_FORMAT_RGB;
}

static jp_status check_tensor(struct load_call *call, const jp_tensor *tensor) {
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
        if (status == JP_OK)
            status = check_image_memory(call->stream->context->device, &slot, &known);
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
    call->decoding = (jp_decode_options){.struct_size = sizeof call->decoding,
                                         .route = options->route,
                                         .ignore_orientation = options->ignore_orientation,
                                         .strict = options->strict};
    /* An empty batch checks the options and does nothing else. */
    return stream_decode(call->stream, NULL, NULL, NULL, 0, &call->decoding);
}

static jp_status prepare_values(struct load_call *call) {
    const jp_load_options *options = &call->options;
    for (unsigned c = 0; c < channel_count(&call->first_slot); c++) {
        if (call->first_slot.sample == JP_SAMPLE_U8 &&
            (options->mean[c] != 0 || options->deviation[c] != 0)) {
            return FAIL(JP_ERROR_ARGUMENT, "an 8-bit tensor cannot take a mean or a deviation");
        }
        fill_level_table(call->values[c], call->first_slot.sample, options->mean[c],
                         options->deviation[c]);
    }
    return JP_OK;
}

/* A source that cannot be planned goes to the decoder as it is, which reports why. */
static void plan_one(void *argument, size_t index) {
    const struct load_call *call = argument;
    const struct loader *loader = &call->stream->loader;
    jp_source *source = (jp_source *)loader->sources.items + index;
    jp_image *image = (jp_image *)loader->images.items + index;
    struct slot_plan *plan = (struct slot_plan *)loader->plans.items + index;
    *source = call->sources[index];
    *image = (jp_image){.format = decoded_format(call)};
    if (jp_decode_shape(source, &call->decoding, image) < 0) return;
    *plan = plan_slot(image, &call->first_slot, &call->options, call->flips && call->flips[index]);
    source->crop = (jp_rect){source->crop.x + plan->needed.x, source->crop.y + plan->needed.y,
                             plan->needed.width, plan->needed.height};
    image->width = plan->needed.width, image->height = plan->needed.height;
}

/* Areas of one colour are enlargements of a pixel of the swatch. Sending a new colour waits for the
 * stream, which a series of like calls does once. */
static jp_status prepare_swatch(const struct load_call *call) {
    struct loader *loader = &call->stream->loader;
    const uint8_t *color = call->options.padding;
    if (loader->swatch.owner && memcmp(loader->color, color, sizeof loader->color) == 0)
        return JP_OK;
    uint8_t bytes[] = {color[0], color[1], color[2], 0};
    jp_image_free(&loader->swatch);
    loader->swatch = (jp_image){.width = sizeof bytes, .height = 1, .format = JP_FORMAT_GRAY};
    jp_image on_host = packed_image(&loader->swatch, JP_MEMORY_HOST, bytes, 0);
    struct queue *queue = &call->stream->engine.queue;
    TRY(stream_alloc_image(call->stream, &loader->swatch));
    jp_status status = copy_image(queue, &on_host, &loader->swatch);
    if (status == JP_OK) status = queue_wait(queue);
    if (status < 0) jp_image_free(&loader->swatch);
    memcpy(loader->color, color, sizeof loader->color);
    return status;
}

static void add_task(struct load_call *call, struct resize_task task) {
    ((struct resize_task *)call->stream->resize_tasks.items)[call->task_count++] = task;
}

static jp_status add_fill(struct load_call *call, jp_image area, uint32_t swatch_byte,
                          jp_format format) {
    if (!area.width || !area.height) return JP_OK;
    TRY(prepare_swatch(call));
    jp_image pixel = image_part(&call->stream->loader.swatch, (jp_rect){swatch_byte, 0, 1, 1});
    pixel.format = format;
    add_task(call, (struct resize_task){
                       .from = pixel,
                       .to = area,
                       .x = axis_of_box(1, 0, 1, area.width, JP_FILTER_NEAREST, false),
                       .y = axis_of_box(1, 0, 1, area.height, JP_FILTER_NEAREST, false)});
    return JP_OK;
}

static jp_status add_zeros(struct load_call *call, jp_image slot) {
    slot.width = (uint32_t)slot.planes[0].pitch, slot.height *= plane_count(&slot);
    slot.format = JP_FORMAT_GRAY, slot.sample = JP_SAMPLE_U8;
    return add_fill(call, slot, 3, JP_FORMAT_GRAY);
}

static jp_status add_slot(struct load_call *call, size_t index) {
    const struct loader *loader = &call->stream->loader;
    const struct slot_plan *plan = (struct slot_plan *)loader->plans.items + index;
    jp_image slot = slot_of(call, index);
    TRY(array_reserve(&call->stream->resize_tasks, call->task_count + TASKS_PER_SLOT,
                      sizeof(struct resize_task)));
    if (call->results[index].status < 0) return add_zeros(call, slot);
    jp_rect in = plan->placed;
    add_task(call, (struct resize_task){.from = ((jp_image *)loader->images.items)[index],
                                        .to = image_part(&slot, in),
                                        .x = plan->x,
                                        .y = plan->y,
                                        .vertical_first = plan->vertical_first});
    uint32_t right = in.x + in.width, bottom = in.y + in.height;
    const jp_rect margins[] = {{0, 0, slot.width, in.y},
                               {0, bottom, slot.width, slot.height - bottom},
                               {0, in.y, in.x, in.height},
                               {right, in.y, slot.width - right, in.height}};
    for (size_t i = 0; i < COUNT_OF(margins); i++) {
        TRY(add_fill(call, image_part(&slot, margins[i]), 0, decoded_format(call)));
    }
    return JP_OK;
}

static size_t end_of_round(const struct load_call *call, size_t first) {
    const jp_stream *stream = call->stream;
    const jp_image *images = stream->loader.images.items;
    size_t limit = stream->context->device ? ROUND_BYTES_ON_DEVICE
                                           : stream->context->threads.size * ROUND_BYTES_PER_THREAD;
    limit = min_size(limit, stream->engine.share);
    size_t end = first + 1, bytes = packed_size(&images[first]);
    while (end < call->count && (bytes += packed_size(&images[end])) <= limit) end++;
    return end;
}

/* The pool hands memory out in stream order, so the images can go back before they are read. */
static jp_status load_round(struct load_call *call, size_t first, size_t end) {
    jp_stream *stream = call->stream;
    jp_image *images = stream->loader.images.items;
    stream_decode(stream, (jp_source *)stream->loader.sources.items + first, images + first,
                  call->results + first, end - first, &call->decoding);
    jp_status status = JP_OK;
    call->task_count = 0;
    for (size_t i = first; i < end && status == JP_OK; i++) status = add_slot(call, i);
    if (status == JP_OK)
        status = run_resize_tasks(stream, call->task_count, (const uint32_t *)call->values);
    if (status < 0 && stream->context->device) engine_recover(&stream->engine);
    for (size_t i = end; i-- > first;) jp_image_free(&images[i]);
    return status;
}

static jp_status load_all(struct load_call *call, const jp_tensor *tensor,
                          const jp_load_options *options) {
    struct loader *loader = &call->stream->loader;
    TRY(check_options(call, options));
    TRY(check_tensor(call, tensor));
    TRY(prepare_values(call));
    TRY(array_reserve(&loader->sources, call->count, sizeof(jp_source)));
    TRY(array_reserve(&loader->images, call->count, sizeof(jp_image)));
    TRY(array_reserve(&loader->plans, call->count, sizeof(struct slot_plan)));
    run_feeding_loop(&call->stream->context->threads, plan_one, call, call->count, PLANS_PER_TURN);
    for (size_t first = 0, end; first < call->count; first = end) {
        end = end_of_round(call, first);
        TRY(load_round(call, first, end));
    }
    return JP_OK;
}

jp_status jp_load(jp_stream *stream, const jp_source *sources, const bool *flips,
                  const jp_tensor *tensor, jp_result *results, size_t count,
                  const jp_load_options *options) {
    if (!stream || !tensor || (count && (!sources || !results))) {
        return fail_results(results, count,
                            FAIL(JP_ERROR_ARGUMENT, "the stream, the tensor or an array is null"));
    }
    struct load_call call = {
        .stream = stream, .sources = sources, .flips = flips, .results = results, .count = count};
    stream_enter(stream);
    jp_status status = load_all(&call, tensor, options);
    stream_leave(stream);
    return status < 0 ? fail_results(results, count, status)
                      : first_failure(results, count, "image");
}
