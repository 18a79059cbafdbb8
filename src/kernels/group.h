/* Work that a whole group of GROUP_SIZE threads does together. Every thread must make the call. */
#ifndef JP_KERNELS_GROUP_H
#define JP_KERNELS_GROUP_H

#include "dialect.h"

enum { GROUP_SIZE = 256, SCAN_SIDE = 16 };

struct scan_space {
    u32 values[SCAN_SIDE][SCAN_SIDE + 1]; /* padded, so that a column spreads over the banks */
    u32 row_starts[SCAN_SIDE + 1];
};

/* The sum of `value` over the threads before this one; `total` gets the sum over all. */
FUNCTION u32 group_sum_before(LOCAL struct scan_space *space, u32 value, u32 *total) {
    u32 thread = thread_index(), row = thread / SCAN_SIDE, column = thread % SCAN_SIDE;
    space->values[row][column] = value;
    group_barrier();
    if (thread < SCAN_SIDE) {
        u32 sum = 0;
        UNROLL for (u32 i = 0; i < SCAN_SIDE; i++) {
            u32 next = space->values[thread][i];
            space->values[thread][i] = sum;
            sum += next;
        }
        space->values[thread][SCAN_SIDE] = sum;
    }
    group_barrier();
    if (thread <= SCAN_SIDE) {
        u32 sum = 0;
        UNROLL for (u32 i = 0; i < SCAN_SIDE; i++) {
            sum += i < thread ? space->values[i][SCAN_SIDE] : 0;
        }
        space->row_starts[thread] = sum;
    }
    group_barrier();
    *total = space->row_starts[SCAN_SIDE];
    return space->row_starts[row] + space->values[row][column];
}

struct range {
    u32 begin, end;
};

FUNCTION struct range strip_of_length(u32 begin, u32 end, u32 length) {
    struct range strip;
    strip.begin = lesser(begin + thread_index() * length, end);
    strip.end = lesser(strip.begin + length, end);
    return strip;
}

/* This thread's share of begin..end, such that the shares follow each other in thread order. */
FUNCTION struct range thread_strip(u32 begin, u32 end) {
    return strip_of_length(begin, end, divide_up(end - begin, GROUP_SIZE));
}

/* Replaces each value by the sum of those before it, and returns the sum of all. Each thread
 * touches only its own strip of them. */
FUNCTION u32 sum_in_place(LOCAL struct scan_space *space, GLOBAL u32 *values, u32 count) {
    struct range strip = thread_strip(0, count);
    u32 own = 0, total;
    for (u32 i = strip.begin; i < strip.end; i++) own += values[i];
    u32 sum = group_sum_before(space, own, &total);
    for (u32 i = strip.begin; i < strip.end; i++) {
        u32 value = values[i];
        values[i] = sum;
        sum += value;
    }
    group_barrier();
    return total;
}

/* Both ends are aligned to 16 bytes, and so is the size. The caller adds the barrier. */
FUNCTION void copy_to_local(LOCAL void *to, GLOBAL const void *from, u32 bytes, u32 threads) {
    for (u32 i = thread_index(); i < bytes / 16; i += threads) {
        ((LOCAL uint4 *)to)[i] = ((GLOBAL const uint4 *)from)[i];
    }
}

#endif
