/* Counts the symbols of the scans that get their own tables, but for the end-of-band runs, whose
 * lengths are not known yet. */
#include "runs.h"
#include "symbols.h"

/* What runs.cl needs to know of a block. */
struct weights {
    u32 flags, of_break, of_tail;
};

FUNCTION struct weights count_head(struct coder *coder, struct tile tile, u32 block) {
    GLOBAL const struct coding_job *scan = tile.scan;
    struct progress tail = put_head(coder, COUNT_SYMBOLS, tile, block);
    bool is_break = tail.next > scan->band_first || block % scan->interval_blocks == 0;
    bool has_tail = tail.next <= scan->band_last;
    struct weights weights = {(is_break ? IS_BREAK : 0u) | (has_tail ? HAS_TAIL : 0u),
                              is_break ? FULL_WEIGHT : 0u,
                              has_tail ? sum_of_bytes(tail.waiting) : FULL_WEIGHT};
    return weights;
}

FUNCTION struct weights count_tile(LOCAL u32 *counts, struct tile tile) {
    u32 block = this_block(tile);
    for (u32 i = thread_index(); i < 2 * SLOT_SYMBOLS; i += TILE_BLOCKS) counts[i] = 0;
    group_barrier();
    struct coder coder = {counts, 0, 0, 0, 0};
    struct weights weights = {0, 0, 0};
    if (tile.scan->own_tables && block < tile.scan->blocks) {
        if (has_runs(tile.kind)) {
            weights = count_head(&coder, tile, block);
        } else {
            put_block(&coder, COUNT_SYMBOLS, tile, block);
        }
    }
    group_barrier();
    for (u32 i = thread_index(); i < 2 * SLOT_SYMBOLS; i += TILE_BLOCKS) {
        if (counts[i]) atomic_add(AT(u32, tile.part, tile.scan->codes_at) + i, counts[i]);
    }
    return weights;
}

KERNEL(TILE_BLOCKS, 6) count_symbols(GLOBAL u8 *workspace, struct encode_part layout) {
    SHARED u32 counts[2 * SLOT_SYMBOLS];
    await_earlier_kernel();
    count_tile(counts, this_tile(workspace, layout, false));
}

KERNEL(TILE_BLOCKS, 6) count_any_symbols(GLOBAL u8 *workspace, struct encode_part layout) {
    SHARED u32 counts[2 * SLOT_SYMBOLS];
    SHARED struct scan_space space;
    await_earlier_kernel();
    struct tile tile = this_tile(workspace, layout, true);
    struct weights weights = count_tile(counts, tile);
    u32 block = this_block(tile), total;
    u32 level =
        group_sum_before(&space, weights.of_break + weights.of_tail, &total) + weights.of_break;
    if (!has_runs(tile.kind) || block >= tile.scan->blocks) return;
    AT(u32, tile.part, tile.scan->offsets_at)[block] = level << LEVEL_SHIFT | weights.flags;
    AT(u16, tile.part, tile.scan->runs_at)[block] = 0;
    if (!thread_index()) AT(u32, tile.part, tile.scan->sums_at)[tile.index] = total;
}
