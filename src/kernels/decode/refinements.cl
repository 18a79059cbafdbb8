/* Indexes refinement scans: walks them with masks alone, to record where each block starts and to
 * find any damage.
 *
 * A crew does that for one stretch of a scan, a segment at a time. Each of its threads lists one
 * block's zeros, and then the first reads the segment. walk_pieces has a crew for each piece of a
 * level, which starts from a guess; so it reports nothing until prove_pieces has seen its
 * predecessor arrive in the same state. walk_levels takes the levels that were not cut. */
#include "refinement.h"

struct crew_space {
    struct move_table table;
    struct block_zeros zeros[SEGMENT_BLOCKS];
};

struct band_indexer {
    GLOBAL const struct scan_job *scan;
    struct refinement_walker walker;
    u32 interval, interval_end; /* in blocks */
    u32 last_bit;
    struct findings findings;
    bool running;
};

FUNCTION void enter_interval(struct band_indexer *indexer, GLOBAL const u8 *memory, u32 interval) {
    GLOBAL const struct scan_job *scan = indexer->scan;
    GLOBAL const u32 *starts = AT(const u32, memory, scan->starts_at) + interval;
    indexer->walker.bit = starts[0], indexer->walker.run = 0;
    indexer->interval = interval, indexer->last_bit = starts[1];
    indexer->interval_end = interval * scan->interval_blocks + blocks_in_interval(scan, interval);
}

FUNCTION struct band_indexer open_indexer(LOCAL const struct move_table *table,
                                          GLOBAL const u8 *memory,
                                          GLOBAL const struct scan_job *scan, u32 block) {
    struct band_indexer indexer = {scan, open_refinement(table, memory, scan), 0, 0, 0, {0, 0},
                                   false};
    indexer.running = thread_index() % SEGMENT_BLOCKS == 0 && scan->chunk_count;
    if (indexer.running) enter_interval(&indexer, memory, block / scan->interval_blocks);
    return indexer;
}

/* Stops as soon as a block ends past the data, which bounds how far it can read. */
FUNCTION void index_segment(struct band_indexer *indexer, GLOBAL u8 *memory, LOCAL u64 *masks,
                            LOCAL const struct block_zeros *zeros, u32 block, u32 end) {
    GLOBAL u32 *entries = AT(u32, memory, indexer->scan->blocks_at);
    struct refinement_walker *walker = &indexer->walker;
    while (block < end && indexer->running) {
        if (block == indexer->interval_end) enter_interval(indexer, memory, indexer->interval + 1);
        u32 stop = lesser(end, indexer->interval_end);
        for (; block < stop && walker->bit <= indexer->last_bit; block++) {
            entries[block] = walker->bit * 2 + (walker->run ? IN_A_RUN : 0);
            *masks++ |= walk_refined_block(walker, zeros++);
        }
        if (walker->invalid) {
            indexer->findings.trouble = TROUBLE_INVALID_CODE;
        } else if (block == indexer->interval_end || walker->bit > indexer->last_bit) {
            add_findings(&indexer->findings,
                         judge_remainder(memory, indexer->scan, indexer->interval, walker->bit));
        }
        indexer->running = !indexer->findings.trouble;
    }
}

/* ---- A level in pieces ---- */

struct ALIGNED(16) piece_space {
    struct crew_space crew;
    u64 masks[SEGMENT_BLOCKS];
};

/* The first thread has the entry, and records the outcome. */
FUNCTION void index_piece(LOCAL struct piece_space *space, GLOBAL u8 *memory,
                          const struct level *level, u32 number, GLOBAL struct cut *cut,
                          struct place entry) {
    GLOBAL const struct scan_job *scan = level->scan;
    GLOBAL const struct cut *next = level->cuts + cut->next;
    GLOBAL u64 *after = masks_before(memory, level->job, scan, number + 1);
    bool has_successor = number + 1 < level_count(level->job);
    u32 lane = thread_index(), end = next->block;
    struct band_indexer indexer = open_indexer(&space->crew.table, memory, scan, cut->block);
    indexer.walker.bit = entry.bit, indexer.walker.run = entry.run;
    for (u32 first = cut->block; first < end; first += SEGMENT_BLOCKS) {
        bool works = first + lane < end;
        space->masks[lane] = works ? level->masks[first + lane] : 0;
        if (works) list_zeros(&space->crew.zeros[lane], &indexer.walker, space->masks[lane]);
        group_barrier();
        index_segment(&indexer, memory, space->masks, space->crew.zeros, first,
                      lesser(first + SEGMENT_BLOCKS, end));
        group_barrier();
        if (works && has_successor) after[first + lane] = space->masks[lane];
    }
    if (lane != 0) return;
    cut->exit.bit = indexer.walker.bit, cut->exit.run = indexer.walker.run;
    bool agrees = cut->exit.bit == next->entry.bit && cut->exit.run == next->entry.run;
    if (!agrees && end != indexer.interval_end) indexer.findings.notes |= NOTE_CUT_WRONG;
    cut->findings = indexer.findings;
}

KERNEL(SEGMENT_BLOCKS, 16) walk_pieces(GLOBAL u8 *workspace, struct refine_part part) {
    SHARED struct piece_space space;
    await_earlier_kernel();
    GLOBAL u8 *memory = workspace + part.start;
    struct level level = open_level(memory, part);
    u32 i = group_index() / part.components;
    if (i >= level.cut_count || !level.job->is_in_pieces || level.cuts[i].entry.bit == NO_ENTRY)
        return;
    load_move_table(&space.crew.table, memory, level.scan, SEGMENT_BLOCKS);
    index_piece(&space, memory, &level, part.level, level.cuts + i, level.cuts[i].entry);
}

