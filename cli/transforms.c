#include "transforms.h"

#include "support.h"

#include <math.h>
#include <stdlib.h>

static bool asks_resize(const options *call) {
    return call->resize.width || call->fit.width;
}

/* Of the two nearest sizes, the one whose shape is nearer the picture's: Pillow's `thumbnail`. */
static dimensions fit_within(dimensions box, const jp_image *image) {
    if (image->width <= box.width && image->height <= box.height)
        return (dimensions){image->width, image->height};
    double aspect = (double)image->width / image->height, width = box.width, height = box.height;
    if (width / height >= aspect) {
        double less = floor(height * aspect), more = ceil(height * aspect);
        width = fabs(aspect - less / height) <= fabs(aspect - more / height) ? less : more;
    } else {
        double less = fmax(floor(width / aspect), 1), more = ceil(width / aspect);
        height = fabs(aspect - width / less) <= fabs(aspect - width / more) ? less : more;
    }
    return (dimensions){(uint32_t)fmax(width, 1), (uint32_t)height};
}

static bool shape_resize(const step_batch *work, const picture *item, jp_image *to) {
    const options *call = work->call;
    dimensions size = call->fit.width ? fit_within(call->fit, to) : call->resize;
    to->width = size.width, to->height = size.height;
    return size.width != item->image.width || size.height != item->image.height;
}

static jp_status run_resize(const step_batch *work) {
    jp_resize_options chosen = {.struct_size = sizeof chosen,
                                .filter = work->call->filter,
                                .no_antialias = work->call->no_antialias};
    return jp_resize(work->stream, work->from, work->to, NULL, work->count, &chosen);
}

static jp_status orient_all(const step_batch *work, jp_orientation orientation) {
    jp_orientation *each = must_have(calloc(work->count, sizeof *each));
    for (size_t i = 0; i < work->count; i++) each[i] = orientation;
    jp_status status = jp_orient(work->stream, work->from, work->to, each, work->count);
    free(each);
    return status;
}

/* 0 if the angle is no multiple of 90 degrees. */
static jp_orientation quarter_turn(double degrees) {
    static const jp_orientation turns[] = {JP_ORIENT_COPY, JP_ORIENT_COUNTER_CLOCKWISE,
                                           JP_ORIENT_HALF_TURN, JP_ORIENT_CLOCKWISE};
    return fmod(degrees, 90) == 0 ? turns[(int)((fmod(degrees, 360) + 360) / 90) % 4] : 0;
}

static bool asks_quarter_turn(const options *call) {
    return quarter_turn(call->degrees) > JP_ORIENT_COPY;
}

static bool shape_quarter_turn(const step_batch *work, const picture *item, jp_image *to) {
    jp_orientation turn = quarter_turn(work->call->degrees);
    if (turn >= JP_ORIENT_TRANSPOSE) to->width = item->image.height, to->height = item->image.width;
    return true;
}

static jp_status run_quarter_turn(const step_batch *work) {
    return orient_all(work, quarter_turn(work->call->degrees));
}

static bool asks_rotate(const options *call) {
    return !quarter_turn(call->degrees);
}

static bool shape_rotate(const step_batch *work, const picture *item, jp_image *to) {
    jp_matrix unused;
    jp_rotation_to_fit(work->call->degrees, &item->image, to, &unused); /* run_rotate checks it */
    return true;
}

/* Box and Hamming filters exist only for resizing. */
static jp_filter rotation_filter(jp_filter filter) {
    if (filter == JP_FILTER_BOX || filter == JP_FILTER_HAMMING) return JP_FILTER_BILINEAR;
    return filter == JP_FILTER_DEFAULT ? JP_FILTER_BICUBIC : filter;
}

static size_t end_of_same_depth(const step_batch *work, size_t first) {
    size_t end = first;
    while (end < work->count && work->from[end].bit_depth == work->from[first].bit_depth) end++;
    return end;
}

static jp_status run_rotate(const step_batch *work) {
    jp_matrix *matrices = must_have(calloc(work->count, sizeof *matrices));
    jp_status status = JP_OK;
    for (size_t i = 0; status >= 0 && i < work->count; i++)
        status =
            jp_rotation_to_fit(work->call->degrees, &work->from[i], &work->to[i], &matrices[i]);
    for (size_t first = 0, end = 0; status >= 0 && first < work->count; first = end) {
        end = end_of_same_depth(work, first);
        jp_background corners = work->call->decode.background;
        float scale = (float)((1U << work->from[first].bit_depth) - 1) / UINT8_MAX;
        jp_warp_options chosen = {
            .struct_size = sizeof chosen,
            .filter = rotation_filter(work->call->filter),
            .border_value = {corners.red * scale, corners.green * scale, corners.blue * scale}};
        status = jp_warp(work->stream, work->from + first, work->to + first, matrices + first,
                         end - first, &chosen);
    }
    free(matrices);
    return status;
}

static bool asks_mirror(const options *call) {
    return call->mirror;
}

static jp_status run_mirror(const step_batch *work) {
    return orient_all(work, work->call->mirror);
}

static bool asks_threshold(const options *call) {
    return call->threshold.struct_size;
}

/* The user's levels run from 0 to 255, whatever the picture's precision. */
static jp_threshold_options at_depth(jp_threshold_options levels, uint32_t bit_depth) {
    double top = (1U << bit_depth) - 1;
    float *lists[] = {levels.low, levels.high, levels.below, levels.above};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (size_t channel = 0; channel < COUNT_OF(levels.low); channel++)
            lists[i][channel] = (float)(lists[i][channel] * top / UINT8_MAX);
    return levels;
}

static jp_status run_threshold(const step_batch *work) {
    jp_status status = JP_OK;
    for (size_t first = 0, end = 0; status >= 0 && first < work->count; first = end) {
        end = end_of_same_depth(work, first);
        jp_threshold_options levels = at_depth(work->call->threshold, work->from[first].bit_depth);
        status =
            jp_threshold(work->stream, work->from + first, work->to + first, end - first, &levels);
    }
    return status;
}

const step transforms[] = {
    {asks_resize, shape_resize, run_resize},
    {asks_quarter_turn, shape_quarter_turn, run_quarter_turn},
    {asks_rotate, shape_rotate, run_rotate},
    {asks_mirror, NULL, run_mirror},
    {asks_threshold, NULL, run_threshold},
};
const size_t transform_count = COUNT_OF(transforms);

bool can_transform_yuv(const options *call, jp_format layout) {
    for (size_t i = 0; i < transform_count; i++)
        if (transforms[i].is_asked(call) &&
            (transforms[i].run != run_resize || layout == JP_FORMAT_YUYV))
            return false;
    return true;
}

bool has_transforms(const options *call) {
    for (size_t i = 0; i < transform_count; i++)
        if (transforms[i].is_asked(call)) return true;
    return false;
}
