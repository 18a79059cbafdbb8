/* Where a thread keeps its block's coefficients in local memory. */
#ifndef JP_KERNELS_DECODE_COEFFICIENTS_H
#define JP_KERNELS_DECODE_COEFFICIENTS_H

#include "../dialect.h"
#include "jobs.h"

/* A group's blocks lie in local memory in pairs of coefficients: see block.h. */
FUNCTION u32 coefficient_place(u32 natural) {
    return natural / 2 * 2 * TRANSFORM_THREADS + natural % 2;
}

/* A slot tells of one zig-zag position: its place in bytes in the top half, and its quantiser. */
FUNCTION u32 slot_of(u32 natural, u32 quantizer) {
    return coefficient_place(natural) * 2 << 16 | quantizer;
}

FUNCTION LOCAL i16 *coefficient_in(LOCAL i16 *coefficients, u32 slot) {
    return (LOCAL i16 *)((LOCAL u8 *)coefficients + (slot >> 16));
}

#endif
