/* The passes that a view's steps come to, and each one's numbers. */
#ifndef JP_OPERATIONS_PASS_PLAN_H
#define JP_OPERATIONS_PASS_PLAN_H

#include "base/sizes.h"
#include "kernels/steps/job.h"

/* A pass or a measuring, ready for any back end once the job has its addresses. */
struct pass {
    struct pass_job job;
    void *source, *target; /* the buffers of those addresses */
    const uint32_t *data;
    size_t data_words;
    const uint32_t *values, *noise; /* tables of samples, or null */
    unsigned wave;                  /* it follows the passes of earlier waves */
};

/* How many of the passes have the first one's wave. */
static inline size_t passes_in_wave(const struct pass *passes, size_t count) {
    size_t length = 1;
    while (length < count && passes[length].wave == passes->wave) length++;
    return length;
}

/* The data of passes. The last one's starts at `first`. */
struct words {
    struct array array;
    size_t first, count;
};

/* Returns room for so many further words in `*added`, which lasts until the next call. */
jp_status add_words(struct words *words, size_t count, uint32_t **added);

/* What each pixel of a result takes along one axis: the source's `first + i * step`. */
struct picking {
    int64_t first, step;
    uint32_t count;
};

/* Gives a job that copies, or that picks already, those of its pixels. */
jp_status plan_picking(struct pass_job *job, struct words *words, struct picking x,
                       struct picking y, jp_border border);

/* These take a job that copies. */
jp_status plan_affine(struct pass_job *job, struct words *words, const jp_step *step,
                      jp_filter filter);
jp_status plan_gaussian(struct pass_job *job, struct words *words, double deviation, uint32_t taps,
                        bool across);
jp_status plan_box(struct pass_job *job, struct words *words, double deviation, bool across);

enum { BOXES_IN_A_BLUR = 3 }; /* along each axis */

/* For a step that changes each pixel by itself. */
struct tone tone_of(const jp_step *step);

/* Takes the size and the kind of pixels from `to`. */
struct layout layout_of(const jp_image *to, jp_patches patches, bool swaps_red_and_blue);

/* A job that writes zeros to `to`. */
struct pass_job blank_job(const jp_image *to, jp_patches patches);

#endif
