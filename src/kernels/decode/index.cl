/* Walks each chunk once more, now from its true state, to record where every block starts and what
 * its DC is. Damage shows here. */
#include "walk.h"

FUNCTION void index_chunk(LOCAL struct walk_space *space, LOCAL dc_sum *dc, GLOBAL u8 *memory,
                          GLOBAL const struct scan_job *scan, u32 i) {
    GLOBAL const struct chunk *chunks = AT(struct chunk, memory, scan->chunks_at);
    struct chunk chunk = chunks[i];
    u32 opening = first_chunk_of(memory, scan, chunk.interval);
    u32 before = chunk.blocks_before - chunks[opening].blocks_before;
    u32 needed = blocks_in_interval(scan, chunk.interval);
    if (before >= needed) return;

    bool is_under_way = state_zigzag(chunk.entry) != 0;
    struct index index = {AT(struct block_start, memory, scan->blocks_at) +
                              chunk.interval * scan->interval_blocks + before + is_under_way,
                          dc, needed - before, false};
    /* Components that share tables hide the phase from a walk; the block count reveals it. */
    u32 entry = (chunk.entry & 0x7ff) | before % scan->mcu_blocks << 11;
    struct range bits = chunk_bit_range(memory, scan, i, chunk.interval);
    struct walk walk = walk_bits(space, memory, scan, bits, entry, &index);
    if (index.invalid) report_trouble(memory, scan, TROUBLE_INVALID_CODE);
    if (walk.blocks == index.wanted) {
        check_remainder(memory, scan, chunk.interval, walk.bit);
    } else if (i + 1 == first_chunk_of(memory, scan, chunk.interval + 1)) {
        report_trouble(memory, scan, TROUBLE_DATA_ENDS);
    }
}

FUNCTION void sum_dc(LOCAL struct scan_space *space, LOCAL const dc_sum *dc, GLOBAL u8 *memory,
                     GLOBAL const struct scan_job *scan, u32 group) {
    GLOBAL struct dc_sums *sums = AT(struct dc_sums, memory, scan->dc_sums_at);
    u32 components = scan->component_count;
    for (u32 c = 0; c < components; c++) {
        u32 total, before = group_sum_before(space, dc[c * GROUP_SIZE], &total);
        sums[group].before_chunk[thread_index()][c] = (u16)before;
        add_to_later_groups(memory, scan, group, c, total);
    }
}

struct index_space {
    dc_sum dc[4][GROUP_SIZE];
};

/* The tables must be on their way, with a phase for every block of an MCU. */
FUNCTION void index_group(LOCAL struct walk_space *walk_space, LOCAL struct index_space *space,
                          GLOBAL u8 *memory, GLOBAL const struct scan_job *scan, u32 group) {
    u32 thread = thread_index(), i = group * GROUP_SIZE + thread;
    UNROLL for (u32 c = 0; c < 4; c++) space->dc[c][thread] = 0;
    group_barrier();
    if (i < scan->chunk_count) index_chunk(walk_space, &space->dc[0][thread], memory, scan, i);
    /* The sums reuse the columns. With a space of their own, four groups would need a larger share
     * of an H100's cache as local memory than guess_chunks does. */
    group_barrier();
    sum_dc((LOCAL struct scan_space *)walk_space->columns, &space->dc[0][thread], memory, scan,
           group);
}

KERNEL(DECODE_THREADS, 4) index_blocks(GLOBAL u8 *workspace, struct decode_part part) {
    SHARED struct walk_space walk_space;
    SHARED struct index_space space;
    await_earlier_kernel();
    GLOBAL u8 *memory = workspace + part.start;
    GLOBAL const struct scan_job *scan = owner_of_chunks(memory, part, group_index());
    if (scan->kind == SCAN_FIRST_BAND) return;
    load_walk_tables(&walk_space.tables, memory, scan, scan->mcu_blocks);
    index_group(&walk_space, &space, memory, scan, group_index() - scan->first_chunk_group);
}

union link_or_index_space {
    struct repair_space link;
    struct index_space index;
};

/* Stands for link_chunks and index_blocks in a part whose scans have one group of chunks each. */
KERNEL(DECODE_THREADS, 4) link_and_index(GLOBAL u8 *workspace, struct decode_part part) {
    SHARED struct walk_space walk_space;
    SHARED union link_or_index_space space;
    await_earlier_kernel();
    GLOBAL u8 *memory = workspace + part.start;
    GLOBAL struct scan_job *scan = AT(struct scan_job, memory, part.scans_at) + group_index();
    link_scan(&walk_space, &space.link, memory, scan);
    load_phases(&walk_space.tables, scan, scan->mcu_blocks);
    index_group(&walk_space, &space.index, memory, scan, 0);
}
