/* A pixel's value at a position of the source, for kernels and the host alike. `plane` is the
 * source's first byte. Arrays are indexed only by constants, which keeps them in registers. */
#ifndef JP_KERNELS_WARP_SAMPLE_H
#define JP_KERNELS_WARP_SAMPLE_H

#include "weights.h"

/* A row's sum loses ROW_SHIFT bits, so that the sum of the rows fits a word. */
enum { ROW_SHIFT = 7, TOTAL_SHIFT = 2 * SHORT_WEIGHT_BITS - ROW_SHIFT, BEYOND = -1 };

FUNCTION i32 nearest_index(i64 position) {
    return (i32)((position + ((i64)1 << (POSITION_BITS - 1))) >> POSITION_BITS);
}

FUNCTION i32 first_tap(i64 position, u32 taps) {
    return taps == 1 ? nearest_index(position)
                     : (i32)(position >> POSITION_BITS) - (i32)taps_before(taps);
}

/* Whether `count` samples from `first` on lie within `size`. */
FUNCTION bool all_within(i32 first, u32 count, u32 size) {
    return (u32)first < greater(size + 1, count) - count;
}

/* Whether a window, and `spare` columns after it, lie within the source's near rows. It has no
 * branch. */
FUNCTION bool is_inner(SHARED_JOB struct warp_job *job, i32 left, i32 top, u32 taps, u32 spare) {
    return (u32)all_within(left, taps + spare, job->from_width) &
           (u32)all_within(top, taps, job->near_rows);
}

/* Whether the pixel gets the border value, or is left alone, without a look at the source. */
FUNCTION bool is_off_source(SHARED_JOB struct warp_job *job, struct position at) {
    if (job->border > BORDER_UNTOUCHED && job->border != BORDER_BLEND) return false;
    i32 reach = job->border == BORDER_BLEND || job->windowed ? MAX_TAPS / 2 : 0;
    return (u32)(nearest_index(at.x) + reach) >= job->from_width + 2 * reach ||
           (u32)(nearest_index(at.y) + reach) >= job->from_height + 2 * reach;
}

/* The sample that stands for `index`, or BEYOND for the border value. */
FUNCTION i32 border_index(i32 index, u32 size, u32 border) {
    if ((u32)index < size) return index;
    if (border == BORDER_BLEND) return BEYOND;
    if ((border != BORDER_REFLECT && border != BORDER_REFLECT_101) || size == 1) {
        return index < 0 ? 0 : (i32)size - 1;
    }
    u32 repeated = border == BORDER_REFLECT, period = 2 * (size + repeated - 1);
    u32 folded = (index < 0 ? (u32)-index - repeated : (u32)index) % period;
    return (i32)(folded < size ? folded : period - folded - repeated);
}

FUNCTION u32 read_tap(SHARED_JOB struct warp_job *job, GLOBAL const u8 *plane, i32 x, i32 y,
                      u32 channel, u32 bytes) {
    if (x == BEYOND || y == BEYOND) return job->border_value[channel];
    return load_sample(
        plane + (u64)(u32)y * job->from_pitch + ((u32)x * job->channels + channel) * bytes, bytes);
}

/* Takes the first of the weights and moves the others up. */
FUNCTION i32 next_weight(i32 *weights, u32 taps) {
    i32 first = weights[0];
    UNROLL for (u32 i = 0; i + 1 < taps; i++) weights[i] = weights[i + 1];
    return first;
}

/* The 8-bit sums at one position. */
struct window {
    i32 left, top;
    i32 across[MAX_TAPS], down[MAX_TAPS];
    i32 totals[4];
};

