/* Indexes the scans that first send a band of AC coefficients (T.81, G.1.2.2).
 *
 * Such a scan depends on no other, so its chunks have been brought into step like a sequential
 * scan's. But one symbol can end thousands of blocks, so the walks have not counted those.
 * count_band_blocks does, and index_first_bands then writes each block's entry and its mask of
 * non-zero coefficients, which the refinements need. */
#include "band.h"

struct band_chunk {
    GLOBAL const u32 *words;
    u32 bit, end;
    u32 position; /* the next in the zig-zag */
};

FUNCTION struct band_chunk open_chunk(GLOBAL const u8 *memory, GLOBAL const struct scan_job *scan,
                                      u32 i) {
    GLOBAL const struct chunk *chunk = AT(const struct chunk, memory, scan->chunks_at) + i;
    struct range bits = chunk_bit_range(memory, scan, i, chunk->interval);
    u32 zigzag = state_zigzag(chunk->entry);
    struct band_chunk opened = {AT(const u32, memory, scan->stream_at),
                                bits.begin + (chunk->entry & 31u), bits.end,
                                zigzag ? zigzag + scan->band_last - 63 : scan->band_first};
    return opened;
}

/* Takes a symbol, and returns how many blocks it ends. */
FUNCTION u32 take_symbol(struct band_chunk *chunk, LOCAL const struct one_table *table, u32 last,
                         u32 *step) {
    u32 window = stream_window(chunk->words, chunk->bit);
    *step = next_step(table, window, MAX_LOOKUP_BITS, BAND_SYMBOLS);
    chunk->bit += step_bits(*step), chunk->position += step_advance(*step);
    if (step_advance(*step) == END_OF_BLOCK)
        return run_length(window, step_bits(*step), step_value_bits(*step));
    return chunk->position > last;
}

FUNCTION u32 count_blocks(LOCAL const struct one_table *table, GLOBAL const u8 *memory,
                          GLOBAL const struct scan_job *scan, u32 i) {
    struct band_chunk chunk = open_chunk(memory, scan, i);
    u32 first = scan->band_first, last = scan->band_last, blocks = 0, step;
    while (chunk.bit < chunk.end) {
        u32 ended = take_symbol(&chunk, table, last, &step);
        blocks += ended, chunk.position = ended ? first : chunk.position;
    }
    return blocks;
}

/* Nothing else writes to the blocks that a run covers. */
FUNCTION void clear_blocks(GLOBAL u8 *memory, GLOBAL const struct scan_job *scan, u32 group) {
    GLOBAL u32 *entries = AT(u32, memory, scan->blocks_at);
    GLOBAL u64 *masks = AT(u64, memory, scan->masks_at);
    u32 count = scan->block_count, stride = scan->chunk_groups * GROUP_SIZE;
    bool clears_masks = scan->masks_at && scan->band_number == 0;
    for (u32 i = group * GROUP_SIZE + thread_index(); i < count; i += stride) {
        entries[i] = IN_A_RUN;
        if (clears_masks) masks[i] = 0;
    }
}

KERNEL(DECODE_THREADS, 5) count_band_blocks(GLOBAL u8 *workspace, struct decode_part part) {
    SHARED struct one_table table;
    SHARED struct scan_space space;
    await_earlier_kernel();
    GLOBAL u8 *memory = workspace + part.start;
    GLOBAL const struct scan_job *scan = owner_of_chunks(memory, part, group_index());
    if (scan->kind != SCAN_FIRST_BAND) return;
    u32 group = group_index() - scan->first_chunk_group, i = group * GROUP_SIZE + thread_index();
    load_one_table(&table, memory, scan, BAND_TABLE, GROUP_SIZE);
    clear_blocks(memory, scan, group);
    group_barrier();
    bool exists = i < scan->chunk_count;
    u32 total, before = group_sum_before(&space, exists ? count_blocks(&table, memory, scan, i) : 0,
                                         &total);
    if (exists) AT(struct chunk, memory, scan->chunks_at)[i].blocks_before = before;
    add_to_later_groups(memory, scan, group, 0, total);
}

