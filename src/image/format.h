/* How each pixel format lays out its samples. */
#ifndef JP_IMAGE_FORMAT_H
#define JP_IMAGE_FORMAT_H

#include "jetpeg.h"

enum color_model { MODEL_RGB, MODEL_GRAY, MODEL_YUV };

struct format {
    enum color_model model;
    /* What the channels hold, in the order of memory, plane after plane: 0 to 3 for red, green,
     * blue and alpha, or 0 to 2 for Y, Cb and Cr. */
    uint8_t meanings[4];
    unsigned plane_count;
    struct plane_format {
        uint8_t channels;
        uint8_t subsample_x, subsample_y; /* 0 if the image states it */
    } planes[JP_MAX_PLANES];
    bool decodable; /* jp_decode writes it */
};

/* NV12's second plane by itself. Callers cannot name it. */
#define FORMAT_CHROMA_PAIRS ((jp_format)(JP_FORMAT_YUYV + 1))

/* Null for a value that names no format. */
const struct format *format_of(jp_format format);

static inline bool has_blue_first(const struct format *format) {
    return format->model == MODEL_RGB && format->meanings[0] == 2;
}

/* As YUYV does, whose pixels cannot be moved or changed one by one. */
static inline bool packs_pixel_pairs(const struct format *format) {
    return format->planes[0].subsample_x > 1;
}

struct plane_shape {
    uint32_t width, height;
    uint32_t subsample_x, subsample_y;
    uint32_t channels, pixel_bytes;
};

/* These need an image that has passed check_layout. */
struct plane_shape plane_shape(const jp_image *image, unsigned plane);
unsigned plane_count(const jp_image *image);
unsigned channel_count(const jp_image *image);
unsigned sample_bytes(const jp_image *image);
unsigned bit_depth(const jp_image *image);

/* The highest level of an integer sample. */
static inline uint32_t peak_level(const jp_image *image) {
    return (uint32_t)((1ULL << bit_depth(image)) - 1);
}

/* The index, among all of the image's channels, of the plane's first. */
unsigned first_channel(const jp_image *image, unsigned plane);

/* Where the samples of one meaning lie. A grey image's one channel has every meaning. */
struct channel_layout {
    unsigned plane, first_byte, step;
    unsigned subsample_x, subsample_y;
};

struct channel_layout channel_layout(const jp_image *image, unsigned meaning);

/* A rectangle, known to fit, whose corner lies on a whole sample of every plane. */
jp_image image_part(const jp_image *image, jp_rect rect);

/* One plane as an image of its own size: grey, or NV12's pairs. */
jp_image plane_as_image(const jp_image *image, unsigned plane);

/* The bits of an 8-bit, 16-bit or float sample. Integers are rounded and clamped. */
uint32_t sample_of_value(const jp_image *image, float value);

/* From the plane's first byte to just past its last. */
size_t plane_span(const jp_image *image, unsigned plane);

/* The bytes of all planes without any padding. */
size_t packed_size(const jp_image *image);

/* The same picture without padding, `offset` bytes into `data`. */
jp_image packed_image(const jp_image *like, jp_memory memory, void *data, size_t offset);

/* For an image in host memory. */
static inline uint8_t *plane_row(const jp_image *image, unsigned plane, size_t row) {
    const jp_plane *p = &image->planes[plane];
    return (uint8_t *)p->data + p->offset + row * p->pitch;
}

#endif
