/* From a call of jp_threshold to the jobs that every back end runs. */
#ifndef JP_OPERATIONS_THRESHOLD_PLAN_H
#define JP_OPERATIONS_THRESHOLD_PLAN_H

#include "jetpeg.h"
#include "kernels/threshold/job.h"

struct threshold_call {
    const jp_image *from, *to;
    size_t count;
    jp_threshold_options options;
};

/* Everything but the addresses and the units. */
struct threshold_job plan_threshold(const struct threshold_call *call, size_t index,
                                    unsigned plane);

#endif
