/* Each step replaces the images of the pictures that need it with new ones. A step describes its
 * result apart from running, so the same table also tells beforehand what memory a picture takes.
 */
#include "steps.h"

#include "encoding.h"
#include "footprint.h"
#include "support.h"
#include "transforms.h"

#include <stdlib.h>
#include <sys/param.h>

/* Whether raw frames of YUV can do without the way through RGB. */
static bool stays_yuv(const options *call, const output_format *format) {
    if (call->crop.width || !can_transform_yuv(call, call->raw_format->layout)) return false;
    const jp_convert_options *from = &call->input_yuv, *to = &call->output_yuv;
    if (format->codec == JP_CODEC_JPEG)
        return from->matrix == JP_YUV_BT601 && from->range == JP_YUV_FULL_RANGE;
    return is_raw(format) && format->layout != JP_FORMAT_RGB && from->matrix == to->matrix &&
           from->range == to->range;
}

jp_memory steps_memory(const options *call, const output_format *format) {
    bool changes_layout = is_raw(format) && format->layout != call->raw_format->layout;
    return format->codec == JP_CODEC_JPEG || has_transforms(call) || changes_layout ||
                   (is_yuv(call->raw_format->layout) && !stays_yuv(call, format))
               ? JP_MEMORY_DEVICE
               : JP_MEMORY_PINNED;
}

unsigned steps_holds(const options *call, const output_format *format) {
    return holds_of(format) & ~(call->eight_bit ? HOLDS_PRECISION : 0);
}

/* On the CPU, which has no native stream, all kinds of memory are the same. */
static bool must_move(const step_batch *work, const picture *item, const jp_image *to) {
    return to->memory != item->image.memory && (!work->stream || jp_stream_native(work->stream));
}

/* The decoder has already cropped a file's picture and put it in the right memory. */
static bool is_raw_frame(const picture *item) {
    return !item->compressed;
}

static jp_status copy_all(const step_batch *work, jp_rect crop) {
    jp_status status = JP_OK;
    for (size_t i = 0; status >= 0 && i < work->count; i++) {
        jp_image part = work->from[i];
        if (crop.width) status = jp_image_region(&work->from[i], crop, &part);
        if (status >= 0) status = jp_image_copy(work->stream, &part, &work->to[i]);
    }
    /* Pinned memory must be idle when it is freed. */
    return status >= 0 && work->from->memory == JP_MEMORY_PINNED ? jp_stream_wait(work->stream)
                                                                 : status;
}

static jp_status run_move(const step_batch *work) {
    return copy_all(work, (jp_rect){0});
}

static bool shape_upload(const step_batch *work, const picture *item, jp_image *to) {
    to->memory = steps_memory(work->call, work->format);
    return is_raw_frame(item) && must_move(work, item, to);
}

static bool shape_to_rgb(const step_batch *work, const picture *item, jp_image *to) {
    set_layout(to, JP_FORMAT_RGB);
    return is_yuv(item->image.format) && !stays_yuv(work->call, work->format);
}

static jp_status run_to_rgb(const step_batch *work) {
    return jp_convert(work->stream, work->from, work->to, work->count, &work->call->input_yuv);
}

static bool shape_crop(const step_batch *work, const picture *item, jp_image *to) {
    to->width = work->call->crop.width, to->height = work->call->crop.height;
    return is_raw_frame(item) && to->width;
}

static jp_status run_crop(const step_batch *work) {
    return copy_all(work, work->call->crop);
}

static bool shape_to_raw(const step_batch *work, const picture *item, jp_image *to) {
    set_layout(to, work->format->layout);
    return is_raw(work->format) && to->format != item->image.format;
}

static jp_status run_to_raw(const step_batch *work) {
    return jp_convert(work->stream, work->from, work->to, work->count, &work->call->output_yuv);
}

static bool shape_download(const step_batch *work, const picture *item, jp_image *to) {
    to->memory = JP_MEMORY_PINNED;
    return is_raw(work->format) && must_move(work, item, to);
}

/* Null after the last. */
static const step *step_at(size_t index) {
    static const step before[] = {{NULL, shape_upload, run_move},
                                  {NULL, shape_to_rgb, run_to_rgb},
                                  {NULL, shape_crop, run_crop}};
    static const step after[] = {{NULL, shape_to_raw, run_to_raw},
                                 {NULL, shape_download, run_move}};
    if (index < COUNT_OF(before)) return &before[index];
    index -= COUNT_OF(before);
    if (index < transform_count) return &transforms[index];
    index -= transform_count;
    return index < COUNT_OF(after) ? &after[index] : NULL;
}

/* Describes the step's result, or returns false if it has nothing to do for this picture. */
static bool plan_step(const step *next, const step_batch *work, const picture *item, jp_image *to) {
    if (next->is_asked && !next->is_asked(work->call)) return false;
    const jp_image *from = &item->image;
    *to = (jp_image){.width = from->width,
                     .height = from->height,
                     .sample = from->sample,
                     .bit_depth = from->bit_depth,
                     .memory = from->memory};
    set_layout(to, from->format);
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
    if (is_raw(format)) return;
    /* A file of another codec may be as large as its pixels, and is copied once. */
    if (format->codec != JP_CODEC_JPEG) item->pixel_bytes += 2 * image_bytes(&planned.image);
    jp_encoding encoding = encoding_for(call, format->codec);
    item->scratch_bytes = MAX(item->scratch_bytes, scratch_to_encode(&planned.image, &encoding));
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
    if (!is_raw(format)) pictures_encode(stream, items, count, call, format->codec);
    pictures_wait(stream, items, count);
    free(work.items);
    free(work.from);
    free(work.to);
}
