/* What the kernels that index refinement scans share.
 *
 * How many bits a refinement spends on a block depends on which of its coefficients are already
 * non-zero, its mask. So a walk must know its block as well as its bit, and one that starts wrong
 * does not fall into step by itself. A component's refinements are its levels, and each needs the
 * masks that the one before leaves. A level goes through:
 *
 *     cuts.cl         choose blocks at which to cut the scan, and predict the bit of each
 *     search.cl       try the bits round a prediction, and see which walker survives
 *     refinements.cl  walk the pieces between the cuts; prove or correct each cut
 *
 * The first two repeat for a few rounds, each of which cuts the pieces of the last. They only
 * guess. docs/progressive.md explains the method. */
#ifndef JP_KERNELS_DECODE_REFINEMENT_H
#define JP_KERNELS_DECODE_REFINEMENT_H

#include "cut.h"
#include "refinement_walk.h"

struct level {
    GLOBAL struct block_job *job;
    GLOBAL const struct scan_job *scan; /* null if there is nothing to cut */
    GLOBAL const u64 *masks;
    GLOBAL struct cut *cuts;
    u32 cut_count;    /* a further one stands for the scan's end */
    u32 empty_weight; /* see weight_of */
};

FUNCTION GLOBAL struct block_job *refined_component(GLOBAL u8 *memory, u32 owners_at, u32 index) {
    return AT(struct block_job, memory, AT(const u32, memory, owners_at)[index]);
}

FUNCTION u32 level_count(GLOBAL const struct block_job *job) {
    return job->band_count - job->first_band_count;
}

/* The scans that refine DC follow the last level. */
FUNCTION GLOBAL const struct scan_job *
scan_of_level(GLOBAL const u8 *memory, GLOBAL const struct block_job *job, u32 level) {
    u32 at =
        AT(const struct interleave, memory, job->later_at)[job->first_band_count + level].scan_at;
    return AT(const struct scan_job, memory, at);
}

/* A piece may have to be walked again, so a level writes its masks beside those that it reads. */
FUNCTION GLOBAL u64 *masks_before(GLOBAL u8 *memory, GLOBAL const struct block_job *job,
                                  GLOBAL const struct scan_job *scan, u32 level) {
    return AT(u64, memory, job->masks_at) + level % 2 * scan->block_count;
}

/* Neighbouring groups have different components, so those with nothing to do come last. */
FUNCTION struct level open_level(GLOBAL u8 *memory, struct refine_part part) {
    GLOBAL struct block_job *job =
        refined_component(memory, part.owners_at, group_index() % part.components);
    struct level level = {job, 0, 0, AT(struct cut, memory, job->cuts_at), 0, 0};
    if (job->levels_done != part.level || part.level >= level_count(job)) return level;
    GLOBAL const struct scan_job *scan = scan_of_level(memory, job, part.level);
    if (!scan->chunk_count) return level;
    level.scan = scan, level.masks = masks_before(memory, job, scan, part.level);
    level.cut_count = cuts_for(scan_cost(scan), part.piece_bits);
    level.empty_weight = lesser(1 + scan->input_size * 3 / scan->block_count, 8);
    return level;
}

#endif
