/* libjpeg-turbo's accurate integer inverse DCT. Its butterfly never rounds between its two passes'
 * ends, so it equals an integer matrix, applied here as an even and an odd half. */
#ifndef JP_KERNELS_DECODE_IDCT_H
#define JP_KERNELS_DECODE_IDCT_H

#include "../dialect.h"

/* Within these bounds no 16-bit sum in libjpeg-turbo's SIMD code wraps: its largest is at most
 * 4 |DC| + 16 sqrt(AC energy). Real pictures stay near 1,024 on both counts. */
enum { MAX_DC = 2048, MAX_AC_ENERGY = 1500 * 1500 };

/* In place, on eight values `stride` apart. */
FUNCTION void idct_line(i32 *v, u32 stride, i32 bias, u32 shift) {
    i32 x1 = v[stride], x2 = v[2 * stride], x3 = v[3 * stride];
    i32 x5 = v[5 * stride], x6 = v[6 * stride], x7 = v[7 * stride];
    i32 sum = (v[0] + v[4 * stride]) * 8192 + bias, gap = (v[0] - v[4 * stride]) * 8192 + bias;
    i32 outer = 10703 * x2 + 4433 * x6, inner = 4433 * x2 - 10704 * x6;
    i32 even[4] = {sum + outer, gap + inner, gap - inner, sum - outer};
    i32 odd[4] = {11363 * x1 + 9633 * x3 + 6437 * x5 + 2260 * x7,
                  9633 * x1 - 2259 * x3 - 11362 * x5 - 6436 * x7,
                  6437 * x1 - 11362 * x3 + 2261 * x5 + 9633 * x7,
                  2260 * x1 - 6436 * x3 + 9633 * x5 - 11363 * x7};
    UNROLL for (u32 i = 0; i < 4; i++) {
        v[i * stride] = (even[i] + odd[i]) >> shift;
        v[(7 - i) * stride] = (even[i] - odd[i]) >> shift;
    }
}

/* From dequantised coefficients in natural order to 8x8 samples, aligned to 8 bytes. */
FUNCTION void idct_block(i32 *block, GLOBAL u8 *samples, u32 pitch) {
    UNROLL for (u32 column = 0; column < 8; column++) idct_line(block + column, 8, 1 << 10, 11);
    UNROLL for (u32 row = 0; row < 8; row++) {
        i32 *v = block + 8 * row;
        idct_line(v, 1, (1 << 17) + (128 << 18), 18);
        uint2 bytes;
        bytes.x = pack_clamped(v[0], v[1], v[2], v[3]);
        bytes.y = pack_clamped(v[4], v[5], v[6], v[7]);
        *AT(uint2, samples, row * pitch) = bytes;
    }
}

#endif