/* Modulo 2^32. */
FUNCTION u32 blocks_before_chunk(GLOBAL const u8 *memory, GLOBAL const struct scan_job *scan,
                                 u32 i) {
    return AT(const struct dc_sums, memory, scan->dc_sums_at)[i / GROUP_SIZE].before_group[0] +
           AT(const struct chunk, memory, scan->chunks_at)[i].blocks_before;
}

/* Other chunks and other bands add to the same block. */
FUNCTION void add_to_mask(GLOBAL u8 *memory, u32 masks_at, u32 block, u64 added) {
    GLOBAL u32 *halves = AT(u32, memory, masks_at) + 2 * block;
    if (masks_at && (u32)added) atomic_or(halves, (u32)added);
    if (masks_at && added >> 32) atomic_or(halves + 1, (u32)(added >> 32));
}

/* `blocks` is what is left of the interval. Returns whether the chunk reaches its end. */
FUNCTION bool index_band_chunk(LOCAL const struct one_table *table, GLOBAL u8 *memory,
                               GLOBAL const struct scan_job *scan, struct band_chunk *chunk,
                               struct range blocks) {
    GLOBAL u32 *entries = AT(u32, memory, scan->blocks_at);
    u32 first = scan->band_first, last = scan->band_last, masks_at = scan->masks_at;
    /* A coefficient beyond 16 bits could become zero, which would make the masks wrong. */
    u32 widest = 15 - scan->shift, block = blocks.begin, step;
    u64 added = 0;
    bool invalid = false;
    while (chunk->bit < chunk->end && block < blocks.end) {
        if (chunk->position == first) entries[block] = 2 * chunk->bit;
        u32 ended = take_symbol(chunk, table, last, &step);
        u32 size = step_advance(step) == END_OF_BLOCK ? 0 : step_value_bits(step);
        invalid |= step == INVALID_STEP || size > widest || (size && chunk->position > last + 1);
        added |= (u64)(size != 0) << ((chunk->position - 1) & 63);
        if (!ended) continue;
        add_to_mask(memory, masks_at, block, added);
        block += ended, chunk->position = first, added = 0;
    }
    add_to_mask(memory, masks_at, block, added);
    if (invalid) report_trouble(memory, scan, TROUBLE_INVALID_CODE);
    return block >= blocks.end;
}

FUNCTION void place_and_index_chunk(LOCAL const struct one_table *table, GLOBAL u8 *memory,
                                    GLOBAL const struct scan_job *scan, u32 i) {
    u32 interval = AT(const struct chunk, memory, scan->chunks_at)[i].interval;
    u32 before = blocks_before_chunk(memory, scan, i) -
                 blocks_before_chunk(memory, scan, first_chunk_of(memory, scan, interval));
    u32 start = interval * scan->interval_blocks, needed = blocks_in_interval(scan, interval);
    /* Stray bytes that read as long runs could otherwise wrap the count round to the start. */
    if (before >> 31) report_trouble(memory, scan, TROUBLE_INVALID_CODE);
    if (before >= needed) return;
    struct band_chunk chunk = open_chunk(memory, scan, i);
    struct range blocks = {start + before, start + needed};
    if (index_band_chunk(table, memory, scan, &chunk, blocks)) {
        check_remainder(memory, scan, interval, chunk.bit);
    } else if (i + 1 == first_chunk_of(memory, scan, interval + 1)) {
        report_trouble(memory, scan, TROUBLE_DATA_ENDS);
    }
}

KERNEL(DECODE_THREADS, 6) index_first_bands(GLOBAL u8 *workspace, struct decode_part part) {
    SHARED struct one_table table;
    await_earlier_kernel();
    GLOBAL u8 *memory = workspace + part.start;
    GLOBAL const struct scan_job *scan = owner_of_chunks(memory, part, group_index());
    bool is_band = scan->kind == SCAN_FIRST_BAND;
    u32 i = (group_index() - scan->first_chunk_group) * GROUP_SIZE + thread_index();
    if (is_band) load_one_table(&table, memory, scan, BAND_TABLE, GROUP_SIZE);
    group_barrier();
    if (is_band && i < scan->chunk_count) place_and_index_chunk(&table, memory, scan, i);
}
