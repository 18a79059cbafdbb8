/* What the host and the kernels that index refinement scans agree on. See refinement.h. */
#ifndef JP_KERNELS_DECODE_CUT_H
#define JP_KERNELS_DECODE_CUT_H

#include "jobs.h"

enum {
    SEGMENT_BLOCKS = 32, /* and threads in a crew: see refinements.cl */
    LEVELS_AT_ONCE = 4,
    LEVEL_THREADS = LEVELS_AT_ONCE * SEGMENT_BLOCKS,
    SEARCH_THREADS = 128,
    SEARCH_WALKERS = 1024,
    MAX_CUTS = DECODE_THREADS - 1,
    SUMMED_BLOCKS = 8 /* from one stored block_sums to the next */
};

/* The kernels' parameter. */
struct refine_part {
    u64 start;
    u32 owners_at, components; /* the offsets of their block jobs */
    u32 level;
    u32 fan, least_gap; /* of the round to come; narrower gaps, in cuts, are left as they are */
    u32 search_groups;  /* for each component */
    /* See gpu/tuning.h. */
    u32 piece_bits, stride, window_bits, window_percent, lead_in_bits;
};

/* Over the blocks before one: their non-zero coefficients within the band, and their weights. */
struct __attribute__((aligned(8))) block_sums {
    u32 known, weight;
};

/* A walk's state between two blocks. */
struct place {
    u32 bit;
    u32 run; /* blocks still to come that have no new coefficient */
};

/* Searches in which no walker arrived, and those in which several did. */
struct failures {
    u16 misses, ties;
};

#define NO_ENTRY 0xffffffffu

struct __attribute__((aligned(16))) cut {
    struct block_sums sums;
    u32 block;
    struct failures failures;

    struct place entry; /* a guess; NO_ENTRY until there is one */
    u32 next;           /* the cut at which its piece ends */
    struct findings findings;
    struct place exit;

    /* Its search in the coming round, if the window has any bits. */
    u32 first_search; /* the scan's windows are shared out in SEARCH_WALKERS at a time */
    u32 lead_in;      /* the block on which the walkers start */
    u32 window, window_bits;
    /* Of the walkers that arrive: the least bit and run, and the least inverted bit, which gives
     * the greatest. They agree if the two bits are the same. */
    struct place least;
    u32 least_inverse;
};

/* About in proportion to the time of a walk, in bits. */
FUNCTION u32 walk_cost(u32 bits, u32 blocks) {
    return bits + 4 * blocks;
}

FUNCTION u32 scan_cost(GLOBAL const struct scan_job *scan) {
    return walk_cost(scan->input_size * 8, scan->block_count);
}

/* Counting the one at the scan's start. */
FUNCTION u32 cuts_for(u32 cost, u32 piece_bits) {
    return lesser(cost / piece_bits + 1, MAX_CUTS);
}

#endif
