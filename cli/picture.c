#include "picture.h"

#include "support.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

picture picture_of(const input *file, jp_memory memory) {
    picture item = {.file = file, .size = file->size, .image = {.memory = memory}};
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

void picture_warn(picture *item, char *message) {
    char *all = item->status == JP_WARNING ? new_string("%s; %s", item->message, message)
                                           : new_string("%s", message);
    free(message);
    free(item->message);
    item->message = all, item->status = JP_WARNING;
}

static void choose_samples(jp_image *image, const jp_info *info, jp_background background,
                           unsigned holds) {
    bool is_tinted = info->has_alpha &&
                     (background.red != background.green || background.red != background.blue);
    image->format = JP_FORMAT_RGB;
    if (holds & HOLDS_GRAY && info->color_space == JP_COLOR_GRAY && !is_tinted)
        image->format = JP_FORMAT_GRAY;
    if (holds & HOLDS_ALPHA && info->has_alpha && !background.enabled)
        image->format = JP_FORMAT_RGBA;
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

void picture_describe_raw(picture *item, const options *call) {
    jp_rect crop = call->crop;
    dimensions size = call->raw_size;
    if ((uint64_t)crop.x + crop.width > size.width || (uint64_t)crop.y + crop.height > size.height)
        picture_fail(item,
                     new_string("the crop lies outside the %ux%u image", size.width, size.height));
    if (call->scale > 1) picture_fail(item, new_string("--scale works only on JPEG files"));
    picture_limit(item, size.width, size.height, call);
    if (item->status < 0) return;
    item->size = 0, item->codec = JP_CODEC_NONE;
    item->image = (jp_image){
        .width = size.width, .height = size.height, .bit_depth = 8, .memory = JP_MEMORY_PINNED};
    set_layout(&item->image, call->raw_format->layout);
    measure(item);
}

static jp_source source_of(const picture *item, const options *call) {
    return (jp_source){
        .data = item->compressed, .size = item->size, .crop = call->crop, .scale = call->scale};
}

static const char *cause_of_refusal(const picture *item, const options *call, jp_status status) {
    if (status != JP_ERROR_NOT_JPEG || call->command != COMMAND_CONVERT) return jp_last_error();
    if (is_named_like_raw(item->file->path)) return NEEDS_RAW_SIZE;
    bool is_multipart =
        item->size && memmem(item->compressed, MIN(item->size, 1024), "image/jpeg", 10);
    return is_multipart ? "a multipart stream needs --frames" : jp_last_error();
}

void picture_describe(picture *item, const options *call, unsigned holds) {
    jp_source source = source_of(item, call);
    jp_info info;
    jp_status status = jp_probe_codecs(source.data, source.size, call->decode.codecs, &info);
    if (status < 0) {
        picture_fail(item, new_string("%s", cause_of_refusal(item, call, status)));
        return;
    }
    item->codec = info.codec;
    choose_samples(&item->image, &info, call->decode.background, holds);
    if (picture_check(item, jp_decode_shape(&source, &call->decode, &item->image))) measure(item);
    item->scratch_bytes = info.host_scratch;
}

void picture_read(picture *item, const options *call, unsigned holds) {
    const char *problem = input_read(item->file, item->compressed, item->size);
    if (problem)
        picture_fail(item, new_string("%s", problem));
    else
        picture_describe(item, call, holds);
}

static void take_result(picture *item, const jp_image *image, const jp_result *result,
                        const options *call) {
    bool converts = call->command == COMMAND_CONVERT;
    const char *advice =
        converts && strstr(result->message, "JPEG frames") ? "; --frames reads all" : "";
    item->image = *image;
    item->status = result->status;
    if (item->codec == JP_CODEC_JPEG) item->route = result->route;
    free(item->message);
    item->message = *result->message ? new_string("%s%s", result->message, advice) : NULL;
    if (converts && item->status >= 0 && result->dropped_alpha)
        picture_warn(item,
                     new_string("its transparency is dropped; --background lays it on a colour"));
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
        take_result(items[i], &images[next], &results[next], call);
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
    while (item->thumbnail_count) jp_file_free(&item->thumbnails[--item->thumbnail_count]);
    free(item->thumbnails);
    item->thumbnails = NULL;
    free(item->own_copy);
    free(item->message);
    item->own_copy = item->message = NULL;
}
