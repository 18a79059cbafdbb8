/* Changes of a pixel's colour, with Pillow's roundings, for the kernels and the host alike. */
#ifndef JP_KERNELS_STEPS_TONES_H
#define JP_KERNELS_STEPS_TONES_H

#include "../color.h"
#include "job.h"

#ifdef __OPENCL_VERSION__
#pragma OPENCL FP_CONTRACT OFF
#endif

/* With the product rounded by itself, as no fused multiply-add would. */
FUNCTION float multiply_then_add(float a, float b, float c) {
    float product;
#if defined(__CUDACC__) || defined(USE_PTX)
    asm("mul.rn.f32 %0, %1, %2;" : "=f"(product) : "f"(a), "f"(b));
#else
    product = a * b;
#endif
    return product + c;
}

/* A factor of 0 gives `base`, and 1 gives `level`. */
FUNCTION i32 blended(i32 base, i32 level, float factor) {
    return (i32)clamp_byte((i32)multiply_then_add(factor, (float)(level - base), (float)base));
}

FUNCTION i32 gray_of(struct pixel pixel) {
    return (i32)luma_of((u32)pixel.channels[0], (u32)pixel.channels[1], (u32)pixel.channels[2]);
}

FUNCTION struct pixel saturated(struct pixel pixel, float factor) {
    i32 gray = gray_of(pixel);
    UNROLL for (u32 c = 0; c < 3; c++) pixel.channels[c] = blended(gray, pixel.channels[c], factor);
    return pixel;
}

/* Rounds down, for a result of up to 255 and a divisor of up to 1,530. The half keeps the quotient
 * further from a whole number than any device's division strays. */
FUNCTION i32 small_quotient(i32 value, i32 divisor) {
    return (i32)(((float)value + 0.5F) / (float)divisor);
}

/* Pillow works out the hue in floats and cuts it off. Where it is exactly one of these numbers, the
 * floats fall just short of it. That depends on the number alone, as a test of all colours shows.
 */
FUNCTION i32 falls_short(i32 hue) {
    return ((hue >= 1) & (hue <= 31)) | ((hue >= 88) & (hue <= 104) & ((hue & 3) == 0)) |
           ((hue >= 129) & (hue <= 149) & hue) | ((hue >= 153) & (hue <= 209) & ((hue & 3) == 1)) |
           (hue == 176) | (hue == 184);
}

/* A channel fades between one and two sixths of the circle from its own hue. A sixth is 255. */
FUNCTION struct pixel pixel_of_hsv(i32 hue, i32 saturation, i32 value) {
    struct pixel pixel;
    UNROLL for (i32 c = 0; c < 3; c++) {
        i32 apart = 6 * hue - 510 * c;
        u32 distance = (u32)(apart < 0 ? -apart : apart);
        u32 faded = clamp_byte((i32)lesser(distance, 1530 - distance) - 255);
        pixel.channels[c] = (i32)(((u32)value * (65025 - (u32)saturation * faded) + 32512) / 65025);
    }
    return pixel;
}

FUNCTION struct pixel hue_shifted(struct pixel pixel, i32 shift) {
    i32 red = pixel.channels[0], green = pixel.channels[1], blue = pixel.channels[2];
    i32 value = (i32)greater(red, greater(green, blue));
    i32 range = value - (i32)lesser(red, lesser(green, blue));
    i32 circle = 6 * (i32)greater(range, 1);
    i32 angle = green == value ? 2 * range + blue - red : 4 * range + red - green;
    angle = red == value ? green - blue + (green < blue ? circle : 0) : angle;
    i32 hue = small_quotient(255 * angle, circle);
    hue -= (hue * circle == 255 * angle) & falls_short(hue);
    return pixel_of_hsv((hue + shift) & 255, small_quotient(255 * range, (i32)greater(value, 1)),
                        value);
}

/* For the kinds of tone that treat each level by itself. */
FUNCTION i32 toned_level(u32 kind, float factor, i32 bound, i32 lift, i32 level) {
    if (kind == TONE_BRIGHTNESS) return blended(0, level, factor);
    if (kind == TONE_SOLARIZE) return level < bound ? level : 255 - level;
    if (kind == TONE_LIFT) return level < bound ? (i32)clamp_byte(level + lift) : level;
    return level & bound;
}

/* ---- Tables of levels, from one channel's histogram. For contrast that is the grey's. ---- */

struct summary {
    u64 sum;
    u32 count, lowest, highest, highest_count;
};

FUNCTION void summarize(SHARED_JOB u32 *histogram, struct summary *summary) {
    summary->sum = summary->count = summary->highest = summary->highest_count = 0;
    summary->lowest = 255;
    for (u32 level = 0; level < 256; level++) {
        u32 count = histogram[level];
        summary->sum += (u64)count * level, summary->count += count;
        if (!count) continue;
        summary->lowest = lesser(summary->lowest, level);
        summary->highest = level, summary->highest_count = count;
    }
}

/* To the nearest even number of 53 bits, since not every device has doubles. */
FUNCTION u64 rounded_like_a_double(u64 value) {
    u32 spare = 0;
    while (value >> spare >> 53) spare++;
    if (!spare) return value;
    return (value + ((u64)1 << (spare - 1)) - 1 + (value >> spare & 1)) >> spare << spare;
}

/* Pillow cuts off level * scale - lowest * scale, in doubles. */
FUNCTION u32 stretched_level(u32 level, u32 lowest, u32 highest) {
    if (highest <= lowest) return level;
    if (level <= lowest) return 0;
    u32 range = highest - lowest, point = 52;
    while (range << (53 - point) <= 255) point--;
    u64 scale = (((u64)255 << point) + range / 2) / range;
    u64 stretched = rounded_like_a_double(level * scale) - rounded_like_a_double(lowest * scale);
    return lesser((u32)(rounded_like_a_double(stretched) >> point), 255);
}

/* `darker` counts the samples below the level. */
FUNCTION u32 measured_level(u32 measure, float factor, const struct summary *summary, u32 level,
                            u32 darker) {
    if (measure == MEASURE_RANGE) return stretched_level(level, summary->lowest, summary->highest);
    if (measure == MEASURE_CONTRAST) {
        u64 mean = (2 * summary->sum + summary->count) / (2 * (u64)greater(summary->count, 1));
        return (u32)blended((i32)mean, (i32)level, factor);
    }
    u32 share = (summary->count - summary->highest_count) / 255;
    return share ? lesser((share / 2 + darker) / share, 255) : level;
}

#endif
