/* libjpeg-turbo's accurate integer inverse DCTs. Each of their two passes rounds only at its end,
 * so it equals an integer matrix, applied here as an even and an odd half:
 *
 *     sample[i], sample[size - 1 - i] = (even[i] + odd[i], even[i] - odd[i]) >> shift
 *
 * even[i] weighs the coefficients 0, 2, 4 and 6, and odd[i] the others. The weights are the cosines
 * with 13 bits of fraction, as libjpeg-turbo's butterflies multiply out: hence 10703 beside 10704.
 * The first pass goes down the columns and keeps two more bits, or one with 12-bit samples. The
 * second goes along the rows, and also drops the transform's factor of 8. */
#ifndef JP_KERNELS_DECODE_IDCT_H
#define JP_KERNELS_DECODE_IDCT_H

#include "../dialect.h"

/* Within these bounds no 16-bit sum in libjpeg-turbo's SIMD code wraps: its largest is at most
 * 4 |DC| + 16 |AC|, with |AC| the Euclidean norm. Real pictures stay near 1,024 on both counts.
 * With 12 bits, 16 times as much keeps the first pass within 32 bits. */
enum { MAX_DC = 2048, MAX_AC_NORM = 1500 };

/* Sums are unsigned because those of the second pass may wrap, with 12 bits. */
FUNCTION void put_pair(i32 *v, u32 stride, u32 count, u32 i, u32 even, u32 odd, u32 shift) {
    v[i * stride] = (i32)(even + odd) >> shift;
    v[(count - 1 - i) * stride] = (i32)(even - odd) >> shift;
}

/* In place, from eight coefficients `stride` apart to the first `size` of those places. `offset`
 * is added to the results, which are scaled down by 2^shift, and by more as `size` shrinks. */
FUNCTION void idct_line(i32 *v, u32 stride, u32 size, u32 shift, u32 offset) {
    u32 x0 = (u32)v[0], x1 = (u32)v[stride], x2 = (u32)v[2 * stride], x3 = (u32)v[3 * stride];
    u32 x4 = (u32)v[4 * stride], x5 = (u32)v[5 * stride], x6 = (u32)v[6 * stride];
    u32 x7 = (u32)v[7 * stride];
    shift += size == 8 ? 0 : size == 4 ? 1 : 2;
    u32 bias = (2 * offset + 1) << (shift - 1);
    if (size == 8) {
        u32 sum = (x0 + x4) * 8192 + bias, gap = (x0 - x4) * 8192 + bias;
        u32 outer = 10703 * x2 + 4433 * x6, inner = 4433 * x2 - 10704 * x6;
        put_pair(v, stride, 8, 0, sum + outer, 11363 * x1 + 9633 * x3 + 6437 * x5 + 2260 * x7,
                 shift);
        put_pair(v, stride, 8, 1, gap + inner, 9633 * x1 - 2259 * x3 - 11362 * x5 - 6436 * x7,
                 shift);
        put_pair(v, stride, 8, 2, gap - inner, 6437 * x1 - 11362 * x3 + 2261 * x5 + 9633 * x7,
                 shift);
        put_pair(v, stride, 8, 3, sum - outer, 2260 * x1 - 6436 * x3 + 9633 * x5 - 11363 * x7,
                 shift);
    } else if (size == 4) {
        u32 mean = x0 * 16384 + bias, slope = 15137 * x2 - 6270 * x6;
        put_pair(v, stride, 4, 0, mean + slope, 20995 * x1 + 7373 * x3 - 4926 * x5 - 4176 * x7,
                 shift);
        put_pair(v, stride, 4, 1, mean - slope, 8697 * x1 - 17799 * x3 + 11893 * x5 - 1730 * x7,
                 shift);
    } else {
        put_pair(v, stride, 2, 0, x0 * 32768 + bias,
                 29692 * x1 - 10426 * x3 + 6967 * x5 - 5906 * x7, shift);
    }
}

/* To size x size samples, for a size of 8, 4 or 2 that is known at compile time. */
FUNCTION void idct_8_bit(i32 *block, u32 size, GLOBAL u8 *samples, u32 pitch) {
    UNROLL for (u32 column = 0; column < 8; column++) idct_line(block + column, 8, size, 11, 0);
    UNROLL for (u32 row = 0; row < 8; row++) {
        if (row >= size) break;
        i32 *v = block + 8 * row;
        idct_line(v, 1, size, 18, 128);
        uint2 bytes;
        bytes.x = pack_clamped(v[0], v[1], v[2], v[3]);
        bytes.y = pack_clamped(v[4], v[5], v[6], v[7]);
        if (size == 8) *AT(uint2, samples, row * pitch) = bytes;
        if (size == 4) *AT(u32, samples, row * pitch) = bytes.x;
        if (size == 2) *AT(u16, samples, row * pitch) = (u16)bytes.x;
    }
}

/* libjpeg-turbo keeps 14 bits of a 12-bit result before it clamps. */
FUNCTION u32 limit_12_bit(i32 value) {
    i32 sample = ((i32)((u32)value << 18) >> 18) + 2048;
    return sample < 0 ? 0 : lesser((u32)sample, 4095);
}

FUNCTION void idct_12_bit(i32 *block, GLOBAL u8 *samples, u32 pitch) {
    UNROLL for (u32 column = 0; column < 8; column++) idct_line(block + column, 8, 8, 12, 0);
    UNROLL for (u32 row = 0; row < 8; row++) {
        i32 *v = block + 8 * row;
        idct_line(v, 1, 8, 17, 0);
        UNROLL for (u32 i = 0; i < 4; i++) {
            AT(u32, samples, row * pitch)
            [i] = limit_12_bit(v[2 * i]) | limit_12_bit(v[2 * i + 1]) << 16;
        }
    }
}

#endif
