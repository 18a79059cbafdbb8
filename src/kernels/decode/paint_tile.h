/* How a painting group finds its job and its first tile. */
#ifndef JP_KERNELS_DECODE_PAINT_TILE_H
#define JP_KERNELS_DECODE_PAINT_TILE_H

#include "../dialect.h"
#include "jobs.h"

struct paint_tile {
    GLOBAL const struct paint_job *job;
    u32 x, y;   /* on a patch's corner */
    bool sound; /* if not, the planes hold leftovers of other images */
};

/* A job's first thread also copies the verdict to the host, if asked, which spares a download. That
 * store goes through `target`, so only back ends whose buffers are null, with whole addresses as
 * offsets, can ask. */
FUNCTION struct paint_tile find_paint_tile(GLOBAL const u8 *memory, GLOBAL u8 *target,
                                           struct decode_part part) {
    u32 group = part.first_paint_group + group_index();
    GLOBAL const struct paint_job *job =
        AT(const struct paint_job, memory, AT(const u32, memory, part.paint_owners_at)[group]);
    GLOBAL const struct verdict *verdict = AT(const struct verdict, memory, job->verdict_at);
    u32 index = group - job->first_group, row = index / job->groups_across;
    if (part.verdict_copies && index == 0 && thread_index() == 0) {
        *AT(uint4, target, part.verdict_copies + job->verdict_at) = *(GLOBAL const uint4 *)verdict;
    }
    struct paint_tile tile = {job,
                              (job->left & ~7u) + (index - row * job->groups_across) * PAINT_WIDTH,
                              (job->top & ~1u) + row * job->tiles_a_group * PAINT_HEIGHT,
                              !(verdict->trouble | verdict->overflow)};
    return tile;
}

#endif
