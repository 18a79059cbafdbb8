#include "image/format.h"

#include <math.h>

#include "base/sizes.h"
#include "kernels/samples.h"

/* Small enough that no product of a side and a pitch overflows. */
static const uint32_t MAX_SIDE = 1U << 24;
static const size_t MAX_PITCH = INT32_MAX;

static const struct format FORMATS[] = {
    [JP_FORMAT_RGB] = {MODEL_RGB, 1, false, {{3, 1, 1}}},
    [JP_FORMAT_BGR] = {MODEL_RGB, 1, true, {{3, 1, 1}}},
    [JP_FORMAT_RGBA] = {MODEL_RGB, 1, false, {{4, 1, 1}}},
    [JP_FORMAT_BGRA] = {MODEL_RGB, 1, true, {{4, 1, 1}}},
    [JP_FORMAT_RGB_PLANAR] = {MODEL_RGB, 3, false, {{1, 1, 1}, {1, 1, 1}, {1, 1, 1}}},
    [JP_FORMAT_BGR_PLANAR] = {MODEL_RGB, 3, true, {{1, 1, 1}, {1, 1, 1}, {1, 1, 1}}},
    [JP_FORMAT_GRAY] = {MODEL_GRAY, 1, false, {{1, 1, 1}}},
    [JP_FORMAT_YUV] = {MODEL_YUV, 3, false, {{1, 0, 0}, {1, 0, 0}, {1, 0, 0}}},
    [JP_FORMAT_NV12] = {MODEL_YUV, 2, false, {{1, 1, 1}, {2, 2, 2}}},
    [JP_FORMAT_RGBA_PLANAR] = {MODEL_RGB, 4, false, {{1, 1, 1}, {1, 1, 1}, {1, 1, 1}, {1, 1, 1}}},
    [JP_FORMAT_BGRA_PLANAR] = {MODEL_RGB, 4, true, {{1, 1, 1}, {1, 1, 1}, {1, 1, 1}, {1, 1, 1}}},
    [JP_FORMAT_YUYV] = {MODEL_YUV, 1, false, {{4, 2, 1}}},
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

jp_status check_reserved(const void *reserved, size_t size, const char *owner) {
    uint8_t any = 0;
    for (size_t i = 0; i < size; i++) any |= ((const uint8_t *)reserved)[i];
    return any ? FAIL(JP_ERROR_ARGUMENT, "the reserved fields of %s must be zero", owner) : JP_OK;
}

jp_status check_layout(const jp_image *image) {
    if (!image) return FAIL(JP_ERROR_ARGUMENT, "the image is null");
    if (!format_of(image->format)) {
        return FAIL(JP_ERROR_ARGUMENT, "%d is not a pixel format", (int)image->format);
    }
    if ((unsigned)image->sample > JP_SAMPLE_BF16) {
        return FAIL(JP_ERROR_ARGUMENT, "%d is not a sample type", (int)image->sample);
    }
    if ((unsigned)image->memory > JP_MEMORY_PINNED) {
        return FAIL(JP_ERROR_ARGUMENT, "%d is not a kind of memory", (int)image->memory);
    }
    if (image->bit_depth > 8 * sample_bytes(image)) {
        return FAIL(JP_ERROR_ARGUMENT, "a bit depth of %u does not fit the sample type",
                    image->bit_depth);
    }
    for (unsigned i = 0; image->format == JP_FORMAT_YUV && i < plane_count(image); i++) {
        if (image->planes[i].subsample_x > 4 || image->planes[i].subsample_y > 4) {
            return FAIL(JP_ERROR_ARGUMENT, "the subsampling of plane %u is above 4", i);
        }
    }
    return check_reserved(image->reserved, sizeof image->reserved, "jp_image");
}

jp_status check_shape(const jp_image *image) {
    TRY(check_layout(image));
    if (!image->width || !image->height || image->width > MAX_SIDE || image->height > MAX_SIDE) {
        return FAIL(JP_ERROR_ARGUMENT, "the image's size is %ux%u, but sides run from 1 to %u",
                    image->width, image->height, MAX_SIDE);
    }
    for (unsigned i = 0; i < plane_count(image); i++) {
        size_t pitch = image->planes[i].pitch, row_bytes = jp_image_extent(image, i).row_bytes;
        if (pitch && pitch < row_bytes) {
            return FAIL(JP_ERROR_ARGUMENT, "the pitch of plane %u is %zu, but a row has %zu bytes",
                        i, pitch, row_bytes);
        }
        if (pitch > MAX_PITCH) {
            return FAIL(JP_ERROR_ARGUMENT, "the pitch of plane %u is above %zu", i, MAX_PITCH);
        }
    }
    return JP_OK;
}

jp_status check_image(const jp_image *image) {
    TRY(check_shape(image));
    for (unsigned i = 0; i < plane_count(image); i++) {
        const jp_plane *plane = &image->planes[i];
        if (!plane->data) return FAIL(JP_ERROR_ARGUMENT, "plane %u has no memory", i);
        if (!plane->pitch) return FAIL(JP_ERROR_ARGUMENT, "the pitch of plane %u is zero", i);
        if (plane->offset > PTRDIFF_MAX / 2) {
            return FAIL(JP_ERROR_ARGUMENT, "the offset of plane %u is beyond any memory", i);
        }
        if (((uintptr_t)plane->data | plane->offset | plane->pitch) & (sample_bytes(image) - 1)) {
            return FAIL(JP_ERROR_ARGUMENT, "plane %u is not aligned to its sample size", i);
        }
    }
    return JP_OK;
}

jp_status check_arithmetic_samples(const jp_image *image) {
    if (image->sample <= JP_SAMPLE_F32) return JP_OK;
    return FAIL(JP_ERROR_UNSUPPORTED, "the samples must be 8-bit, 16-bit or 32-bit floats");
}

jp_status check_same_size(const jp_image *a, const jp_image *b) {
    if (a->width == b->width && a->height == b->height) return JP_OK;
    return FAIL(JP_ERROR_ARGUMENT, "the sizes differ: %ux%u and %ux%u", a->width, a->height,
                b->width, b->height);
}

jp_status check_same_format(const jp_image *a, const jp_image *b) {
    bool same = a->format == b->format && a->sample == b->sample && bit_depth(a) == bit_depth(b);
    for (unsigned i = 0; same && a->format == JP_FORMAT_YUV && i < plane_count(a); i++) {
        struct plane_shape first = plane_shape(a, i), second = plane_shape(b, i);
        same = first.subsample_x == second.subsample_x && first.subsample_y == second.subsample_y;
    }
    return same ? JP_OK : FAIL(JP_ERROR_ARGUMENT, "the formats or sample types differ");
}