/* Goes through pieces that are known to start right, adding up their findings. Returns the first
 * that ends elsewhere than the next began, or `count`. */
FUNCTION u32 next_wrong_cut(LOCAL const struct findings *of_pieces, u32 i, u32 count,
                            struct findings *all) {
    for (; i < count && !all->trouble; i++) {
        add_findings(all, of_pieces[i]);
        if (of_pieces[i].notes & NOTE_CUT_WRONG && !all->trouble) return i;
    }
    return count;
}

/* The first piece starts right, and so does each whose predecessor arrives there. The others are
 * walked again, from where it does arrive. */
KERNEL(SEGMENT_BLOCKS, 16) prove_pieces(GLOBAL u8 *workspace, struct refine_part part) {
    SHARED struct piece_space space;
    SHARED struct findings of_pieces[MAX_CUTS];
    await_earlier_kernel();
    GLOBAL u8 *memory = workspace + part.start;
    struct level level = open_level(memory, part);
    if (!level.scan || !level.job->is_in_pieces) return;
    u32 lane = thread_index(), count = level.cut_count;
    for (u32 i = lane; i < count; i += SEGMENT_BLOCKS) of_pieces[i] = level.cuts[i].findings;
    load_move_table(&space.crew.table, memory, level.scan, SEGMENT_BLOCKS);
    group_barrier();
    struct findings all = {0, 0};
    for (u32 i = next_wrong_cut(of_pieces, 0, count, &all); i < count;) {
        u32 next = level.cuts[i].next;
        index_piece(&space, memory, &level, part.level, level.cuts + next, level.cuts[i].exit);
        group_barrier();
        if (lane == 0) of_pieces[next] = level.cuts[next].findings;
        group_barrier();
        i = next_wrong_cut(of_pieces, next, count, &all);
    }
    if (lane != 0) return;
    report(memory, level.scan, all);
    level.job->levels_done = part.level + 1;
}

/* ---- Whole levels ---- */

struct ALIGNED(16) levels_space {
    struct crew_space crews[LEVELS_AT_ONCE];
    u64 masks[LEVELS_AT_ONCE][SEGMENT_BLOCKS]; /* a ring of the segments that are under way */
};

/* The levels from `first` on follow each other down the picture a segment apart, so together they
 * take about as long as the largest. */
FUNCTION void walk_some_levels(LOCAL struct levels_space *space, GLOBAL u8 *memory,
                               GLOBAL const struct block_job *job, u32 first) {
    u32 count = lesser(level_count(job) - first, LEVELS_AT_ONCE);
    u32 own = thread_index() / SEGMENT_BLOCKS, lane = thread_index() % SEGMENT_BLOCKS;
    for (u32 i = 0; i < count; i++) {
        load_move_table(&space->crews[i].table, memory, scan_of_level(memory, job, first + i),
                        LEVEL_THREADS);
    }
    GLOBAL const struct scan_job *scan = scan_of_level(memory, job, first + lesser(own, count - 1));
    LOCAL struct crew_space *crew = &space->crews[own];
    struct band_indexer indexer = open_indexer(&crew->table, memory, scan, 0);
    GLOBAL u64 *kept = masks_before(memory, job, scan, job->levels_done);
    bool keeps = own == 0 && first + count < level_count(job);
    u32 blocks = scan->block_count, rounds = divide_up(blocks, SEGMENT_BLOCKS) + count - 1;
    for (u32 round = 0; round < rounds; round++) {
        u32 block = (round - own) * SEGMENT_BLOCKS + lane;
        LOCAL u64 *mask = &space->masks[(round - own) % LEVELS_AT_ONCE][lane];
        bool works = own < count && round >= own && block < blocks;
        if (works && own == 0) *mask = kept[block];
        if (works) list_zeros(&crew->zeros[lane], &indexer.walker, *mask);
        group_barrier();
        if (works) {
            index_segment(&indexer, memory, mask, crew->zeros, block,
                          lesser(block + SEGMENT_BLOCKS, blocks));
        }
        group_barrier();
        u32 done = round + 1 - count, leaving = done * SEGMENT_BLOCKS + lane;
        if (keeps && round + 1 >= count && leaving < blocks) {
            kept[leaving] = space->masks[done % LEVELS_AT_ONCE][lane];
        }
    }
    report(memory, scan, indexer.findings);
}

/* A scan that refines DC has one bit a block and needs no index, only enough data. */
FUNCTION void check_dc_bits(GLOBAL u8 *memory, GLOBAL const struct scan_job *scan) {
    u32 count = scan->chunk_count ? scan->interval_count : 0;
    for (u32 i = thread_index(); i < count; i += LEVEL_THREADS) {
        u32 start = AT(const u32, memory, scan->starts_at)[i];
        check_remainder(memory, scan, i, start + blocks_in_interval(scan, i));
    }
}

KERNEL(LEVEL_THREADS, 8) walk_levels(GLOBAL u8 *workspace, struct refine_part part) {
    SHARED struct levels_space space;
    await_earlier_kernel();
    GLOBAL u8 *memory = workspace + part.start;
    GLOBAL const struct block_job *job = refined_component(memory, part.owners_at, group_index());
    for (u32 i = 0; i < job->dc_bit_count; i++) {
        check_dc_bits(memory, scan_of_level(memory, job, level_count(job) + i));
    }
    for (u32 first = job->levels_done; first < level_count(job); first += LEVELS_AT_ONCE) {
        walk_some_levels(&space, memory, job, first);
    }
}
