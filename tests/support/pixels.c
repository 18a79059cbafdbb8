#include "pixels.h"

#include <stdlib.h>
#include <string.h>

#include "random.h"
#include "suite.h"

static uint8_t photo_sample(uint32_t x, uint32_t y, unsigned channel) {
    uint32_t patch = x / 23 * 7 + y / 19 * 3;
    uint32_t ramp = (x * (channel + 1) + y * (4 - channel) + patch % 3 * 90) % 384;
    uint32_t smooth = ramp < 192 ? ramp : 383 - ramp;
    return (uint8_t)(smooth + random_below(patch % 4 * 21 + 1));
}

static uint8_t content_sample(content kind, uint32_t width, uint32_t height, uint32_t x, uint32_t y,
                              unsigned channel) {
    switch (kind) {
    case CONTENT_NOISE: return (uint8_t)random_below(256);
    case CONTENT_EXTREME_NOISE: return random_one_in(2) ? 255 : 0;
    case CONTENT_GRADIENT: return (uint8_t)(channel % 2 ? y * 255 / height : x * 255 / width);
    case CONTENT_WHITE: return 255;
    case CONTENT_BLACK: return 0;
    case CONTENT_PRODUCT_SHOT:
        return x * 5 / width == 2 && y * 5 / height == 2 ? photo_sample(x, y, channel) : 255;
    case CONTENT_TILES: return (uint8_t)(x % 16 * (7 + channel * 4) + y % 16 * 5);
    case CONTENT_STRIPES: return channel == (x / 4 % 2 ? 2 : 0) ? 255 : 0;
    case CONTENT_LIGHT_PATCHES: return (uint8_t)(255 - (x / 16 + y / 16 + channel) % 4 * 10);
    default: return photo_sample(x, y, channel);
    }
}

void paint_row(content kind, uint32_t width, uint32_t height, uint32_t y, unsigned channels,
               uint8_t *row) {
    for (uint32_t x = 0; x < width; x++)
        for (unsigned channel = 0; channel < channels; channel++)
            *row++ = content_sample(kind, width, height, x, y, channel);
}

unsigned plane_count(const jp_image *image) {
    switch (image->format) {
    case JP_FORMAT_RGB_PLANAR:
    case JP_FORMAT_BGR_PLANAR:
    case JP_FORMAT_YUV: return 3;
    case JP_FORMAT_RGBA_PLANAR:
    case JP_FORMAT_BGRA_PLANAR: return 4;
    case JP_FORMAT_NV12: return 2;
    default: return 1;
    }
}

jp_image pixels_like(const jp_image *shape) {
    jp_image image = *shape;
    image.memory = JP_MEMORY_HOST;
    image.owner = NULL;
    for (unsigned plane = 0; plane < plane_count(shape); plane++) {
        jp_extent extent = jp_image_extent(shape, plane);
        image.planes[plane].data = allocate(extent.row_bytes * extent.rows);
        image.planes[plane].offset = 0;
        image.planes[plane].pitch = extent.row_bytes;
    }
    return image;
}

jp_image random_pixels_like(const jp_image *shape) {
    jp_image image = pixels_like(shape);
    for (unsigned plane = 0; plane < plane_count(shape); plane++) {
        jp_extent extent = jp_image_extent(shape, plane);
        uint8_t *data = image.planes[plane].data;
        for (size_t i = 0; i < extent.row_bytes * extent.rows; i++)
            data[i] = (uint8_t)random_below(256);
    }
    return image;
}

void pixels_free(jp_image *image) {
    for (unsigned plane = 0; plane < plane_count(image); plane++) free(image->planes[plane].data);
}

uint8_t *pixels_row(const jp_image *image, unsigned plane, size_t y) {
    const jp_plane *rows = &image->planes[plane];
    return (uint8_t *)rows->data + rows->offset + y * rows->pitch;
}

unsigned pixels_get(const jp_image *image, unsigned plane, size_t index, size_t y) {
    const void *row = pixels_row(image, plane, y);
    if (image->sample == JP_SAMPLE_U16) return ((const uint16_t *)row)[index];
    return ((const uint8_t *)row)[index];
}

void pixels_set(const jp_image *image, unsigned plane, size_t index, size_t y, unsigned value) {
    void *row = pixels_row(image, plane, y);
    if (image->sample == JP_SAMPLE_U16)
        ((uint16_t *)row)[index] = (uint16_t)value;
    else
        ((uint8_t *)row)[index] = (uint8_t)value;
}

jp_image pixels_download(jp_stream *stream, const jp_image *image) {
    jp_image copy = pixels_like(image);
    assert_ok(jp_image_copy(stream, image, &copy));
    return copy;
}

void assert_same_pixels(const jp_image *actual, const jp_image *expected, const char *label) {
    if (actual->width != expected->width || actual->height != expected->height)
        fail_msg("%s: the size is %ux%u, not %ux%u", label, actual->width, actual->height,
                 expected->width, expected->height);
    assert_int_equal(actual->format, expected->format);
    for (unsigned plane = 0; plane < plane_count(expected); plane++) {
        jp_extent extent = jp_image_extent(expected, plane);
        for (size_t y = 0; y < extent.rows; y++) {
            const uint8_t *got = pixels_row(actual, plane, y);
            const uint8_t *wanted = pixels_row(expected, plane, y);
            if (memcmp(got, wanted, extent.row_bytes) == 0) continue;
            size_t at = 0;
            while (got[at] == wanted[at]) at++;
            fail_msg("%s: plane %u, row %zu, byte %zu is %u, not %u", label, plane, y, at, got[at],
                     wanted[at]);
        }
    }
}

jp_image random_layout(void) {
    jp_image layout = {0};
    layout.format = (jp_format)random_between(JP_FORMAT_RGB, JP_FORMAT_NV12);
    layout.memory = (jp_memory)random_between(JP_MEMORY_DEVICE, JP_MEMORY_PINNED);
    if (layout.format != JP_FORMAT_YUV || random_one_in(2)) return layout;
    for (unsigned plane = 0; plane < 3; plane++) {
        layout.planes[plane].subsample_x = random_between(1, 4);
        layout.planes[plane].subsample_y = random_between(1, 4);
    }
    return layout;
}
