/* The device side of a part: images that share one upload and one series of launches.
 *
 * Its stretch of workspace starts with what the host writes, in the same layout as its staging:
 *
 *     verdicts | scan jobs | owners of groups | other jobs | staged input
 *
 * Input from the caller's pinned memory follows. Scans have been unstuffed before any sample is
 * made, so the planes lie over them. Then come the tiles' counts and the images' scratch. */
#ifndef JP_GPU_DECODE_PART_H
#define JP_GPU_DECODE_PART_H

#include "device/hardware.h"
#include "gpu/decode/plan.h"
#include "gpu/workspace.h"

struct decoding_part {
    const struct workspace *workspace;
    struct plan **plans; /* all of one variant */
    size_t count;
    struct needs total; /* its input_bytes are those in the caller's pinned memory */
    size_t staged_bytes;

    struct decode_part layout;
    u32 refined_owners_at;
    size_t jobs_at, staged_at, pinned_at, planes_at, scratch_at;
    struct room room;
};

/* The most that an image adds to any part. */
struct room room_for_plan(const struct plan *plan);

/* The workspace has room for each plan. */
void lay_out_part(struct decoding_part *part, const struct workspace *workspace,
                  struct plan **plans, size_t count);

/* The loop that writes the jobs and copies the input. The plans have their canvases. */
void describe_staging(const struct decoding_part *part, struct loop *loop);

/* Instead of that, on the hybrid route: writes one plan's jobs, and returns those of its blocks,
 * which say where the coefficients and the quantisers go. */
struct block_job *stage_jobs(const struct decoding_part *part, size_t index);

/* For a part of the hardware route that is staged and not submitted: decodes its planes. */
jp_status decode_on_hardware(const struct decoding_part *part, struct hardware *hardware);

/* Queues the device's work on the lane, up to the component planes. `crowd` is how many parts of
 * its kind share the device. */
jp_status submit_planes(const struct decoding_part *part, const struct tuning *tuning,
                        unsigned crowd);

/* A step of that. */
jp_status submit_refinements(const struct decoding_part *part, const struct tuning *tuning,
                             unsigned crowd);

/* Queues the rest. Once the lane has finished, the staging holds the verdicts. */
jp_status submit_painting(const struct decoding_part *part, struct queue *painter);

static inline struct verdict *staged_verdicts(const struct decoding_part *part) {
    return (struct verdict *)part->workspace->staging;
}

/* Where a plan's input lies in the part. */
static inline size_t input_place(const struct decoding_part *part, const struct plan *plan) {
    return plan->staged_bytes ? part->staged_at + plan->staged_at
                              : part->pinned_at + plan->at.input_bytes;
}

#endif
