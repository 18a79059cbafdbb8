#include "steps.h"

#include "encoding.h"
#include "footprint.h"
#include "support.h"
#include "transforms.h"

#include <stdlib.h>

jp_memory steps_memory(const options *call, const output_format *format) {
    return format == jpeg_format || has_transforms(call) ? JP_MEMORY_DEVICE : JP_MEMORY_PINNED;
}

/* On the CPU, which has no native stream, all kinds of memory are the same. */
static bool must_move(const step_batch *work, const picture *item, const jp_image *to) {
    return to->memory != item->image.memory && (!work->stream || jp_stream_native(work->stream));
}

/* The decoder has already cropped a JPEG and put it in the right memory. */
static bool shape_start(const step_batch *work, const picture *item, jp_image *to) {
    jp_rect crop = work->call->crop;
    if (is_jpeg(item)) return false;
    to->memory = steps_memory(work->call, work->format);
    if (crop.width) to->width = crop.width, to->height = crop.height;
    return crop.width || must_move(work, item, to);
}

static jp_status run_start(const step_batch *work) {
    for (size_t i = 0; i < work->count; i++) {
        jp_image part = work->from[i];
        jp_status status = JP_OK;
        if (work->call->crop.width)
            status = jp_image_region(&work->from[i], work->call->crop, &part);
        if (status >= 0) status = jp_image_copy(work->stream, &part, &work->to[i]);
        if (status < 0) return status;
    }
    return jp_stream_wait(work->stream); /* pinned memory must be idle when it is freed */
}

static bool shape_download(const step_batch *work, const picture *item, jp_image *to) {
    to->memory = JP_MEMORY_PINNED;
    return work->format != jpeg_format && must_move(work, item, to);
}

static jp_status run_download(const step_batch *work) {
    jp_status status = JP_OK;
    for (size_t i = 0; status >= 0 && i < work->count; i++)
        status = jp_image_copy(work->stream, &work->from[i], &work->to[i]);
    return status;
}

/* The start, the transforms, the download, and then null. */
static const step *step_at(size_t index) {
    static const step start = {.shape = shape_start, .run = run_start};
    static const step download = {.shape = shape_download, .run = run_download};
    if (index == 0) return &start;
    if (index <= transform_count) return &transforms[index - 1];
    return index == transform_count + 1 ? &download : NULL;
}

/* Describes the step's result, or returns false if it has nothing to do for this picture. */
static bool plan_step(const step *next, const step_batch *work, const picture *item, jp_image *to) {
    if (next->is_asked && !next->is_asked(work->call)) return false;
    const jp_image *from = &item->image;
    *to = (jp_image){.width = from->width,
                     .height = from->height,
                     .format = from->format,
                     .sample = from->sample,
                     .bit_depth = from->bit_depth,
                     .memory = from->memory};
    return !next->shape || next->shape(work, item, to);
}

void steps_measure(picture *item, const options *call, const output_format *format) {
    step_batch work = {.call = call, .format = format};
    picture planned = *item;
    for (size_t i = 0; item->status >= 0 && step_at(i); i++) {
        jp_image to;
        if (!plan_step(step_at(i), &work, &planned, &to)) continue;
        picture_limit(item, to.width, to.height, call);
        if (item->status >= 0) item->pixel_bytes += image_bytes(&to);
        planned.image = to;
    }
    if (format != jpeg_format) return;
    size_t to_encode = coefficients_to_encode(&planned.image, &call->encoding);
    if (to_encode > item->coefficient_bytes) item->coefficient_bytes = to_encode;
}

/* The library refuses a whole call for one image, which must not cost the others. */
static void run_each_alone(const step *next, const step_batch *work) {
    for (size_t i = 0; i < work->count; i++) {
        step_batch one = *work;
        one.items += i, one.from += i, one.to += i, one.count = 1;
        picture_check(work->items[i], next->run(&one));
    }
}

static void run_step(const step *next, step_batch *work, picture *const *items, size_t count) {
    work->count = 0;
    for (size_t i = 0; i < count; i++) {
        jp_image to;
        if (items[i]->status < 0 || !plan_step(next, work, items[i], &to)) continue;
        if (!picture_check(items[i], jp_image_alloc(work->stream, &to))) continue;
        work->items[work->count] = items[i];
        work->from[work->count] = items[i]->image;
        work->to[work->count++] = to;
    }
    if (work->count && next->run(work) < 0) run_each_alone(next, work);
    for (size_t i = 0; i < work->count; i++) {
        jp_image_free(&work->from[i]);
        work->items[i]->image = work->to[i];
    }
}

void steps_run(jp_stream *stream, picture *const *items, size_t count, const options *call,
               const output_format *format) {
    step_batch work = {.stream = stream,
                       .call = call,
                       .format = format,
                       .items = must_have(calloc(count, sizeof(picture *))),
                       .from = must_have(calloc(count, sizeof *work.from)),
                       .to = must_have(calloc(count, sizeof *work.to))};
    for (size_t i = 0; step_at(i); i++) run_step(step_at(i), &work, items, count);
    if (format == jpeg_format) pictures_encode(stream, items, count, call);
    pictures_wait(stream, items, count);
    free(work.items);
    free(work.from);
    free(work.to);
}
