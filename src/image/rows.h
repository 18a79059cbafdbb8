/* Rows of a stored picture in host memory, as a decoder gives them. */
#ifndef JP_IMAGE_ROWS_H
#define JP_IMAGE_ROWS_H

#include "jetpeg.h"

/* Decoders that can give a picture in slices give this many rows at a time. */
enum { SLICE_ROWS = 16 };

struct sample_range {
    uint32_t bytes, peak;
};

struct rows {
    /* Red, green, blue, and alpha or null. The first three are the same in a grey picture. */
    struct channel {
        const uint8_t *first;
        size_t pitch;
    } channels[4];
    size_t step; /* bytes from one pixel to the next */
    struct sample_range samples;
    bool is_cmyk; /* then the fourth channel is black, and all are inverted */
    uint32_t top, count;
};

/* Of one row, the first. The channels are grey or RGB, and then alpha if their number is even. */
struct rows interleaved_rows(const uint8_t *first, size_t pitch, unsigned channels,
                             struct sample_range samples);

/* All of a grey or RGB image. */
struct rows rows_of_image(const jp_image *image);

/* Takes each row of a picture once, in slices of any height. */
struct row_sink {
    void (*put)(struct row_sink *sink, struct rows rows);
};

#endif
