#include "operations/threshold_plan.h"

#include <math.h>

#include "base/sizes.h"
#include "image/format.h"

static u32 integer_bound(float bound) {
    return (u32)(i32)fminf(fmaxf(bound, -1), 65536);
}

static struct threshold_rule rule_of(const jp_threshold_options *options, const jp_image *image,
                                     unsigned channel) {
    jp_threshold_kind kind = options->kind;
    bool has_low = kind == JP_THRESHOLD_LESS || kind == JP_THRESHOLD_BOTH;
    float low = has_low                       ? options->low[channel]
                : kind == JP_THRESHOLD_BINARY ? INFINITY
                                              : -INFINITY;
    float high = kind == JP_THRESHOLD_LESS ? INFINITY : options->high[channel];
    bool floats = image->sample == JP_SAMPLE_F32;
    return (struct threshold_rule){floats ? bits_of_float(low) : integer_bound(ceilf(low)),
                                   floats ? bits_of_float(high) : integer_bound(floorf(high)),
                                   sample_of_value(image, options->below[channel]),
                                   sample_of_value(image, options->above[channel])};
}

struct threshold_job plan_threshold(const struct threshold_call *call, size_t index,
                                    unsigned plane) {
    const jp_image *from = &call->from[index];
    struct plane_shape shape = plane_shape(from, plane);
    struct threshold_job job = {.from_pitch = (u32)from->planes[plane].pitch,
                                .to_pitch = (u32)call->to[index].planes[plane].pitch,
                                .row_bytes = shape.width * shape.pixel_bytes,
                                .rows = shape.height,
                                .channels = shape.channels,
                                .sample_bytes = sample_bytes(from),
                                .binary = call->options.kind == JP_THRESHOLD_BINARY};
    for (unsigned i = 0; i < COUNT_OF(job.rules); i++) {
        job.rules[i] = i < shape.channels
                           ? rule_of(&call->options, from, first_channel(from, plane) + i)
                           : job.rules[i - shape.channels];
    }
    return job;
}
