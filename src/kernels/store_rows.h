/* Writes rows from local memory to any address with aligned 16-byte stores, so that a tight or odd
 * pitch costs next to nothing. */
#ifndef JP_KERNELS_STORE_ROWS_H
#define JP_KERNELS_STORE_ROWS_H

#include "dialect.h"

enum { ROW_THREADS = 8 };

/* Copies `size` bytes, from byte `from` of `words` to byte `to` of `target`. ROW_THREADS
 * neighbouring threads make the same call. It may read one word past the bytes. */
FUNCTION void store_row(GLOBAL u8 *target, u64 to, LOCAL const u32 *words, u32 from, u32 size) {
    LOCAL const u8 *bytes = (LOCAL const u8 *)words + from;
    GLOBAL u8 *row = target + to;
    u32 lane = thread_index() % ROW_THREADS;
    u32 head = lesser((0 - (u32)to) & 15, size), tail = head + ((size - head) & ~15u);
    u32 shift = (from + head) * 8;
    for (u32 at = head + lane * 16; at < tail; at += ROW_THREADS * 16) {
        LOCAL const u32 *w = words + (from + at) / 4;
        uint4 out;
        out.x = funnel_right(w[1], w[0], shift), out.y = funnel_right(w[2], w[1], shift);
        out.z = funnel_right(w[3], w[2], shift), out.w = funnel_right(w[4], w[3], shift);
        *AT(uint4, row, at) = out;
    }
    NO_UNROLL for (u32 i = lane; i < head + size - tail; i += ROW_THREADS) {
        u32 at = i < head ? i : i - head + tail;
        row[at] = bytes[at];
    }
}

#endif
