/* The jobs of the operations that move or change pixels one by one. */
#ifndef JP_KERNELS_PIXELS_JOBS_H
#define JP_KERNELS_PIXELS_JOBS_H

#include "../samples.h"

enum { UNIT = 16 }; /* bytes of the widest load and store */

/* A tile's row holds a whole number of pixels of every size. */
enum { ORIENT_THREADS = 192, ORIENT_TILE_BYTES = 192, ORIENT_TILE_ROWS = 64 };

/* One plane. In place, tiles cover half of it, and each changes places with its mirror image. */
struct orient_job {
    u64 from, to;
    u32 from_pitch, to_pitch;
    u32 width, height;                 /* of the source */
    u32 covered_width, covered_height; /* by tiles */
    u32 tile_width, tile_height, tiles_across;
    u32 pixel_bytes, turn, in_place;
};

enum { THRESHOLD_THREADS = 256, THRESHOLD_UNITS = 4 /* for each thread */ };

/* The bounds are signed integers or a float's bits. */
struct threshold_rule {
    u32 low, high, below, above;
};

/* One plane. */
struct threshold_job {
    struct threshold_rule rules[7]; /* of a row's first samples */
    u64 from, to;
    u32 from_pitch, to_pitch;
    u32 row_bytes, rows;
    u32 row_units; /* aligned units of the target that a row can touch */
    u32 channels, sample_bytes;
    u32 binary; /* a float that is not above is below, even NaN */
};

FUNCTION u32 threshold_sample(u32 value, struct threshold_rule rule, bool is_float, bool binary) {
    bool low =
        is_float ? float_of_bits(value) < float_of_bits(rule.low) : (i32)value < (i32)rule.low;
    bool high =
        is_float ? float_of_bits(value) > float_of_bits(rule.high) : (i32)value > (i32)rule.high;
    return high ? rule.above : low || (is_float && binary) ? rule.below : value;
}

#endif
