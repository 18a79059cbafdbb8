/* Indexes the AC scans of a progressive file: one group per component, one thread per scan.
 *
 * A scan needs the masks that the earlier ones leave, so the scans follow each other down the
 * picture a segment apart, and the group takes about as long as its largest scan. Each runs in a
 * warp of its own, since they would share no instructions. The speed comes from having hundreds of
 * such groups at work. */
#include "skim.h"

/* A scan has a thread for each block of a segment. They prepare it, and the first one reads it. */
enum { SEGMENT_BLOCKS = TRANSFORM_THREADS / BANDS_AT_ONCE };

struct ALIGNED(16) bands_space {
    struct move_table tables[BANDS_AT_ONCE];
    struct block_zeros zeros[TRANSFORM_THREADS];
    u64 masks[BANDS_AT_ONCE][SEGMENT_BLOCKS]; /* a ring of the segments that are under way */
};

struct band_indexer {
    GLOBAL const struct scan_job *scan;
    struct skimmer skimmer;
    u32 interval, interval_end; /* in blocks */
    u32 last_bit;
    bool running;
};

FUNCTION void enter_interval(struct band_indexer *indexer, GLOBAL const u8 *memory) {
    GLOBAL const u32 *starts = AT(const u32, memory, indexer->scan->starts_at) + indexer->interval;
    indexer->skimmer.bit = starts[0], indexer->skimmer.run = 0;
    indexer->last_bit = starts[1];
    indexer->interval_end += blocks_in_interval(indexer->scan, indexer->interval);
}

/* Stops as soon as a block ends past the data, which bounds how far it can read. */
FUNCTION void index_segment(struct band_indexer *indexer, GLOBAL u8 *memory, LOCAL u64 *masks,
                            LOCAL const struct block_zeros *zeros, u32 block, u32 end) {
    GLOBAL const struct scan_job *scan = indexer->scan;
    GLOBAL u32 *entries = AT(u32, memory, scan->blocks_at);
    struct skimmer *skimmer = &indexer->skimmer;
    while (block < end && indexer->running) {
        if (block == indexer->interval_end) enter_interval(indexer, memory);
        u32 stop = lesser(end, indexer->interval_end);
        for (; block < stop && skimmer->bit <= indexer->last_bit; block++) {
            entries[block] = skimmer->bit * 2 + (skimmer->run != 0);
            skim_block(skimmer, zeros++, masks++);
        }
        indexer->running = skimmer->bit <= indexer->last_bit && !skimmer->invalid;
        if (skimmer->invalid) {
            atomic_or(&AT(struct verdict, memory, scan->verdict_at)->trouble, TROUBLE_INVALID_CODE);
        } else if (block == indexer->interval_end || !indexer->running) {
            check_remainder(memory, scan, indexer->interval++, skimmer->bit);
        }
    }
}

FUNCTION GLOBAL const struct scan_job *later_scan(GLOBAL const u8 *memory,
                                                  GLOBAL const struct block_job *job, u32 index) {
    u32 at = AT(const struct block_order, memory, job->later_at)[index].scan_at;
    return AT(const struct scan_job, memory, at);
}

/* Runs the bands from `first` on, as many as go at once. */
FUNCTION void index_some_bands(LOCAL struct bands_space *space, GLOBAL u8 *memory,
                               GLOBAL const struct block_job *job, u32 first) {
    u32 thread = thread_index(), count = lesser(job->band_count - first, BANDS_AT_ONCE);
    u32 own = thread / SEGMENT_BLOCKS, lane = thread % SEGMENT_BLOCKS;
    for (u32 i = 0; i < count; i++) {
        load_move_table(&space->tables[i], memory, later_scan(memory, job, first + i));
    }
    GLOBAL const struct scan_job *scan = later_scan(memory, job, first + lesser(own, count - 1));
    struct band_indexer indexer = {scan, open_skimmer(&space->tables[own], memory, scan),
                                   0,    0,
                                   0,    lane == 0 && scan->chunk_count != 0};
    GLOBAL u64 *kept = AT(u64, memory, job->masks_at);
    bool keeps = own == 0 && first + count < job->band_count;
    u32 blocks = scan->block_count, rounds = divide_up(blocks, SEGMENT_BLOCKS) + count - 1;
    for (u32 round = 0; round < rounds; round++) {
        u32 block = (round - own) * SEGMENT_BLOCKS + lane;
        LOCAL u64 *mask = &space->masks[(round - own) % BANDS_AT_ONCE][lane];
        bool works = own < count && round >= own && block < blocks;
        if (works && own == 0) *mask = first ? kept[block] : 0;
        if (works) list_zeros(&space->zeros[thread], &indexer.skimmer, *mask);
        group_barrier();
        if (works) {
            index_segment(&indexer, memory, mask, &space->zeros[thread], block,
                          lesser(block + SEGMENT_BLOCKS, blocks));
        }
        group_barrier();
        u32 done = round + 1 - count, leaving = done * SEGMENT_BLOCKS + lane;
        if (keeps && round + 1 >= count && leaving < blocks) {
            kept[leaving] = space->masks[done % BANDS_AT_ONCE][lane];
        }
    }
}

/* A scan that refines DC has one bit a block and needs no index, only enough data. */
FUNCTION void check_dc_bits(GLOBAL u8 *memory, GLOBAL const struct scan_job *scan) {
    u32 count = scan->chunk_count ? scan->interval_count : 0;
    for (u32 i = thread_index(); i < count; i += TRANSFORM_THREADS) {
        u32 start = AT(const u32, memory, scan->starts_at)[i];
        check_remainder(memory, scan, i, start + blocks_in_interval(scan, i));
    }
}

KERNEL(TRANSFORM_THREADS, 8) index_bands(GLOBAL u8 *workspace, struct decode_part part) {
    SHARED struct bands_space space;
    GLOBAL u8 *memory = workspace + part.start;
    GLOBAL const struct block_job *job =
        AT(struct block_job, memory, AT(u32, memory, part.band_owners_at)[group_index()]);
    for (u32 i = 0; i < job->dc_bit_count; i++) {
        check_dc_bits(memory, later_scan(memory, job, job->band_count + i));
    }
    for (u32 first = 0; first < job->band_count; first += BANDS_AT_ONCE) {
        index_some_bands(&space, memory, job, first);
    }
}
