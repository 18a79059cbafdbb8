/* Cuts the AC scans of progressive files into end-of-band runs, where libjpeg-turbo cuts them.
 *
 * A block's head is what its own symbols cover, and its tail is the rest of the band. Tails that
 * follow each other share one symbol, which stands in the first of them, before their corrections:
 *
 *     block    | 0                  | 1    | 2    | 3              | 4
 *     stream   | head  RUN(3)  tail | tail | tail | head (no tail) | RUN(..)  tail
 *
 * A run ends before a break, which is a block that has a head or starts a restart interval. It also
 * ends once it has LONGEST_RUN blocks, or FULL_WEIGHT corrections. So let a tail weigh as much as
 * its corrections, and a break, or a missing tail, FULL_WEIGHT. A block's level is all the weight
 * before its tail, and a search of the levels gives the length of a run that would start anywhere.
 *
 * Runs do start at every break, and each of those is followed to the next break by its own thread.
 * A blank or periodic picture has hardly any breaks, though, and its runs depend on all before
 * them. So a scan is divided into spans of about twice the square root of its blocks, and nobody
 * follows runs beyond one. Each block that could be a span's first start notes its leap: how far
 * off the first start beyond the span would then be. Leaping from span to span finds the true ones.
 */
#include "runs.h"
#include "symbols.h"

enum { RUN_SYMBOLS = 15 };

FUNCTION u32 flags_of(GLOBAL const u8 *part, GLOBAL const struct coding_job *scan, u32 block) {
    return AT(const u32, part, scan->offsets_at)[block];
}

/* Modulo 2^32, which the levels within a run are far from spanning. */
FUNCTION u32 level_of(GLOBAL const u8 *part, GLOBAL const struct coding_job *scan, u32 block) {
    return AT(const u32, part, scan->sums_at)[block / TILE_BLOCKS] +
           (AT(const u32, part, scan->offsets_at)[block] >> LEVEL_SHIFT);
}

/* Most runs are short, so the search's step doubles until it overshoots, and only then halves. */
FUNCTION u32 run_from(GLOBAL const u8 *part, GLOBAL const struct coding_job *scan, u32 first) {
    u32 end = lesser(first + LONGEST_RUN, scan->blocks), level = level_of(part, scan, first);
    u32 last = first;
    bool overshot = false;
    for (u32 step = 1; step; step = overshot ? step / 2 : step * 2) {
        if (last + step < end && level_of(part, scan, last + step) - level < FULL_WEIGHT) {
            last += step;
        } else {
            overshot = true;
        }
    }
    return last + 1 - first;
}

/* Follows the runs from `block` through its span. Returns the first start beyond that, or 0 if a
 * break or the scan's end comes first. If they are the true runs, it records and counts them. */
FUNCTION u32 follow_runs(GLOBAL u8 *part, GLOBAL const struct coding_job *scan, u32 block,
                         bool are_true, LOCAL u32 *counts) {
    u32 span = block >> scan->span_shift;
    do {
        u32 length = run_from(part, scan, block);
        if (are_true && flags_of(part, scan, block) & HAS_TAIL) {
            AT(u16, part, scan->runs_at)[block] = (u16)length;
            atomic_add(&counts[size_of_run(length)], 1u);
        }
        block += length;
        if (block == scan->blocks || flags_of(part, scan, block) & IS_BREAK) return 0;
    } while (block >> scan->span_shift == span);
    return block;
}

FUNCTION void begin_run_counts(LOCAL u32 *counts) {
    if (thread_index() < RUN_SYMBOLS) counts[thread_index()] = 0;
    group_barrier();
}

FUNCTION void end_run_counts(LOCAL const u32 *counts, GLOBAL u8 *part,
                             GLOBAL const struct coding_job *scan) {
    u32 size = thread_index(), slot = scan->chroma_places >> scan->first_place & 1;
    group_barrier();
    if (size < RUN_SYMBOLS && counts[size]) {
        atomic_add(AT(u32, part, scan->codes_at) + slot * SLOT_SYMBOLS + 16 * size, counts[size]);
    }
}

/* A group for each scan. */
KERNEL(GROUP_SIZE, 4) sum_weights(GLOBAL u8 *workspace, struct encode_part layout) {
    SHARED struct scan_space space;
    await_earlier_kernel();
    GLOBAL u8 *part = workspace + layout.start;
    GLOBAL const struct coding_job *scan = scan_at(part, layout, group_index());
    GLOBAL struct crossings *crossings = AT(struct crossings, part, scan->crossings_at);
    for (u32 span = thread_index(); span < scan->spans; span += GROUP_SIZE) {
        crossings[span].departure = crossings[span].entry = 0;
    }
    sum_in_place(&space, AT(u32, part, scan->sums_at), has_runs(scan->kind) ? scan->tiles : 0);
}

/* Whether a run from an earlier span could end just before this block, which is no break. */
FUNCTION bool may_be_entry(GLOBAL const u8 *part, GLOBAL const struct coding_job *scan, u32 block) {
    u32 first = block >> scan->span_shift << scan->span_shift;
    return first && level_of(part, scan, block - 1) - level_of(part, scan, first - 1) < FULL_WEIGHT;
}

FUNCTION void cut_from(GLOBAL u8 *part, GLOBAL const struct coding_job *scan, u32 block,
                       LOCAL u32 *counts) {
    bool is_break = flags_of(part, scan, block) & IS_BREAK;
    if (!is_break && !may_be_entry(part, scan, block)) return;
    u32 beyond = follow_runs(part, scan, block, is_break, counts);
    if (!is_break) {
        AT(u16, part, scan->leaps_at)[block] = (u16)(beyond ? beyond - block : 0);
    } else if (beyond) {
        AT(struct crossings, part, scan->crossings_at)
        [block >> scan->span_shift].departure = beyond;
    }
}

/* Cuts the runs that follow a break within their span, and notes the leaps. */
KERNEL(TILE_BLOCKS, 8) cut_runs(GLOBAL u8 *workspace, struct encode_part layout) {
    SHARED u32 counts[RUN_SYMBOLS];
    await_earlier_kernel();
    struct tile tile = this_tile(workspace, layout, true);
    begin_run_counts(counts);
    if (has_runs(tile.kind) && this_block(tile) < tile.scan->blocks) {
        cut_from(tile.part, tile.scan, this_block(tile), counts);
    }
    end_run_counts(counts, tile.part, tile.scan);
}

/* A group for each scan finds the spans' entries, and cuts the runs that follow those. */
KERNEL(GROUP_SIZE, 4) carry_runs(GLOBAL u8 *workspace, struct encode_part layout) {
    SHARED u32 counts[RUN_SYMBOLS];
    await_earlier_kernel();
    GLOBAL u8 *part = workspace + layout.start;
    GLOBAL const struct coding_job *scan = scan_at(part, layout, group_index());
    GLOBAL struct crossings *crossings = AT(struct crossings, part, scan->crossings_at);
    for (u32 span = thread_index(); span < scan->spans; span += GROUP_SIZE) {
        for (u32 block = crossings[span].departure; block;) {
            u32 leap = AT(const u16, part, scan->leaps_at)[block];
            crossings[block >> scan->span_shift].entry = block;
            block = leap ? block + leap : 0;
        }
    }
    begin_run_counts(counts);
    for (u32 span = thread_index(); span < scan->spans; span += GROUP_SIZE) {
        if (crossings[span].entry) follow_runs(part, scan, crossings[span].entry, true, counts);
    }
    end_run_counts(counts, part, scan);
}
