/* Images in ordinary memory: the tests' inputs and expectations. */
#ifndef TESTS_PIXELS_H
#define TESTS_PIXELS_H

#include <jetpeg.h>

typedef enum content {
    CONTENT_PHOTO = 0, /* smooth areas, edges and grainy patches, so that block lengths vary */
    CONTENT_NOISE,
    CONTENT_EXTREME_NOISE, /* only 0 and 255 */
    CONTENT_GRADIENT,
    CONTENT_WHITE,
    CONTENT_BLACK,
    CONTENT_PRODUCT_SHOT, /* a grainy object on white */
    CONTENT_TILES,        /* one 16x16 pattern, repeated */
    CONTENT_STRIPES,      /* red and blue, 4 pixels wide */
    CONTENT_LIGHT_PATCHES
} content;

/* Fills a row of interleaved 8-bit samples of a picture of this size. */
void paint_row(content kind, uint32_t width, uint32_t height, uint32_t y, unsigned channels,
               uint8_t *row);

unsigned plane_count(const jp_image *image);

/* Zeroed pixels with the size, format and sample type of `shape`, and no padding. */
jp_image pixels_like(const jp_image *shape);
jp_image random_pixels_like(const jp_image *shape);
void pixels_free(jp_image *image);

uint8_t *pixels_row(const jp_image *image, unsigned plane, size_t y);

/* `index` counts samples along the row, whatever their type. */
unsigned pixels_get(const jp_image *image, unsigned plane, size_t index, size_t y);
void pixels_set(const jp_image *image, unsigned plane, size_t index, size_t y, unsigned value);

/* A copy of an image that lies in any kind of memory. */
jp_image pixels_download(jp_stream *stream, const jp_image *image);

/* Fails the test at the first difference, naming `label`. */
void assert_same_pixels(const jp_image *actual, const jp_image *expected, const char *label);

/* Any format, with any subsampling, in any kind of memory. It has no size. */
jp_image random_layout(void);

#endif
