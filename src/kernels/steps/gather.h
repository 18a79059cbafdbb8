/* How a pass finds a pixel in its source, for the kernel and the host alike. `from` is the source's
 * first byte. */
#ifndef JP_KERNELS_STEPS_GATHER_H
#define JP_KERNELS_STEPS_GATHER_H

#include "tones.h"

/* What is left of a position's fraction is the margin that the plan adds to settle ties. */
enum { FRACTION_BITS = 22 };

FUNCTION struct pixel fill_pixel(SHARED_JOB struct pass_job *job) {
    struct pixel pixel;
    UNROLL for (u32 c = 0; c < 3; c++) pixel.channels[c] = (i32)(job->fill >> 8 * c & 255);
    return pixel;
}

FUNCTION struct pixel pixel_at(SHARED_JOB struct pass_job *job, GLOBAL const u8 *from, u32 x,
                               u32 y) {
    GLOBAL const u8 *at = from + (u64)y * job->from_pitch + (u64)x * job->from_channels;
    struct pixel pixel;
    UNROLL for (u32 c = 0; c < 3; c++) pixel.channels[c] = at[job->from_channels == 1 ? 0 : c];
    return pixel;
}

FUNCTION struct pixel picked_pixel(SHARED_JOB struct pass_job *job, GLOBAL const u8 *from,
                                   GLOBAL const u32 *picks, u32 x, u32 y) {
    u32 column = picks[x], row = picks[job->width + y];
    return (i32)(column | row) < 0 ? fill_pixel(job) : pixel_at(job, from, column, row);
}

FUNCTION u32 repeat_edge(i32 place, u32 size) {
    return place < 0 ? 0 : lesser((u32)place, size - 1);
}

/* A reflection reaches less far than the size. */
FUNCTION u32 tap_place(SHARED_JOB struct pass_job *job, u32 centre, u32 tap, u32 size) {
    i32 place = (i32)(centre + tap) - (i32)job->radius;
    if (!job->reflects) return repeat_edge(place, size);
    return place < 0 ? (u32)-place : (u32)place < size ? (u32)place : 2 * size - 2 - (u32)place;
}

FUNCTION u32 blur_result(u32 sum, u32 shift) {
    return (sum + (1U << (shift - 1))) >> shift;
}

/* `around` is the sum of the nine levels with this one in their middle. */
FUNCTION i32 sharpened_level(i32 level, i32 around, float factor) {
    return blended((around + 4 * level + 6) / 13, level, factor);
}

FUNCTION float between_two(float a, float b, float along) {
    return multiply_then_add(b - a, along, a);
}

/* Keys' kernel with a = -1, as a polynomial, which leaves a flat area exactly as it is. */
FUNCTION float between_four(float before, float a, float b, float after, float along) {
    float outer = before - a, cubic = after - b - outer;
    float sum = multiply_then_add(along, cubic, outer - cubic);
    return multiply_then_add(along, multiply_then_add(along, sum, b - before), a);
}

/* The taps of a position along one axis, of which a linear filter takes the middle two. */
struct taps {
    u32 places[4];
    float along;
};

FUNCTION i32 first_tap(i64 position) {
    return (i32)((position - ((i64)3 << (POSITION_BITS - 1))) >> POSITION_BITS);
}

/* How far it is from the second tap to the third. */
FUNCTION float fraction_of(i64 position) {
    i32 fraction = (i32)(position >> (POSITION_BITS - FRACTION_BITS)) & ((1 << FRACTION_BITS) - 1);
    return (float)(fraction ^ 1 << (FRACTION_BITS - 1)) * (1.0F / (1 << FRACTION_BITS));
}

FUNCTION void find_taps(i64 position, u32 size, struct taps *taps) {
    taps->along = fraction_of(position);
    UNROLL for (i32 i = 0; i < 4; i++) taps->places[i] = repeat_edge(first_tap(position) + i, size);
}

FUNCTION u32 filtered_level(const float *rows, float along, bool is_cubic) {
    return clamp_byte((i32)(is_cubic ? between_four(rows[0], rows[1], rows[2], rows[3], along)
                                     : between_two(rows[1], rows[2], along)));
}

FUNCTION float filtered_row(GLOBAL const u8 *row, const struct taps *across, bool is_cubic) {
    float a = row[across->places[1]], b = row[across->places[2]];
    if (!is_cubic) return between_two(a, b, across->along);
    return between_four(row[across->places[0]], a, b, row[across->places[3]], across->along);
}

/* Returns whether the position is on the source. */
FUNCTION bool find_position(SHARED_JOB struct pass_job *job, u32 x, u32 y, i64 *across, i64 *down) {
    *across = job->matrix[0] * x + job->matrix[1] * y + job->matrix[2];
    *down = job->matrix[3] * x + job->matrix[4] * y + job->matrix[5];
    return (u32)(*across >> POSITION_BITS) < job->from_width &&
           (u32)(*down >> POSITION_BITS) < job->from_height;
}

FUNCTION struct pixel moved_pixel(SHARED_JOB struct pass_job *job, GLOBAL const u8 *from, u32 x,
                                  u32 y, u32 gather) {
    i64 at_x, at_y;
    if (!find_position(job, x, y, &at_x, &at_y)) return fill_pixel(job);
    if (gather == GATHER_NEAREST) {
        return pixel_at(job, from, (u32)(at_x >> POSITION_BITS), (u32)(at_y >> POSITION_BITS));
    }
    bool is_cubic = gather == GATHER_CUBIC;
    struct taps across, down;
    find_taps(at_x, job->from_width, &across);
    find_taps(at_y, job->from_height, &down);
    UNROLL for (u32 i = 0; i < 4; i++) across.places[i] *= 3;
    struct pixel pixel;
    UNROLL for (u32 c = 0; c < 3; c++) {
        float rows[4] = {0, 0, 0, 0};
        UNROLL for (u32 i = 0; i < 4; i++) {
            if (!is_cubic && (i == 0 || i == 3)) continue;
            GLOBAL const u8 *row = from + (u64)down.places[i] * job->from_pitch + c;
            rows[i] = filtered_row(row, &across, is_cubic);
        }
        pixel.channels[c] = (i32)filtered_level(rows, down.along, is_cubic);
    }
    return pixel;
}

#endif
