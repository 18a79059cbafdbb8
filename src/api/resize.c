/* Checks a batch to resize, and turns it into tasks for a back end. */
#include <math.h>

#include "api/operation.h"
#include "image/format.h"
#include "image/turn.h"
#include "pipeline/resize.h"

/* Within these, positions keep the precision that the counts of taps rely on. */
static const double MAX_FACTOR = 1 << 24, MAX_SHIFT = 1 << 30;

struct resize_call {
    struct operation operation;
    const jp_resize_geometry *geometry;
    jp_resize_options options;
};

static const jp_resize_geometry *geometry_of(const struct resize_call *call, size_t index) {
    static const jp_resize_geometry WHOLE;
    return call->geometry ? &call->geometry[index] : &WHOLE;
}

static bool has_box(const jp_resize_geometry *geometry) {
    const float *box = geometry->box;
    return box[0] != 0 || box[1] != 0 || box[2] != 0 || box[3] != 0;
}

static bool has_factors(const jp_resize_geometry *geometry) {
    return geometry->factor_x != 0 || geometry->factor_y != 0 || geometry->shift_x != 0 ||
           geometry->shift_y != 0;
}

static bool has_region(const jp_resize_geometry *geometry) {
    const jp_rect *region = &geometry->region;
    return region->x | region->y | region->width | region->height;
}

static bool is_yuv(const jp_image *image) {
    return format_of(image->format)->model == MODEL_YUV;
}

static jp_status check_box(const float *box, const jp_image *from) {
    if (box[0] >= 0 && box[0] < box[2] && box[2] <= (float)from->width && box[1] >= 0 &&
        box[1] < box[3] && box[3] <= (float)from->height) {
        return JP_OK;
    }
    return FAIL(JP_ERROR_ARGUMENT, "the box (%g, %g, %g, %g) is empty or outside the %ux%u source",
                box[0], box[1], box[2], box[3], from->width, from->height);
}

static jp_status check_factor(double factor, double shift) {
    if (!(factor >= 1 / MAX_FACTOR && factor <= MAX_FACTOR)) {
        return FAIL(JP_ERROR_ARGUMENT, "a factor is %g, but must be from 2^-24 to 2^24", factor);
    }
    if (fabs(shift) <= MAX_SHIFT) return JP_OK;
    return FAIL(JP_ERROR_ARGUMENT, "a shift is %g, but must be from -2^30 to 2^30", shift);
}

static jp_status check_resize(const struct operation *operation, size_t index) {
    const jp_resize_geometry *geometry = geometry_of((const struct resize_call *)operation, index);
    const jp_image *from = &operation->from[index], *to = &operation->to[index];
    if (packs_pixel_pairs(format_of(from->format))) {
        return FAIL(JP_ERROR_UNSUPPORTED, "YUYV is not resized: convert it first");
    }
    if (is_yuv(from) && (has_factors(geometry) || has_region(geometry))) {
        return FAIL(JP_ERROR_UNSUPPORTED, "YUV takes a box, but no factors or region");
    }
    if (from->sample > JP_SAMPLE_F32) {
        return FAIL(JP_ERROR_UNSUPPORTED, "half and bfloat16 samples are not resized");
    }
    TRY(check_reserved(geometry->reserved, sizeof geometry->reserved, "jp_resize_geometry"));
    jp_rect region = geometry->region;
    if (has_region(geometry) && !rect_fits(region, to->width, to->height)) {
        return FAIL(JP_ERROR_ARGUMENT,
                    "the region %ux%u+%u+%u is empty or outside the %ux%u destination",
                    region.width, region.height, region.x, region.y, to->width, to->height);
    }
    if (!has_factors(geometry)) return has_box(geometry) ? check_box(geometry->box, from) : JP_OK;
    if (has_box(geometry)) return FAIL(JP_ERROR_ARGUMENT, "it has both a box and factors");
    TRY(check_factor(geometry->factor_x, geometry->shift_x));
    return check_factor(geometry->factor_y, geometry->shift_y);
}

static struct axis axis_of(const struct resize_call *call, const jp_resize_geometry *geometry,
                           const jp_image *from, const jp_image *to, bool vertical) {
    uint32_t size = vertical ? from->height : from->width,
             outputs = vertical ? to->height : to->width;
    jp_filter filter = call->options.filter ? call->options.filter : JP_FILTER_BICUBIC;
    bool antialias = !call->options.no_antialias;
    if (has_factors(geometry)) {
        return axis_of_factor(size, vertical ? geometry->factor_y : geometry->factor_x,
                              vertical ? geometry->shift_y : geometry->shift_x, outputs, filter,
                              antialias);
    }
    float end = has_box(geometry) ? geometry->box[2 + vertical] : (float)size;
    return axis_of_box(size, geometry->box[vertical], end, outputs, filter, antialias);
}

