/* Mirrors and thresholds. */
#include <math.h>

#include "npp/task.h"

struct pair {
    const void *from;
    int from_step;
    void *to;
    int to_step;
    NppiSize size;
    bool in_place;
};

#define PAIR_R ((struct pair){from, from_step, to, to_step, size, false})
#define PAIR_IR ((struct pair){to, to_step, to, to_step, size, true})

static NppStatus describe_pair(struct call call, struct pair pair, jp_image images[2]) {
    if (!pair.from || !pair.to) return NPP_NULL_POINTER_ERROR;
    if (has_negative(whole(pair.size))) return NPP_SIZE_ERROR;
    ENSURE(describe(call, pair.from, pair.from_step, whole(pair.size), &images[0]));
    return describe(call, pair.to, pair.to_step, whole(pair.size), &images[1]);
}

static jp_status run_mirror(jp_stream *stream, const jp_image *images, const void *orientation) {
    return jp_orient(stream, &images[0], &images[1], orientation, 1);
}

static NppStatus mirror(struct call call, struct pair pair, NppiAxis axis) {
    static const jp_orientation orientations[] = {[NPP_HORIZONTAL_AXIS] =
                                                      JP_ORIENT_MIRROR_TOP_BOTTOM,
                                                  [NPP_VERTICAL_AXIS] = JP_ORIENT_MIRROR_LEFT_RIGHT,
                                                  [NPP_BOTH_AXIS] = JP_ORIENT_HALF_TURN};
    jp_image images[2];
    ENSURE(describe_pair(call, pair, images));
    if (pair.in_place && (pair.size.width | pair.size.height) % 2) return NPP_SIZE_ERROR;
    if ((size_t)axis >= COUNT_OF(orientations)) return NPP_MIRROR_FLIP_ERROR;
    return run_task(call, (struct task){images, 1, 1, run_mirror, &orientations[axis]});
}

#define MIRROR(name, t, c, form, ...)                                                              \
    DEFINE(mirror(call, PAIR_##form, axis), name, t, c, __VA_ARGS__)
JETPEG_NPP_EACH_LAYOUT(JETPEG_NPP_MIRRORS, MIRROR)

/* Samples of the call's type, one for each channel but alpha. */
struct replacement {
    const void *level, *value;
};

static NppStatus read_levels(struct call call, const void *samples, float alpha, float levels[4]) {
    if (!samples) return NPP_NULL_POINTER_ERROR;
    for (int i = 0; i < call.channels && i < 3; i++) {
        levels[i] = call.sample_bytes == 1   ? (float)((const Npp8u *)samples)[i]
                    : call.sample_bytes == 2 ? (float)((const Npp16u *)samples)[i]
                                             : ((const Npp32f *)samples)[i];
    }
    levels[3] = alpha;
    return NPP_SUCCESS;
}

static jp_status run_threshold(jp_stream *stream, const jp_image *images, const void *options) {
    return jp_threshold(stream, &images[0], &images[1], 1, options);
}

/* Infinite levels keep alpha as it is. */
static NppStatus threshold(struct call call, struct pair pair, jp_threshold_kind kind,
                           struct replacement less, struct replacement greater) {
    jp_threshold_options options = {.struct_size = sizeof options, .kind = kind};
    jp_image images[2];
    ENSURE(describe_pair(call, pair, images));
    ENSURE(read_levels(call, less.level, -INFINITY, options.low));
    ENSURE(read_levels(call, less.value, 0, options.below));
    ENSURE(read_levels(call, greater.level, INFINITY, options.high));
    ENSURE(read_levels(call, greater.value, 0, options.above));
    return run_task(call, (struct task){images, 1, 1, run_threshold, &options});
}

static NppStatus threshold_one_side(struct call call, struct pair pair, struct replacement both,
                                    NppCmpOp comparison) {
    if (comparison != NPP_CMP_LESS && comparison != NPP_CMP_GREATER)
        return NPP_NOT_SUPPORTED_MODE_ERROR;
    return threshold(call, pair,
                     comparison == NPP_CMP_LESS ? JP_THRESHOLD_LESS : JP_THRESHOLD_GREATER, both,
                     both);
}

/* clang-format off */
#define REPLACE_1(level, value) ((struct replacement){&(level), &(value)})
#define REPLACE_3(level, value) ((struct replacement){level, value})
#define REPLACE_4 REPLACE_3

#define ONE_SIDE(value, comparison, name, t, c, form, ...) \
    DEFINE(threshold_one_side(call, PAIR_##form, REPLACE_##c(level, value), comparison), \
           name, t, c, __VA_ARGS__)
#define THRESHOLD(...) ONE_SIDE(level, comparison, __VA_ARGS__)
#define THRESHOLD_VAL(...) ONE_SIDE(value, comparison, __VA_ARGS__)
#define THRESHOLD_LT_VAL(...) ONE_SIDE(value, NPP_CMP_LESS, __VA_ARGS__)
#define THRESHOLD_GT_VAL(...) ONE_SIDE(value, NPP_CMP_GREATER, __VA_ARGS__)
#define THRESHOLD_LT_VAL_GT_VAL(name, t, c, form, ...) \
    DEFINE(threshold(call, PAIR_##form, JP_THRESHOLD_BOTH, REPLACE_##c(low, below), \
                     REPLACE_##c(high, above)), name, t, c, __VA_ARGS__)

JETPEG_NPP_EACH_THRESHOLD_LAYOUT(JETPEG_NPP_THRESHOLD, THRESHOLD)
JETPEG_NPP_EACH_THRESHOLD_LAYOUT(JETPEG_NPP_THRESHOLD_VAL, THRESHOLD_VAL)
JETPEG_NPP_EACH_THRESHOLD_LAYOUT(JETPEG_NPP_THRESHOLD_LT_VAL, THRESHOLD_LT_VAL)
JETPEG_NPP_EACH_THRESHOLD_LAYOUT(JETPEG_NPP_THRESHOLD_GT_VAL, THRESHOLD_GT_VAL)
JETPEG_NPP_EACH_THRESHOLD_LAYOUT(JETPEG_NPP_THRESHOLD_LT_VAL_GT_VAL, THRESHOLD_LT_VAL_GT_VAL)
/* clang-format on */
