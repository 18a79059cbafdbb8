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
    return scan->kind <= SCAN_FIRST_BAND ? scan->chunk_count : 0;
}

FUNCTION GLOBAL const struct scan_job *owner_of_chunks(GLOBAL const u8 *memory,
                                                       struct decode_part part, u32 group) {
    return AT(const struct scan_job, memory, AT(const u32, memory, part.chunk_owners_at)[group]);
}

/* A group cannot wait for the sums of those before it, so each adds its own to all the later ones,
 * which link_chunks has cleared. */
FUNCTION void add_to_later_groups(GLOBAL u8 *memory, GLOBAL const struct scan_job *scan, u32 group,
                                  u32 component, u32 sum) {
    GLOBAL struct dc_sums *sums = AT(struct dc_sums, memory, scan->dc_sums_at);
    u32 groups = divide_up(scan->chunk_count, GROUP_SIZE);
    for (u32 later = group + 1 + thread_index(); later < groups; later += GROUP_SIZE) {
        atomic_add(&sums[later].before_group[component], sum);
    }
}

FUNCTION void add_findings(struct findings *to, struct findings more) {
    to->trouble |= more.trouble, to->notes |= more.notes;
}

FUNCTION void report_trouble(GLOBAL u8 *memory, GLOBAL const struct scan_job *scan, u32 trouble) {
    atomic_or(&AT(struct verdict, memory, scan->verdict_at)->trouble, trouble);
}

FUNCTION void report(GLOBAL u8 *memory, GLOBAL const struct scan_job *scan,
                     struct findings findings) {
    GLOBAL struct verdict *verdict = AT(struct verdict, memory, scan->verdict_at);
    if (findings.trouble) report_trouble(memory, scan, findings.trouble);
    if (findings.notes) atomic_or(&verdict->notes, (u32)findings.notes);
}

/* Judges the bits between an interval's last block and its end. */
FUNCTION struct findings judge_remainder(GLOBAL const u8 *memory,
                                         GLOBAL const struct scan_job *scan, u32 interval,
                                         u32 bit) {
    /* Webcams pad a scan with zeros, and libjpeg-turbo reads this far ahead without noticing. */
    enum { UNNOTICED_BYTES = 8 };
    u32 end = AT(const u32, memory, scan->starts_at)[interval + 1];
    struct findings findings = {0, 0};
    if (bit > end) {
        findings.trouble = TROUBLE_DATA_ENDS;
    } else if ((end - bit) / 8 > UNNOTICED_BYTES) {
        findings.notes = NOTE_STRAY_BYTES;
    } else {
        for (u32 at = (bit + 7) & ~7u; at < end; at += 8) {
            bool is_stray = interval + 1 < scan->interval_count ||
                            stream_window(AT(const u32, memory, scan->stream_at), at) >> 24;
            if (is_stray) findings.notes = NOTE_FEW_STRAY_BYTES;
        }
    }
    return findings;
}

FUNCTION void check_remainder(GLOBAL u8 *memory, GLOBAL const struct scan_job *scan, u32 interval,
                              u32 bit) {
    report(memory, scan, judge_remainder(memory, scan, interval, bit));
}

#endif
