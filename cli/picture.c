#include "picture.h"

#include "support.h"

#include <stdlib.h>
#include <sys/param.h>

picture picture_of(const input *file, jp_memory memory) {
    picture item = {.file = file, .image = {.memory = memory}};
    if (file->error) picture_fail(&item, new_string("%s", file->error));
    return item;
}

void picture_fail(picture *item, char *message) {
    free(item->message);
    item->message = message;
    item->status = JP_ERROR_ARGUMENT; /* only the sign is ever read */
}

static void describe_image(picture *item, const jp_info *info, const options *call,
                           pixel_kind pixels) {
    bool own = pixels == PIXELS_OF_THE_FILE;
    jp_image *image = &item->image;
    image->format = own && info->components == 1 ? JP_FORMAT_GRAY : JP_FORMAT_RGB;
    image->bit_depth = own && !call->eight_bit ? info->precision : 8;
    image->sample = image->bit_depth > 8 ? JP_SAMPLE_U16 : JP_SAMPLE_U8;

    size_t whole = (size_t)howmany(info->width, call->scale) * howmany(info->height, call->scale);
    size_t cropped = (size_t)call->crop.width * call->crop.height;
    size_t channels = image->format == JP_FORMAT_GRAY ? 1 : 3;
    size_t sample_bytes = image->sample == JP_SAMPLE_U16 ? 2 : 1;
    item->pixel_bytes = (cropped && cropped < whole ? cropped : whole) * channels * sample_bytes;
}

void picture_read(picture *item, const options *call, pixel_kind pixels) {
    const char *problem = input_read(item->file, item->compressed, item->file->size);
    jp_info info;
    if (problem)
        picture_fail(item, new_string("%s", problem));
    else if (jp_probe(item->compressed, item->file->size, &info) < 0)
        picture_fail(item, new_string("%s", jp_last_error()));
    else
        describe_image(item, &info, call, pixels);
}

/* The parallel arrays that the library takes. */
typedef struct batch {
    jp_source *sources;
    jp_image *images;
    jp_result *results;
    size_t count;
} batch;

static void fail_batch(batch *work) {
    for (size_t i = 0; i < work->count; i++) {
        work->results[i].status = JP_ERROR_DEVICE;
        snprintf(work->results[i].message, sizeof work->results[i].message, "%s", jp_last_error());
    }
}

static void take_result(picture *item, const jp_image *image, const jp_result *result) {
    item->image = *image;
    item->status = result->status;
    item->route = result->route;
    free(item->message);
    item->message = *result->message ? new_string("%s", result->message) : NULL;
}

void pictures_decode(jp_stream *stream, picture *const *items, size_t count, const options *call) {
    batch work = {.sources = must_have(calloc(count, sizeof *work.sources)),
                  .images = must_have(calloc(count, sizeof *work.images)),
                  .results = must_have(calloc(count, sizeof *work.results))};
    for (size_t i = 0; i < count; i++) {
        const picture *item = items[i];
        if (item->status < 0) continue;
        work.sources[work.count] = (jp_source){.data = item->compressed,
                                               .size = item->file->size,
                                               .crop = call->crop,
                                               .scale = call->scale};
        work.images[work.count++] = item->image;
    }
    jp_decode(stream, work.sources, work.images, work.results, work.count, &call->decode);
    if (jp_stream_wait(stream) < 0) fail_batch(&work);
    for (size_t i = 0, next = 0; i < count; i++) {
        if (items[i]->status < 0) continue;
        take_result(items[i], &work.images[next], &work.results[next]);
        next++;
    }
    free(work.sources);
    free(work.images);
    free(work.results);
}

void picture_free(picture *item) {
    jp_image_free(&item->image);
    free(item->message);
    item->message = NULL;
}