FUNCTION void open_window(SHARED_JOB struct warp_job *job, struct position at, u32 taps,
                          struct window *window) {
    window->left = first_tap(at.x, taps), window->top = first_tap(at.y, taps);
    find_weights(job, (u32)at.x, taps, SHORT_WEIGHT_BITS, window->across);
    find_weights(job, (u32)at.y, taps, SHORT_WEIGHT_BITS, window->down);
    UNROLL for (u32 c = 0; c < 4; c++) window->totals[c] = 1 << (TOTAL_SHIFT - 1);
}

/* Only filters of more than two taps overshoot. */
FUNCTION u32 window_level(SHARED_JOB struct warp_job *job, const struct window *window, u32 taps,
                          u32 channel) {
    i32 level = window->totals[channel] >> TOTAL_SHIFT;
    return taps <= 2 ? (u32)level : lesser((u32)(level < 0 ? 0 : level), job->peak);
}

/* For a window that lies within the source. */
FUNCTION void sum_within(SHARED_JOB struct warp_job *job, GLOBAL const u8 *plane, u32 taps,
                         u32 channels, struct window *window) {
    GLOBAL const u8 *row =
        plane + (u64)(u32)window->top * job->from_pitch + (u32)window->left * channels;
    UNROLL for (u32 j = 0; j < taps; j++) {
        UNROLL for (u32 c = 0; c < channels; c++) {
            i32 sum = 1 << (ROW_SHIFT - 1);
            UNROLL for (u32 i = 0; i < taps; i++) {
                sum += window->across[i] * row[(u64)j * job->from_pitch + i * channels + c];
            }
            window->totals[c] += window->down[j] * (sum >> ROW_SHIFT);
        }
    }
}

/* For any window. A tile along the source's edge ends only with these sums, and a lone image with
 * its last tile. So no branch parts a row's loads: what is not needed reads a sample that exists.
 */
FUNCTION void sum_at_border(SHARED_JOB struct warp_job *job, GLOBAL const u8 *plane, u32 taps,
                            struct window *window) {
    i32 columns[MAX_TAPS];
    UNROLL for (u32 i = 0; i < taps; i++) {
        columns[i] = border_index(window->left + (i32)i, job->from_width, job->border);
    }
    NO_UNROLL for (u32 j = 0; j < taps; j++) {
        i32 y = border_index(window->top + (i32)j, job->from_height, job->border), sums[4];
        GLOBAL const u8 *row = plane + (u64)(u32)(y == BEYOND ? 0 : y) * job->from_pitch;
        UNROLL for (u32 c = 0; c < 4; c++) sums[c] = 1 << (ROW_SHIFT - 1);
        UNROLL for (u32 i = 0; i < taps; i++) {
            bool beyond = (y == BEYOND) | (columns[i] == BEYOND);
            GLOBAL const u8 *pixel = row + (beyond ? 0 : (u32)columns[i] * job->channels);
            UNROLL for (u32 c = 0; c < 4; c++) {
                u32 level = pixel[lesser(c, job->channels - 1)];
                sums[c] += window->across[i] * (i32)(beyond ? job->border_value[c] : level);
            }
        }
        i32 weight = next_weight(window->down, taps);
        UNROLL for (u32 c = 0; c < 4; c++) window->totals[c] += weight * (sums[c] >> ROW_SHIFT);
    }
}

/* Writes an 8-bit pixel from any position, without haste. */
FUNCTION void warp_any_pixel(SHARED_JOB struct warp_job *job, GLOBAL const u8 *plane,
                             struct position at, u32 taps, GLOBAL u8 *pixel) {
    if (is_off_source(job, at)) {
        for (u32 c = 0; c < job->channels && job->border != BORDER_UNTOUCHED; c++)
            pixel[c] = (u8)job->border_value[c];
        return;
    }
    struct window window = {0};
    open_window(job, at, taps, &window);
    sum_at_border(job, plane, taps, &window);
    UNROLL for (u32 c = 0; c < 4; c++) {
        if (c < job->channels) pixel[c] = (u8)window_level(job, &window, taps, c);
    }
}

