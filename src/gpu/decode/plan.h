/* What the kernels are to do for one image, and the room that it takes. */
#ifndef JP_GPU_DECODE_PLAN_H
#define JP_GPU_DECODE_PLAN_H

#include "device/device.h"
#include "gpu/tuning.h"
#include "jpeg/request.h"
#include "kernels/decode/jobs.h"

enum { MAX_PAINT_JOBS = 3 };

/* What an image needs of its part, or where in the part its share begins. */
struct needs {
    size_t job_bytes;     /* its block jobs, paint jobs and Huffman tables */
    size_t input_bytes;   /* its scans, as the file has them */
    size_t scratch_bytes; /* all that only the device touches */
    size_t scans, tiles, chunk_groups, block_groups, paint_groups;
};

struct scan_plan {
    struct scan_job job; /* offsets count from the image's share of each area */
    const uint8_t *tables[2 * MAX_CODERS];
    uint32_t chunk_groups;
};

struct block_plan {
    unsigned scan;
    const uint8_t *quantizers;
    jp_rect blocks; /* empty for a component that the output does not need */
    uint32_t mcu_columns, across, down, first_block;
    size_t samples_at;
};

struct plan {
    struct request *request;
    struct picture picture;
    struct scan_plan scans[COMPONENT_SLOTS];
    struct block_plan components[COMPONENT_SLOTS];
    struct paint_job paints[MAX_PAINT_JOBS];
    unsigned paint_count;
    const uint8_t *input;
    bool end_unknown; /* the kernels find where the scan ends; the host then reads on */
    size_t canvas_at; /* for an image in host memory, its pixels on the device */
    struct needs needs;

    /* Set when the batch is cut into parts. */
    struct needs at;
    size_t staged_bytes; /* of the input: all of it, or none if it is pinned already */
    size_t staged_at;
    size_t upload_bytes; /* of pinned input from here on that travels in one piece, or 0 */
};

/* Fails with the reason if the kernels cannot take the image. `persistent` lifts the round limit.
 */
jp_status plan_image(struct plan *plan, struct request *request, const struct tuning *tuning,
                     bool persistent);

/* The steps of plan_image. */
jp_status plan_scans(struct plan *plan, const struct tuning *tuning, bool persistent);
void plan_output(struct plan *plan);

/* Claims some of the image's scratch area, and returns where. */
static inline size_t claim_scratch(struct plan *plan, size_t size) {
    size_t at = plan->needs.scratch_bytes;
    plan->needs.scratch_bytes += round_up(size, 128);
    return at;
}

static inline uint32_t block_groups(jp_rect blocks) {
    return divide_up(blocks.width * blocks.height, TRANSFORM_THREADS);
}

static inline uint32_t paint_groups(const struct paint_job *job) {
    return job->groups_across * divide_up(job->bottom - (job->top & ~1U), PAINT_HEIGHT);
}

#endif
