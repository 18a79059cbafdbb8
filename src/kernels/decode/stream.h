/* A scan's unstuffed bits, with their restart intervals and chunks.
 *
 * Chunks are cut at multiples of `chunk_bits` and at the start of each restart interval, so none
 * crosses a restart, and the chunk that holds a bit is bit / chunk_bits + interval. */
#ifndef JP_KERNELS_DECODE_STREAM_H
#define JP_KERNELS_DECODE_STREAM_H

#include "../group.h"
#include "jobs.h"

FUNCTION u32 first_chunk_of(GLOBAL const u8 *memory, GLOBAL const struct scan_job *scan,
                            u32 interval) {
    return AT(const u32, memory, scan->starts_at)[interval] / scan->chunk_bits + interval;
}

FUNCTION struct range chunk_bit_range(GLOBAL const u8 *memory, GLOBAL const struct scan_job *scan,
                                      u32 chunk, u32 interval) {
    GLOBAL const u32 *starts = AT(const u32, memory, scan->starts_at);
    u32 grid_line = (chunk - interval) * scan->chunk_bits;
    struct range bits = {greater(grid_line, starts[interval]),
                         lesser(grid_line + scan->chunk_bits, starts[interval + 1])};
    return bits;
}

FUNCTION u32 blocks_in_interval(GLOBAL const struct scan_job *scan, u32 interval) {
    return lesser(scan->interval_blocks, scan->block_count - interval * scan->interval_blocks);
}

FUNCTION u32 stream_window(GLOBAL const u32 *words, u32 bit) {
    return funnel_left(words[bit / 32], words[bit / 32 + 1], bit);
}

/* Zero for a scan of a kind that is not walked. */
FUNCTION u32 chunks_to_walk(GLOBAL const struct scan_job *scan) {
    return scan->kind <= SCAN_DC ? scan->chunk_count : 0;
}

/* Judges the bits between an interval's last block and its end. */
FUNCTION void check_remainder(GLOBAL u8 *memory, GLOBAL const struct scan_job *scan, u32 interval,
                              u32 bit) {
    /* Webcams pad a scan with zeros, and libjpeg-turbo reads this far ahead without noticing. */
    enum { UNNOTICED_BYTES = 8 };
    GLOBAL struct verdict *verdict = AT(struct verdict, memory, scan->verdict_at);
    u32 end = AT(const u32, memory, scan->starts_at)[interval + 1];
    if (bit > end) {
        atomic_or(&verdict->trouble, TROUBLE_DATA_ENDS);
        return;
    }
    bool junk = (end - bit) / 8 > (interval + 1 == scan->interval_count ? UNNOTICED_BYTES : 0);
    for (u32 at = (bit + 7) & ~7u; at < end && !junk; at += 8) {
        junk = stream_window(AT(const u32, memory, scan->stream_at), at) >> 24;
    }
    if (junk) atomic_or(&verdict->junk, 1);
}

#endif