/* Gives MAX_TAPS weights, of which the filter's come first. */
FUNCTION void find_deep_weights(SHARED_JOB struct warp_job *job, u32 fraction, i32 *weights) {
    UNROLL for (u32 i = 0; i < MAX_TAPS; i++) weights[i] = i ? 0 : WEIGHT_ONE;
    if (job->taps == 2) find_weights(job, fraction, 2, WEIGHT_BITS, weights);
    if (job->taps == 4) find_weights(job, fraction, 4, WEIGHT_BITS, weights);
    if (job->taps == 6) find_weights(job, fraction, 6, WEIGHT_BITS, weights);
}

FUNCTION float read_deep_tap(SHARED_JOB struct warp_job *job, GLOBAL const u8 *plane, i32 x, i32 y,
                             u32 channel) {
    if (job->sample_bytes == 2) return (float)read_tap(job, plane, x, y, channel, 2);
    return float_of_bits(read_tap(job, plane, x, y, channel, 4));
}

/* Sums differences from `base`, which keeps a constant image exact. Taps without weight are left
 * out, so that an infinity does not spread at whole positions. */
FUNCTION void sum_differences(SHARED_JOB struct warp_job *job, GLOBAL const u8 *plane,
                              struct position at, const float *base, float *sums) {
    i32 across[MAX_TAPS], down[MAX_TAPS];
    find_deep_weights(job, (u32)at.x, across);
    find_deep_weights(job, (u32)at.y, down);
    i32 left = first_tap(at.x, job->taps), top = first_tap(at.y, job->taps);
    NO_UNROLL for (u32 j = 0; j < job->taps; j++) {
        i32 y = border_index(top + (i32)j, job->from_height, job->border);
        float row_weight = (float)next_weight(down, MAX_TAPS) * (1.0F / WEIGHT_ONE / WEIGHT_ONE);
        i32 waiting[MAX_TAPS];
        UNROLL for (u32 i = 0; i < MAX_TAPS; i++) waiting[i] = across[i];
        NO_UNROLL for (u32 i = 0; i < job->taps; i++) {
            i32 x = border_index(left + (i32)i, job->from_width, job->border);
            float weight = row_weight * (float)next_weight(waiting, MAX_TAPS);
            UNROLL for (u32 c = 0; c < 4; c++) {
                if (c < job->channels && weight != 0)
                    sums[c] += weight * (read_deep_tap(job, plane, x, y, c) - base[c]);
            }
        }
    }
}

/* Writes a pixel of 16-bit or float samples. */
FUNCTION void warp_deep_pixel(SHARED_JOB struct warp_job *job, GLOBAL const u8 *plane,
                              struct position at, GLOBAL u8 *pixel) {
    u32 bytes = job->sample_bytes;
    if (is_off_source(job, at)) {
        for (u32 c = 0; c < job->channels && job->border != BORDER_UNTOUCHED; c++) {
            store_sample(pixel + c * bytes, bytes, job->border_value[c]);
        }
        return;
    }
    i32 x = border_index(nearest_index(at.x), job->from_width, job->border);
    i32 y = border_index(nearest_index(at.y), job->from_height, job->border);
    float base[4], sums[4] = {0, 0, 0, 0};
    UNROLL for (u32 c = 0; c < 4; c++) {
        base[c] = c < job->channels ? read_deep_tap(job, plane, x, y, c) : 0;
        if (job->taps > 1 && !isfinite(base[c])) base[c] = 0;
    }
    if (job->taps > 1) sum_differences(job, plane, at, base, sums);
    UNROLL for (u32 c = 0; c < 4; c++) {
        if (c >= job->channels) continue;
        float value = sums[c] == 0 ? base[c] : base[c] + sums[c];
        store_sample(pixel + c * bytes, bytes,
                     bytes == 4 ? bits_of_float(value)
                                : lesser(value > 0 ? (u32)(value + 0.5F) : 0, job->peak));
    }
}

#endif
