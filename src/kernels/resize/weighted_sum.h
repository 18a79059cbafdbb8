/* The arithmetic of one output sample of a resize, for the kernels and the CPU alike. */
#ifndef JP_KERNELS_RESIZE_WEIGHTED_SUM_H
#define JP_KERNELS_RESIZE_WEIGHTED_SUM_H

#include "../samples.h"

/* Fractional bits of the weights for 8-bit and 16-bit samples. Floats have float weights. */
enum { BYTE_WEIGHT_BITS = 22, WORD_WEIGHT_BITS = 30 };
enum { HALF_LEVEL = 1 << (BYTE_WEIGHT_BITS - 1) };

/* Samples and weights travel as their bits. `bytes`, the size of a sample, tells its type and is a
 * constant wherever speed matters. */
struct weighted_sum {
    i32 of_bytes;
    i64 of_words;
    float of_floats;
    u32 first, differences; /* rounding must not disturb an area of one float value */
};

FUNCTION struct weighted_sum begin_sum(u32 first_sample) {
    struct weighted_sum sum = {HALF_LEVEL, 1 << (WORD_WEIGHT_BITS - 1), 0, first_sample, 0};
    return sum;
}

FUNCTION void add_to_sum(struct weighted_sum *sum, u32 bytes, u32 sample, i32 weight) {
    if (bytes == 1) sum->of_bytes += (i32)sample * weight;
    if (bytes == 2) sum->of_words += (i64)(i32)sample * weight;
    if (bytes == 4) {
        sum->of_floats += float_of_bits(sample) * float_of_bits((u32)weight);
        sum->differences |= sample ^ sum->first;
    }
}

FUNCTION u32 end_sum(const struct weighted_sum *sum, u32 bytes, u32 maximum) {
    if (bytes == 4) return sum->differences ? bits_of_float(sum->of_floats) : sum->first;
    i32 value =
        bytes == 1 ? sum->of_bytes >> BYTE_WEIGHT_BITS : (i32)(sum->of_words >> WORD_WEIGHT_BITS);
    return value < 0 ? 0 : lesser((u32)value, maximum);
}

/* An 8-bit pixel is a word with alpha in its top byte. Colour * alpha / 255, rounded. */
FUNCTION u32 premultiplied(u32 pixel) {
    u32 alpha = pixel >> 24;
    u32 outer = (pixel & 0xff00ff) * alpha + 0x800080, middle = (pixel >> 8 & 255) * alpha + 0x80;
    outer = (outer + (outer >> 8 & 0xff00ff)) >> 8 & 0xff00ff;
    return alpha << 24 | outer | ((middle + (middle >> 8)) & 0xff00);
}

FUNCTION u32 unpremultiplied(u32 pixel) {
    u32 alpha = pixel >> 24, result = alpha << 24;
    if (alpha == 0 || alpha == 255) return pixel;
    for (u32 shift = 0; shift < 24; shift += 8) {
        result |= lesser((pixel >> shift & 255) * 255 / alpha, 255) << shift;
    }
    return result;
}

#endif
