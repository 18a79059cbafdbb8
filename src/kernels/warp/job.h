/* The warp or remap of one plane, and the source position of each of its pixels. Positions are
 * integers with 32 bits of fraction, so that every device finds the same. */
#ifndef JP_KERNELS_WARP_JOB_H
#define JP_KERNELS_WARP_JOB_H

#include "../samples.h"

enum { WARP_THREADS = 256, WARP_TILE_WIDTH = 32, WARP_TILE_HEIGHT = 64 };

enum { POSITION_BITS = 32, FARTHEST_BITS = 30 /* positions are clamped to this power of two */ };

enum mapping { MAPPING_AFFINE, MAPPING_PERSPECTIVE, MAPPING_MAPS };

/* The numbers of jp_border. */
enum border {
    BORDER_CONSTANT,
    BORDER_UNTOUCHED,
    BORDER_REPLICATE,
    BORDER_REFLECT,
    BORDER_REFLECT_101,
    BORDER_BLEND
};

struct warp_job {
    /* From the destination to the source. No row's sum reaches 2^62 within the destination. Affine
     * sums are positions. In a perspective, the quotient of two sums times 2^exponent is one.
     * With maps, the last column is added to their positions. */
    i64 matrix[3][3];
    u64 from, to, x_map, y_map;
    u32 from_pitch, to_pitch, x_map_pitch, y_map_pitch;
    u32 from_width, from_height, width, height;
    u32 border_value[4];
    u32 mapping, border, channels, sample_bytes, peak, tiles_across;
    i32 exponent;
    u32 taps;                    /* along each axis: 1, 2, 4 or 6 */
    u32 cubic_base, cubic_slope; /* see cubic_weights */
};

struct position {
    i64 x, y;
};

struct map_entry {
    float x, y;
};

FUNCTION u32 leading_zeros(u64 value) {
#if defined(__OPENCL_VERSION__)
    return (u32)clz(value);
#elif defined(__CUDACC__)
    return (u32)__clzll((i64)value);
#else
    return (u32)__builtin_clzll(value);
#endif
}

/* above / below * 2^exponent, to 31 significant bits. */
FUNCTION i64 scaled_quotient(i64 above, i64 below, i32 exponent) {
    const u64 farthest = (u64)1 << (FARTHEST_BITS + POSITION_BITS);
    if (below == 0) return -(i64)farthest;
    if (above == 0) return 0;
    u64 dividend = (u64)(above < 0 ? -above : above), divisor = (u64)(below < 0 ? -below : below);
    u32 up = leading_zeros(dividend), down = leading_zeros(divisor);
    u64 size = (dividend << up) / (divisor << down >> 32);
    i32 shift = exponent + (i32)down - (i32)up - 32;
    if (shift < 0) {
        size = shift > -64 ? size >> -shift : 0;
    } else {
        size = shift < 32 && size < farthest >> shift ? size << shift : farthest;
    }
    return (above < 0) == (below < 0) ? (i64)size : -(i64)size;
}

FUNCTION i64 row_sum(SHARED_JOB struct warp_job *job, u32 row, u32 x, u32 y) {
    return job->matrix[row][0] * x + job->matrix[row][2] + job->matrix[row][1] * y;
}

FUNCTION struct position matrix_position(SHARED_JOB struct warp_job *job, u32 x, u32 y) {
    struct position at = {row_sum(job, 0, x, y), row_sum(job, 1, x, y)};
    if (job->mapping == MAPPING_PERSPECTIVE) {
        i64 depth = row_sum(job, 2, x, y);
        at.x = scaled_quotient(at.x, depth, job->exponent);
        at.y = scaled_quotient(at.y, depth, job->exponent);
    }
    return at;
}

FUNCTION struct map_entry read_maps(SHARED_JOB struct warp_job *job, GLOBAL const u8 *x_map,
                                    GLOBAL const u8 *y_map, u32 x, u32 y) {
    struct map_entry entry = {((GLOBAL const float *)(x_map + (u64)y * job->x_map_pitch))[x],
                              ((GLOBAL const float *)(y_map + (u64)y * job->y_map_pitch))[x]};
    return entry;
}

/* No step rounds a float, so the device's arithmetic does not matter. NaN fails the first test. */
FUNCTION i64 fixed_position(float value) {
    const float farthest = (float)(1 << FARTHEST_BITS);
    value = value > -farthest ? value : -farthest;
    return (i64)((value < farthest ? value : farthest) * (float)((u64)1 << POSITION_BITS));
}

FUNCTION struct position mapped_position(SHARED_JOB struct warp_job *job, struct map_entry entry) {
    struct position at = {fixed_position(entry.x) + job->matrix[0][2],
                          fixed_position(entry.y) + job->matrix[1][2]};
    return at;
}

#endif