/* Pillow copies an image that stays as it is, which keeps the colours under a low alpha. */
static bool weighs_by_alpha(const struct resize_call *call, const struct resize_task *task) {
    const jp_image *from = &task->from, *to = &task->to;
    bool unchanged = axis_is_identity(&task->x) && axis_is_identity(&task->y) &&
                     from->width == to->width && from->height == to->height;
    return channel_count(from) == 4 && peak_level(from) == 255 && sample_bytes(from) == 1 &&
           !call->options.independent_alpha && call->options.filter != JP_FILTER_NEAREST &&
           !unchanged;
}

/* Returns false if no pixel is to be written. */
static bool plan_task(const struct resize_call *call, const jp_resize_geometry *geometry,
                      const jp_image *from, const jp_image *to, struct resize_task *task) {
    *task = (struct resize_task){.from = *from,
                                 .to = *to,
                                 .x = axis_of(call, geometry, from, to, false),
                                 .y = axis_of(call, geometry, from, to, true)};
    task->premultiply = weighs_by_alpha(call, task);
    task->vertical_first = goes_vertical_first(call->options.pass_order, from->width, from->height,
                                               to->width, to->height);
    if (has_region(geometry)) {
        axis_keep(&task->x, (struct span){geometry->region.x, geometry->region.width});
        axis_keep(&task->y, (struct span){geometry->region.y, geometry->region.height});
    }
    if (!task->x.count || !task->y.count) return false;
    task->to =
        image_part(to, (jp_rect){task->x.first, task->y.first, task->x.count, task->y.count});
    task->from = image_part(from, narrow_source(&task->x, &task->y));
    return true;
}

/* Planes go apart, unless their alpha ties them. Returns how many tasks there are. */
static unsigned plan_rgb(const struct resize_call *call, size_t index, struct resize_task *tasks) {
    struct resize_task whole;
    const jp_image *from = &call->operation.from[index], *to = &call->operation.to[index];
    if (!plan_task(call, geometry_of(call, index), from, to, &whole)) return 0;
    unsigned count = whole.premultiply ? 1 : plane_count(from);
    for (unsigned plane = 0; plane < count; plane++) {
        tasks[plane] = whole;
        if (count == 1) continue;
        tasks[plane].from = plane_as_image(&whole.from, plane);
        tasks[plane].to = plane_as_image(&whole.to, plane);
    }
    return count;
}

/* Each plane is taken to cover the whole picture, as in ffmpeg. */
static unsigned plan_yuv(const struct resize_call *call, size_t index, struct resize_task *tasks) {
    const jp_image *whole = &call->operation.from[index];
    unsigned count = 0;
    for (unsigned plane = 0; plane < plane_count(whole); plane++) {
        jp_image from = plane_as_image(whole, plane);
        jp_image to = plane_as_image(&call->operation.to[index], plane);
        jp_resize_geometry geometry = *geometry_of(call, index);
        for (unsigned i = 0; i < 4; i++) {
            double edge = geometry.box[i];
            geometry.box[i] = (float)(i % 2 ? edge * from.height / whole->height
                                            : edge * from.width / whole->width);
        }
        count += plan_task(call, &geometry, &from, &to, &tasks[count]);
    }
    return count;
}

static jp_status list_tasks(const struct resize_call *call, struct array *tasks, size_t *count) {
    for (size_t i = 0; i < call->operation.count; i++) {
        const jp_image *from = &call->operation.from[i];
        TRY(array_reserve(tasks, *count + plane_count(from), sizeof(struct resize_task)));
        struct resize_task *next = (struct resize_task *)tasks->items + *count;
        *count += (is_yuv(from) ? plan_yuv : plan_rgb)(call, i, next);
    }
    return JP_OK;
}

static jp_status run(const struct operation *operation, jp_stream *stream) {
    struct array tasks = {0};
    size_t count = 0;
    jp_status status = list_tasks((const struct resize_call *)operation, &tasks, &count);
    if (status == JP_OK) status = resize_on_stream(stream, tasks.items, count);
    free(tasks.items);
    return status;
}

jp_status jp_resize(jp_stream *stream, const jp_image *from, const jp_image *to,
                    const jp_resize_geometry *geometry, size_t count,
                    const jp_resize_options *options) {
    struct resize_call call = {.operation = {.from = from,
                                             .to = to,
                                             .count = count,
                                             .rules = SAME_FORMAT,
                                             .check = check_resize,
                                             .run = run},
                               .geometry = geometry};
    jp_resize_options *own = &call.options;
    TRY(read_options(own, sizeof *own, SIZE_THROUGH(jp_resize_options, reserved), options));
    TRY(check_reserved(own->reserved, sizeof own->reserved, "jp_resize_options"));
    TRY(check_filter_and_order(own->filter, own->pass_order));
    return run_operation(stream, &call.operation);
}
