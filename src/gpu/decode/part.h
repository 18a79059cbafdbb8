/* A part of a batch: the images that share one lease, one upload and one series of launches.
 *
 * Its stretch of workspace starts with what the host writes, in the same layout as its staging:
 *
 *     verdicts | scan jobs | owners of groups | other jobs | staged input
 *
 * Input from the caller's pinned memory, the tiles' counts and the images' scratch follow. */
#ifndef JP_GPU_DECODE_PART_H
#define JP_GPU_DECODE_PART_H

#include "device/hardware.h"
#include "gpu/decode/plan.h"
#include "gpu/engine.h"

struct part {
    struct plan **plans; /* all with the same method and depth */
    size_t count;
    struct needs total; /* its input_bytes are those in the caller's pinned memory */
    size_t staged_bytes;

    struct decode_part layout;
    size_t jobs_at, staged_at, pinned_at, scratch_at;
    struct room room;

    struct engine *engine;
    struct verdict *verdicts; /* where they come back to */
    struct hardware *hardware;
    unsigned max_scans;
    struct lease *lease;
    struct loop staging;
};

/* The room that an image would take in a part of its own. */
struct room room_alone(const struct plan *plan);

/* Takes as many of the plans as make a part, at least one. */
void fill_part(struct part *part, struct engine *engine, struct plan **plans, size_t count,
               size_t most_input_bytes);

/* Sets up the loop that writes the part's staging. The part must hold its lease. */
void prepare_staging(struct part *part);

/* For a part of the hardware route: decodes its planes on the lane's queue. The part must have
 * been staged, and not uploaded yet. */
jp_status decode_on_hardware(const struct part *part, struct queue *queue);

/* Leases, stages and queues each part. The engine must have room for the largest. */
jp_status submit_parts(struct engine *engine, struct part *parts, size_t count);

static inline struct verdict *staged_verdicts(const struct part *part) {
    return (struct verdict *)lease_staging(&part->engine->workspace, part->lease);
}

/* Where a plan's input lies in the part. */
static inline size_t input_place(const struct part *part, const struct plan *plan) {
    return plan->staged_bytes ? part->staged_at + plan->staged_at
                              : part->pinned_at + plan->at.input_bytes;
}

/* The device image that the kernels paint: the caller's, or a stand-in for one in host memory. */
jp_image canvas_of(const struct part *part, const struct plan *plan);

#endif
