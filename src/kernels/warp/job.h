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

struct position_range {
    i64 left, top, right, bottom;
};

struct warp_job {
    /* From the destination to the source. No row's sum reaches 2^62 within the destination. Affine
     * sums are positions. In a perspective, the quotient of two sums times 2^exponent is one.
     * With maps, the last column is added to their positions. */
    i64 matrix[3][3];
    struct position_range window, clamp; /* if `windowed` */
    u64 from, to, x_map, y_map;
    u32 from_pitch, to_pitch, x_map_pitch, y_map_pitch;
    u32 from_width, from_height, width, height;
    u32 border_value[4];
    u32 mapping, border, channels, sample_bytes, peak, tiles_across;
    i32 exponent;
    u32 windowed;
    /* Of a subsampled plane, whose mapping and window are still the full picture's. */
    u32 shift_x, shift_y, full_width, full_height;
    u32 tile_height, unused; /* the former is WARP_TILE_HEIGHT, or half of it */
    u32 near_rows;           /* of the source, whose bytes 32-bit offsets reach */
    u32 spread_x, spread_y;  /* affine: the most pixels from a tile's central position to another */
    u32 taps;                /* along each axis: 1, 2, 4 or 6 */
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

FUNCTION u32 times_fraction(u32 value, u32 fraction) {
    return (u32)((u64)value * fraction >> 32);
}

/* 0xffffffff / divisor, for one above 2^15 and up to 2^16. */
FUNCTION u32 short_reciprocal(u32 divisor) {
#ifdef __CUDACC__
    /* The float is within a tenth of the quotient, so this is right or one too small. */
    u32 guess = (u32)(__fdividef(4294967296.0F, (float)divisor) - 0.5F);
    return guess + (~(guess * divisor) >= divisor);
#else
    return 0xffffffffU / divisor;
#endif
}

/* Just below 2^63 / divisor, for a divisor whose top bit is set: 14 bits from a short division,
 * then two of Newton's steps. A division of 64 bits would take longer than the rest of a pixel. */
FUNCTION u32 reciprocal_of(u32 divisor) {
    u32 estimate = short_reciprocal((divisor >> 16) + 1) << 15;
    UNROLL for (u32 step = 0; step < 2; step++) {
        estimate +=
            times_fraction(estimate, (u32)((((u64)1 << 63) - (u64)divisor * estimate) >> 31));
    }
    return estimate;
}

FUNCTION i64 times_long_fraction(i64 value, u32 fraction) {
    return (value >> 32) * fraction + times_fraction((u32)value, fraction);
}

FUNCTION i64 shift_up_and_clamp(i64 value, u32 shift) {
    shift = lesser(shift, FARTHEST_BITS + POSITION_BITS);
    i64 limit = (i64)1 << (FARTHEST_BITS + POSITION_BITS - shift);
    return (value < -limit ? -limit : value > limit ? limit : value) * ((i64)1 << shift);
}

/* at / depth * 2^exponent to 30 significant bits, for a positive depth, but still to be multiplied
 * by 2^*shift if that is positive. */
FUNCTION struct position begin_division(struct position at, i64 depth, i32 exponent, i32 *shift) {
    u32 zeros = leading_zeros((u64)depth | 1);
    u32 reciprocal = reciprocal_of((u32)((u64)depth << zeros >> 32));
    *shift = exponent + (i32)zeros - 63;
    u32 down = *shift > 0 ? 0 : lesser((u32) - *shift, 63);
    at.x = times_long_fraction(at.x, reciprocal) >> down;
    at.y = times_long_fraction(at.y, reciprocal) >> down;
    return at;
}

FUNCTION struct position nowhere(void) {
    struct position at = {-((i64)1 << (FARTHEST_BITS + POSITION_BITS)),
                          -((i64)1 << (FARTHEST_BITS + POSITION_BITS))};
    return at;
}

FUNCTION i64 clamped_position(i64 position, i64 low, i64 high) {
    return position < low ? low : position > high ? high : position;
}

/* A position outside the window is sent far off the source. */
FUNCTION struct position through_window(SHARED_JOB struct warp_job *job, struct position at) {
    if (!job->windowed) return at;
    bool inside = (at.x >= job->window.left) & (at.x <= job->window.right) &
                  (at.y >= job->window.top) & (at.y <= job->window.bottom);
    at.x = inside ? clamped_position(at.x, job->clamp.left, job->clamp.right)
                  : -((i64)1 << (FARTHEST_BITS + POSITION_BITS));
    at.y = clamped_position(at.y, job->clamp.top, job->clamp.bottom);
    return at;
}

FUNCTION i64 row_sum(SHARED_JOB struct warp_job *job, u32 row, u32 x, u32 y) {
    return job->matrix[row][0] * x + job->matrix[row][2] + job->matrix[row][1] * y;
}

FUNCTION struct position affine_position(SHARED_JOB struct warp_job *job, u32 x, u32 y) {
    struct position at = {row_sum(job, 0, x, y), row_sum(job, 1, x, y)};
    return at;
}

FUNCTION struct position perspective_position(SHARED_JOB struct warp_job *job, u32 x, u32 y) {
    struct position at = affine_position(job, x, y);
    i64 depth = row_sum(job, 2, x, y);
    if (depth == 0) return nowhere();
    if (depth < 0) at.x = -at.x, at.y = -at.y, depth = -depth;
    i32 shift;
    at = begin_division(at, depth, job->exponent, &shift);
    if (shift > 0)
        at.x = shift_up_and_clamp(at.x, (u32)shift), at.y = shift_up_and_clamp(at.y, (u32)shift);
    return at;
}

/* The same without branches, except that it is far off the source near the horizon and beyond. */
FUNCTION struct position usual_perspective_position(SHARED_JOB struct warp_job *job, u32 x, u32 y) {
    i64 depth = row_sum(job, 2, x, y);
    i32 shift;
    struct position at = begin_division(affine_position(job, x, y), depth, job->exponent, &shift);
    if ((depth <= 0) | (shift > 0)) at.x = nowhere().x;
    return at;
}

FUNCTION struct position matrix_position(SHARED_JOB struct warp_job *job, u32 x, u32 y) {
    return through_window(job, job->mapping == MAPPING_AFFINE ? affine_position(job, x, y)
                                                              : perspective_position(job, x, y));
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

FUNCTION struct position pixel_position(SHARED_JOB struct warp_job *job, GLOBAL const u8 *x_map,
                                        GLOBAL const u8 *y_map, u32 x, u32 y) {
    if (job->mapping == MAPPING_MAPS)
        return through_window(job, mapped_position(job, read_maps(job, x_map, y_map, x, y)));
    return matrix_position(job, x, y);
}

FUNCTION bool is_subsampled(SHARED_JOB struct warp_job *job) {
    return job->shift_x | job->shift_y;
}

FUNCTION bool are_near(i64 a, i64 b) {
    const i64 farthest_apart = (i64)32 << (POSITION_BITS - 1);
    return (a >> 1) - (b >> 1) < farthest_apart && (b >> 1) - (a >> 1) < farthest_apart;
}

/* From the mean of two positions to a subsampled plane's coordinates. `span` pixels part the two.
 */
FUNCTION i64 in_chroma(i64 first, i64 last, u32 span, u32 shift) {
    return ((first >> 1) + (last >> 1) - ((i64)span << (POSITION_BITS - 1))) >> shift;
}

/* A chroma sample lies in the middle of the pixels that it covers, and so does its position. Across
 * a seam in a map that would be neither here nor there, so the first pixel decides. */
FUNCTION struct position chroma_position(SHARED_JOB struct warp_job *job, GLOBAL const u8 *x_map,
                                         GLOBAL const u8 *y_map, u32 x, u32 y) {
    u32 left = x << job->shift_x, right = lesser((x + 1) << job->shift_x, job->full_width) - 1;
    u32 top = y << job->shift_y, bottom = lesser((y + 1) << job->shift_y, job->full_height) - 1;
    struct position first = pixel_position(job, x_map, y_map, left, top);
    struct position last = pixel_position(job, x_map, y_map, right, bottom);
    if (!are_near(first.x, last.x) || !are_near(first.y, last.y))
        last = first, right = left, bottom = top;
    struct position at = {in_chroma(first.x, last.x, right - left, job->shift_x),
                          in_chroma(first.y, last.y, bottom - top, job->shift_y)};
    return at;
}

#endif
