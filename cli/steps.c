#include "steps.h"

#include "encoding.h"
#include "support.h"

#include <stdlib.h>

/* The pictures that a step applies to, as the parallel arrays that the library takes. */
typedef struct batch {
    jp_stream *stream;
    const options *call;
    const output_format *format;
    picture **items;
    jp_image *from, *to;
    size_t count;
} batch;

typedef struct step {
    /* Turns `to`, which starts as the picture's shape, into the result's. Returns false if the step
     * has nothing to do for this picture. */
    bool (*shape)(const batch *work, const picture *item, jp_image *to);
    jp_status (*run)(const batch *work);
} step;

jp_memory steps_memory(const options *call, const output_format *format) {
    (void)call;
    return format == jpeg_format ? JP_MEMORY_DEVICE : JP_MEMORY_PINNED;
}

/* The decoder has already cropped a JPEG and put it in the right memory. */
static bool shape_start(const batch *work, const picture *item, jp_image *to) {
    jp_rect crop = work->call->crop;
    if (is_jpeg(item)) return false;
    to->memory = steps_memory(work->call, work->format);
    if (crop.width) to->width = crop.width, to->height = crop.height;
    return crop.width || to->memory != item->image.memory;
}

static jp_status run_start(const batch *work) {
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

static const step steps[] = {
    {shape_start, run_start},
};

static jp_image shape_of(const jp_image *image) {
    return (jp_image){.width = image->width,
                      .height = image->height,
                      .format = image->format,
                      .sample = image->sample,
                      .bit_depth = image->bit_depth,
                      .memory = image->memory};
}

void steps_measure(picture *item, const options *call, const output_format *format) {
    batch work = {.call = call, .format = format};
    picture planned = *item;
    for (size_t i = 0; item->status >= 0 && i < COUNT_OF(steps); i++) {
        jp_image to = shape_of(&planned.image);
        if (!steps[i].shape(&work, &planned, &to)) continue;
        picture_limit(item, to.width, to.height, call);
        if (item->status >= 0) item->pixel_bytes += image_bytes(&to);
        planned.image = to;
    }
}

static void run_step(const step *next, batch *work, picture *const *items, size_t count) {
    work->count = 0;
    for (size_t i = 0; i < count; i++) {
        jp_image to = shape_of(&items[i]->image);
        if (items[i]->status < 0 || !next->shape(work, items[i], &to)) continue;
        if (!picture_check(items[i], jp_image_alloc(work->stream, &to))) continue;
        work->items[work->count] = items[i];
        work->from[work->count] = items[i]->image;
        work->to[work->count++] = to;
    }
    jp_status status = work->count ? next->run(work) : JP_OK;
    for (size_t i = 0; i < work->count; i++) {
        picture_check(work->items[i], status);
        jp_image_free(&work->from[i]);
        work->items[i]->image = work->to[i];
    }
}

void steps_run(jp_stream *stream, picture *const *items, size_t count, const options *call,
               const output_format *format) {
    batch work = {.stream = stream,
                  .call = call,
                  .format = format,
                  .items = must_have(calloc(count, sizeof(picture *))),
                  .from = must_have(calloc(count, sizeof *work.from)),
                  .to = must_have(calloc(count, sizeof *work.to))};
    for (size_t i = 0; i < COUNT_OF(steps); i++) run_step(&steps[i], &work, items, count);
    if (format == jpeg_format) pictures_encode(stream, items, count, call);
    pictures_wait(stream, items, count);
    free(work.items);
    free(work.from);
    free(work.to);
}
