/* From calls of the operations on single pixels to the jobs that every back end runs. */
#ifndef JP_SAMPLING_PIXEL_PLAN_H
#define JP_SAMPLING_PIXEL_PLAN_H

#include "jetpeg.h"
#include "kernels/pixels/jobs.h"

struct orient_call {
    const jp_image *from, *to;
    const jp_orientation *orientations;
    size_t count;
};

struct threshold_call {
    const jp_image *from, *to;
    size_t count;
    jp_threshold_options options;
};

/* Everything but the addresses and the units. */
struct threshold_job plan_threshold(const struct threshold_call *call, size_t index,
                                    unsigned plane);

#endif
