#include "image/format.h"

#include <math.h>

#include "base/sizes.h"
#include "kernels/samples.h"

static const struct format FORMATS[] = {
    [JP_FORMAT_RGB] = {MODEL_RGB, {0, 1, 2}, 1, {{3, 1, 1}}, true},
    [JP_FORMAT_BGR] = {MODEL_RGB, {2, 1, 0}, 1, {{3, 1, 1}}, true},
    [JP_FORMAT_RGBA] = {MODEL_RGB, {0, 1, 2, 3}, 1, {{4, 1, 1}}, true},
    [JP_FORMAT_BGRA] = {MODEL_RGB, {2, 1, 0, 3}, 1, {{4, 1, 1}}, true},
    [JP_FORMAT_RGB_PLANAR] = {MODEL_RGB, {0, 1, 2}, 3, {{1, 1, 1}, {1, 1, 1}, {1, 1, 1}}, true},
    [JP_FORMAT_BGR_PLANAR] = {MODEL_RGB, {2, 1, 0}, 3, {{1, 1, 1}, {1, 1, 1}, {1, 1, 1}}, true},
    [JP_FORMAT_GRAY] = {MODEL_GRAY, {0}, 1, {{1, 1, 1}}, true},
    [JP_FORMAT_YUV] = {MODEL_YUV, {0, 1, 2}, 3, {{1, 0, 0}, {1, 0, 0}, {1, 0, 0}}, true},
    [JP_FORMAT_NV12] = {MODEL_YUV, {0, 1, 2}, 2, {{1, 1, 1}, {2, 2, 2}}, true},
    [JP_FORMAT_RGBA_PLANAR] =
        {MODEL_RGB, {0, 1, 2, 3}, 4, {{1, 1, 1}, {1, 1, 1}, {1, 1, 1}, {1, 1, 1}}, false},
    [JP_FORMAT_BGRA_PLANAR] =
        {MODEL_RGB, {2, 1, 0, 3}, 4, {{1, 1, 1}, {1, 1, 1}, {1, 1, 1}, {1, 1, 1}}, false},
    [JP_FORMAT_YUYV] = {MODEL_YUV, {0, 1, 0, 2}, 1, {{4, 2, 1}}, false},
    [FORMAT_CHROMA_PAIRS] = {MODEL_YUV, {1, 2}, 1, {{2, 1, 1}}, false},
};

const struct format *format_of(jp_format format) {
    return (size_t)format < COUNT_OF(FORMATS) ? &FORMATS[format] : NULL;
}

unsigned plane_count(const jp_image *image) {
    return FORMATS[image->format].plane_count;
}

unsigned sample_bytes(const jp_image *image) {
    return image->sample == JP_SAMPLE_U8 ? 1 : image->sample == JP_SAMPLE_F32 ? 4 : 2;
}

unsigned bit_depth(const jp_image *image) {
    return image->bit_depth ? image->bit_depth : 8 * sample_bytes(image);
}

struct plane_shape plane_shape(const jp_image *image, unsigned plane) {
    const struct plane_format *format = &FORMATS[image->format].planes[plane];
    struct plane_shape shape = {image->width,        image->height,
                                format->subsample_x, format->subsample_y,
                                format->channels,    format->channels * sample_bytes(image)};
    if (shape.subsample_x == 1) return shape;
    if (shape.subsample_x == 0) {
        shape.subsample_x = (uint32_t)max_size(image->planes[plane].subsample_x, 1);
        shape.subsample_y = (uint32_t)max_size(image->planes[plane].subsample_y, 1);
    }
    shape.width = (image->width + shape.subsample_x - 1) / shape.subsample_x;
    shape.height = (image->height + shape.subsample_y - 1) / shape.subsample_y;
    return shape;
}

unsigned first_channel(const jp_image *image, unsigned plane) {
    unsigned channel = 0;
    for (unsigned i = 0; i < plane; i++) channel += FORMATS[image->format].planes[i].channels;
    return channel;
}

unsigned channel_count(const jp_image *image) {
    return first_channel(image, plane_count(image));
}

/* YUYV's Y comes twice in each element of its plane, which halves its step and its subsampling. */
struct channel_layout channel_layout(const jp_image *image, unsigned meaning) {
    const struct format *format = &FORMATS[image->format];
    const uint8_t *meanings = format->meanings;
    unsigned plane = 0, place = 0, repeats = 0;
    while (format->model != MODEL_GRAY && meanings[place] != meaning) place++;
    for (; place >= format->planes[plane].channels; plane++) {
        place -= format->planes[plane].channels, meanings += format->planes[plane].channels;
    }
    struct plane_shape shape = plane_shape(image, plane);
    for (unsigned i = place + 1; i < shape.channels; i++) repeats += meanings[i] == meaning;
    return (struct channel_layout){plane, place * sample_bytes(image),
                                   shape.pixel_bytes / (1 + repeats),
                                   shape.subsample_x / (1 + repeats), shape.subsample_y};
}

jp_image image_part(const jp_image *image, jp_rect rect) {
    jp_image part = *image;
    part.width = rect.width, part.height = rect.height, part.owner = NULL;
    for (unsigned i = 0; i < plane_count(image); i++) {
        struct plane_shape shape = plane_shape(image, i);
        part.planes[i].offset += rect.y / shape.subsample_y * part.planes[i].pitch +
                                 (size_t)(rect.x / shape.subsample_x) * shape.pixel_bytes;
    }
    return part;
}

jp_image plane_as_image(const jp_image *image, unsigned plane) {
    struct plane_shape shape = plane_shape(image, plane);
    jp_image part = *image;
    part.width = shape.width, part.height = shape.height;
    part.format = shape.channels == 2 ? FORMAT_CHROMA_PAIRS : JP_FORMAT_GRAY;
    part.planes[0] = image->planes[plane];
    return part;
}

uint32_t sample_of_value(const jp_image *image, float value) {
    if (image->sample == JP_SAMPLE_F32) return bits_of_float(value);
    return (uint32_t)lroundf(fminf(fmaxf(value, 0), (float)peak_level(image)));
}

jp_extent jp_image_extent(const jp_image *image, unsigned plane) {
    if (!image || !format_of(image->format) || plane >= plane_count(image)) return (jp_extent){0};
    struct plane_shape shape = plane_shape(image, plane);
    return (jp_extent){(size_t)shape.width * shape.pixel_bytes, shape.height};
}

size_t plane_span(const jp_image *image, unsigned plane) {
    jp_extent extent = jp_image_extent(image, plane);
    return (extent.rows - 1) * image->planes[plane].pitch + extent.row_bytes;
}

size_t packed_size(const jp_image *image) {
    size_t size = 0;
    for (unsigned i = 0; i < plane_count(image); i++) {
        jp_extent extent = jp_image_extent(image, i);
        size += extent.row_bytes * extent.rows;
    }
    return size;
}

jp_image packed_image(const jp_image *like, jp_memory memory, void *data, size_t offset) {
    jp_image image = *like;
    image.memory = memory, image.owner = NULL;
    for (unsigned i = 0; i < plane_count(like); i++) {
        jp_extent extent = jp_image_extent(like, i);
        jp_plane *plane = &image.planes[i];
        plane->data = data, plane->offset = offset, plane->pitch = extent.row_bytes;
        offset += extent.row_bytes * extent.rows;
    }
    return image;
}
