/* Samples of one, two or four bytes as words, where four bytes are a float's bits. */
#ifndef JP_KERNELS_SAMPLES_H
#define JP_KERNELS_SAMPLES_H

#include "portable.h"

enum { UNIT = 16 }; /* bytes of the widest load and store */

union float_bits {
    float value;
    u32 bits;
};

FUNCTION u32 bits_of_float(float value) {
    union float_bits both = {value};
    return both.bits;
}

FUNCTION float float_of_bits(u32 bits) {
    union float_bits both;
    both.bits = bits;
    return both.value;
}

FUNCTION u32 load_sample(GLOBAL const u8 *at, u32 bytes) {
    return bytes == 1 ? *at : bytes == 2 ? *(GLOBAL const u16 *)at : *(GLOBAL const u32 *)at;
}

FUNCTION void store_sample(GLOBAL u8 *at, u32 bytes, u32 value) {
    if (bytes == 1) *at = (u8)value;
    if (bytes == 2) *(GLOBAL u16 *)at = (u16)value;
    if (bytes == 4) *(GLOBAL u32 *)at = value;
}

#endif
