#include "picture.h"

#include "footprint.h"
#include "support.h"

#include <inttypes.h>
#include <stdlib.h>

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

bool picture_check(picture *item, jp_status status) {
    if (status < 0) picture_fail(item, new_string("%s", jp_last_error()));
    return status >= 0;
}

bool is_jpeg(const picture *item) {
    return item->compressed && !item->format;
}

size_t image_bytes(const jp_image *image) {
    jp_extent extent = jp_image_extent(image, 0);
    return extent.row_bytes * extent.rows;
}

static void choose_samples(jp_image *image, const jp_info *info, bool has_alpha, unsigned holds) {
    image->format = JP_FORMAT_RGB;
    if (holds & HOLDS_GRAY && info->components - has_alpha == 1) image->format = JP_FORMAT_GRAY;
    if (holds & HOLDS_ALPHA && has_alpha) image->format = JP_FORMAT_RGBA;
    image->bit_depth = holds & HOLDS_PRECISION ? info->precision : 8;
    image->sample = image->bit_depth > 8 ? JP_SAMPLE_U16 : JP_SAMPLE_U8;
}

static void measure(picture *item) {
    item->pixels = (uint64_t)item->image.width * item->image.height;
    item->pixel_bytes = image_bytes(&item->image);
}

void picture_limit(picture *item, uint32_t width, uint32_t height, const options *call) {
    uint64_t limit = call->context.max_pixels;
    if ((uint64_t)width * height <= limit) return;
    picture_fail(item,
                 new_string("%ux%u is over the limit of %" PRIu64 " pixels", width, height, limit));
}

void picture_describe(picture *item, const jp_info *info, const options *call, unsigned holds) {
    jp_rect crop = call->crop;
    if ((uint64_t)crop.x + crop.width > info->width ||
        (uint64_t)crop.y + crop.height > info->height)
        picture_fail(
            item, new_string("the crop lies outside the %ux%u image", info->width, info->height));
    if (call->scale > 1) picture_fail(item, new_string("--scale works only on JPEG files"));
    picture_limit(item, info->width, info->height, call);
    if (item->status < 0) return;
    item->image =
        (jp_image){.width = info->width, .height = info->height, .memory = JP_MEMORY_PINNED};
    choose_samples(&item->image, info, info->components % 2 == 0, holds);
    measure(item);
}

static jp_source source_of(const picture *item, const options *call) {
    return (jp_source){.data = item->compressed,
                       .size = item->file->size,
                       .crop = call->crop,
                       .scale = call->scale};
}

static void take_profile(picture *item) {
    size_t size = jp_read_icc_profile(item->compressed, item->file->size, NULL, 0);
    if (size == 0) return;
    item->profile = must_have(malloc(size)); /* 16 MiB at most */
    item->profile_size =
        jp_read_icc_profile(item->compressed, item->file->size, item->profile, size);
}

static void describe_jpeg(picture *item, const options *call, unsigned holds) {
    jp_source source = source_of(item, call);
    jp_info info;
    if (jp_probe(source.data, source.size, &info) < 0) {
        bool is_raw = call->command == COMMAND_CONVERT && is_named_like_raw(item->file->path);
        picture_fail(item, new_string("%s", is_raw ? NEEDS_RAW_SIZE : jp_last_error()));
        return;
    }
    choose_samples(&item->image, &info, false, holds);
    if (picture_check(item, jp_decode_shape(&source, &call->decode, &item->image))) measure(item);
    item->coefficient_bytes = coefficients_to_decode(source.data, source.size, &info);
    if (holds & HOLDS_PROFILE && !call->strip) take_profile(item);
}

void picture_read(picture *item, const options *call, unsigned holds) {
    const char *problem = input_read(item->file, item->compressed, item->file->size);
    if (problem) {
        picture_fail(item, new_string("%s", problem));
        return;
    }
    if (call->command == COMMAND_CONVERT)
        item->format = input_format_of(item->compressed, item->file->size);
    if (!item->format) {
        describe_jpeg(item, call, holds);
        return;
    }
    jp_info info;
    item->format->probe(item, &info);
    if (item->status >= 0) picture_describe(item, &info, call, holds);
    if (call->strip) {
        free(item->profile);
        item->profile = NULL;
        item->profile_size = 0;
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
    jp_source *sources = must_have(calloc(count, sizeof *sources));
    jp_image *images = must_have(calloc(count, sizeof *images));
    jp_result *results = must_have(calloc(count, sizeof *results));
    size_t taken = 0;
    for (size_t i = 0; i < count; i++) {
        if (items[i]->status < 0) continue;
        sources[taken] = source_of(items[i], call);
        images[taken++] = items[i]->image;
    }
    jp_decode(stream, sources, images, results, taken, &call->decode);
    for (size_t i = 0, next = 0; i < count; i++) {
        if (items[i]->status < 0) continue;
        take_result(items[i], &images[next], &results[next]);
        next++;
    }
    free(sources);
    free(images);
    free(results);
}

void pictures_wait(jp_stream *stream, picture *const *items, size_t count) {
    jp_status status = jp_stream_wait(stream);
    for (size_t i = 0; i < count; i++)
        if (items[i]->status >= 0) picture_check(items[i], status);
}

void picture_free(picture *item) {
    jp_image_free(&item->image);
    jp_file_free(&item->encoded);
    free(item->profile);
    free(item->message);
    item->profile = item->message = NULL;
}
