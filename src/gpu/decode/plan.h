/* What the kernels are to do for one image, and the room that it takes. */
#ifndef JP_GPU_DECODE_PLAN_H
#define JP_GPU_DECODE_PLAN_H

#include "device/device.h"
#include "gpu/tuning.h"
#include "jpeg/decoding.h"
#include "kernels/decode/cut.h"

enum { MAX_PAINT_JOBS = 3 };

/* How an image's component planes come to be. */
enum method {
    BY_PROGRESSIVE_SCANS,
    BY_SEQUENTIAL_SCANS,
    BY_HARDWARE,
    BY_HOST_COEFFICIENTS,
    METHOD_COUNT
};

/* What an image needs of its part, or where in the part its share begins. */
struct needs {
    size_t job_bytes;     /* its block jobs, paint jobs and Huffman tables */
    size_t input_bytes;   /* its scans as the file has them, or its coefficients */
    size_t plane_bytes;   /* its components' samples, and before them what refinements need */
    size_t scratch_bytes; /* all else that only the device touches */
    size_t scans, tiles, chunk_groups, refined_groups, block_groups, paint_groups;
};

struct scan_plan {
    struct scan_job job; /* offsets count from the image's share of each area */
    const uint8_t *tables[2 * MAX_CODERS];
    unsigned component; /* of a band */
    /* For each of the frame's components; `across` is zero for one that the scan lacks. */
    struct interleave interleaves[COMPONENT_SLOTS];
};

struct block_plan {
    const uint8_t *quantizers; /* as in a DQT segment */
    unsigned first_band_count, band_count, dc_bit_count;
    jp_rect blocks; /* empty for a component that the output does not need */
    struct block_move move;
    size_t samples_at;
    size_t masks_at, sums_at, cuts_at; /* among the planes, which are made later */
    /* The host's coefficients, in whole MCUs. */
    size_t coefficients_at;
    uint32_t stored_columns, stored_rows;
};

struct plan {
    struct array scans; /* of scan_plan: `only_scan`, or from malloc for a file with more */
    struct scan_plan only_scan;
    struct decoding *decoding;
    enum method method;
    bool deep; /* painted by paint_deep_pixels */
    uint32_t blocks_a_thread, tiles_a_group;
    bool small_batch;
    bool few_tiles; /* fit for unstuff_short_scans */
    struct picture picture;
    struct block_plan components[COMPONENT_SLOTS];
    unsigned paint_count;
    const uint8_t *input;
    struct allocation pinned; /* around the input, if it is known to be pinned; else zero */
    bool end_unknown;         /* the kernels find where the scan ends; the host then reads on */
    struct needs needs;

    /* Set when it joins a part. */
    jp_image canvas; /* the device memory to paint */
    struct needs at;
    size_t staged_bytes; /* of the input: all of it, or none if it is pinned already */
    size_t staged_at;
    size_t upload_bytes; /* of pinned input from here on that travels in one piece, or 0 */

    struct paint_job paints[MAX_PAINT_JOBS];
    jp_result host_result; /* what libjpeg-turbo or nvJPEG said */
};

struct plan_rules {
    const struct tuning *tuning;
    bool persistent; /* lifts the round limit */
    bool small_batch;
    size_t bytes_in_decoding; /* of all requests */
};

/* Fails with the reason if the route, which is not the CPU's, cannot take the image. */
jp_status plan_image(struct plan *plan, struct decoding *decoding, jp_route route,
                     struct plan_rules rules);

/* For any plan that plan_image was called on. */
void plan_free(struct plan *plan);

/* Makes room for one more scan. */
jp_status plan_reserve_scan(struct plan *plan);

/* Plans may share a part if this is the same. */
static inline unsigned plan_variant(const struct plan *plan) {
    return 4 * plan->method + 2 * plan->deep + plan->small_batch;
}

/* The steps of plan_image. plan_scan takes the scan that the header read last, up to `end`. */
jp_status plan_script(struct plan *plan, struct plan_rules rules);
jp_status plan_scan(struct plan *plan, size_t end, struct plan_rules rules);
void plan_output(struct plan *plan);
jp_status plan_moves(struct plan *plan); /* instead of that, for a lossless job */
void plan_refinements(struct plan *plan, const struct tuning *tuning);

/* Where the kernels found the data of the only scan to end, or 0 if the host found that itself. */
size_t known_scan_end(const struct plan *plan, const struct verdict *verdict);

/* Once the kernels have run: fails if the image has no pixels, and else gives any warning. */
jp_status check_verdict(const struct plan *plan, const struct verdict *verdict);
const char *warning_of(const struct plan *plan, const struct verdict *verdict);

/* Whether that warning is of so few stray bytes that libjpeg-turbo may not notice them. */
bool is_doubtful(const struct plan *plan, const struct verdict *verdict);

static inline struct scan_plan *scan_plans(const struct plan *plan) {
    return plan->scans.items;
}

/* Claims some of the image's scratch area, and returns where. */
static inline size_t claim_scratch(struct plan *plan, size_t size) {
    size_t at = plan->needs.scratch_bytes;
    plan->needs.scratch_bytes += round_up(size, 128);
    return at;
}

static inline bool is_band(const struct scan_job *job) {
    return job->kind == SCAN_FIRST_BAND || job->kind == SCAN_REFINEMENT;
}

static inline unsigned refinement_count(const struct block_plan *component) {
    return component->band_count - component->first_band_count;
}

static inline jp_rect all_blocks(const struct component_plane *plane) {
    return (jp_rect){0, 0, divide_up(plane->width, plane->block_size),
                     divide_up(plane->height, plane->block_size)};
}

static inline unsigned plane_sample_bytes(const struct plan *plan) {
    return plan->decoding->header.info.precision > 8 ? 2 : 1;
}

static inline bool has_rgb_from_hardware(const struct plan *plan) {
    return plan->method == BY_HARDWARE && plan->picture.conversion == FROM_RGB;
}

/* The engines write every plane, wanted or not. */
static inline unsigned planes_from_hardware(const struct plan *plan) {
    return has_rgb_from_hardware(plan) ? 3 : plan->decoding->header.info.components;
}

static inline uint32_t block_groups(const struct plan *plan, jp_rect blocks) {
    return divide_up(blocks.width * blocks.height, TRANSFORM_THREADS * plan->blocks_a_thread);
}

static inline uint32_t paint_groups(const struct paint_job *job) {
    return job->groups_across *
           divide_up(job->bottom - (job->top & ~1U), PAINT_HEIGHT * job->tiles_a_group);
}

#define DAMAGED(cause) FAIL(JP_ERROR_DAMAGED, cause)

#endif
