/* From a call of jp_warp or jp_remap to the jobs that every back end runs. */
#ifndef JP_OPERATIONS_WARP_PLAN_H
#define JP_OPERATIONS_WARP_PLAN_H

#include "jetpeg.h"
#include "kernels/warp/job.h"

struct warp_call {
    const jp_image *from, *to;
    const jp_matrix *matrices; /* null in a remap */
    const jp_image *maps;      /* null in a warp */
    size_t count;
    jp_warp_options options;
};

/* Zero for a filter that warps do not have. */
unsigned warp_taps(jp_filter filter);

/* Everything but the addresses. */
struct warp_job plan_warp(const struct warp_call *call, size_t index, unsigned plane);

/* Whether they are not all zero. */
bool is_given(jp_bounds bounds);

#endif
