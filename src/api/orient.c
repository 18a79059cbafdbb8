/* jp_orient. */
#include "cpu/orient.h"
#include "api/operation.h"
#include "gpu/orient.h"
#include "image/format.h"
#include "image/turn.h"

struct orient_operation {
    struct operation operation;
    struct orient_call call;
    const struct device *device;
};

static const struct orient_operation *orient_of(const struct operation *operation) {
    return (const struct orient_operation *)operation;
}

static jp_status check_transpose(const struct device *device, const jp_image *from,
                                 const jp_image *to) {
    for (unsigned plane = 0; plane < plane_count(from); plane++) {
        struct plane_shape shape = plane_shape(from, plane);
        if (shape.subsample_x != shape.subsample_y) {
            return FAIL(JP_ERROR_UNSUPPORTED,
                        "a quarter turn or a transpose needs the same subsampling on both axes");
        }
    }
    struct address source = plane_address(device, from->planes),
                   target = plane_address(device, to->planes);
    if (source.buffer != target.buffer || source.offset != target.offset) return JP_OK;
    return FAIL(JP_ERROR_ARGUMENT,
                "the source and the destination overlap, and only mirrors work in place");
}

static jp_status check(const struct operation *operation, size_t index) {
    const jp_image *from = &operation->from[index], *to = &operation->to[index];
    jp_orientation orientation = orient_of(operation)->call.orientations[index];
    if (orientation < JP_ORIENT_COPY || orientation > JP_ORIENT_COUNTER_CLOCKWISE) {
        return FAIL(JP_ERROR_ARGUMENT, "%d is not an orientation", (int)orientation);
    }
    if (packs_pixel_pairs(format_of(from->format))) {
        return FAIL(JP_ERROR_UNSUPPORTED, "YUYV cannot be oriented: convert it first");
    }
    unsigned turn = turn_of(orientation);
    jp_rect turned = transposed_if((jp_rect){0, 0, from->width, from->height}, turn);
    if (to->width != turned.width || to->height != turned.height) {
        return FAIL(JP_ERROR_ARGUMENT, "the destination is %ux%u, but the result is %ux%u",
                    to->width, to->height, turned.width, turned.height);
    }
    return turn & TRANSPOSE ? check_transpose(orient_of(operation)->device, from, to) : JP_OK;
}

/* Mirroring an odd number of rows in place leaves the middle one for a job of its own. */
static size_t count_jobs(const struct operation *operation, size_t index) {
    bool flips_both = turn_of(orient_of(operation)->call.orientations[index]) == (FLIP_X | FLIP_Y);
    return one_job_a_plane(operation, index) * (flips_both ? 2 : 1);
}

static jp_status run_on_device(const struct operation *operation, struct table *table, size_t first,
                               size_t end) {
    return orient_on_device(&orient_of(operation)->call, table, first, end);
}

static void run_on_cpu(const struct operation *operation, struct threads *threads) {
    orient_on_cpu(&orient_of(operation)->call, threads);
}

jp_status jp_orient(jp_stream *stream, const jp_image *from, const jp_image *to,
                    const jp_orientation *orientations, size_t count) {
    if (count && !orientations) return FAIL(JP_ERROR_ARGUMENT, "the array of orientations is null");
    struct orient_operation orient = {{.from = from,
                                       .to = to,
                                       .count = count,
                                       .rules = SAME_FORMAT | IN_PLACE,
                                       .check = check,
                                       .count_jobs = count_jobs,
                                       .run_on_device = run_on_device,
                                       .run_on_cpu = run_on_cpu},
                                      {from, to, orientations, count},
                                      stream ? stream->context->device : NULL};
    return run_operation(stream, &orient.operation);
}
