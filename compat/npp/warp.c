/* Rotations, affine warps and remaps. A pixel is written if its position is in the source region,
 * and the filter then reads the whole image. */
#include <math.h>

#include "npp/task.h"

struct warp {
    jp_warp_options options;
    jp_matrix matrix;
};

/* The region starts `before` ahead of its first centre, where it has that centre's value. It ends
 * `beyond` past its last one. */
static void confine(jp_warp_options *options, NppiRect roi, double before, double beyond) {
    double right = roi.x + roi.width - 1 + beyond, bottom = roi.y + roi.height - 1 + beyond;
    options->struct_size = sizeof *options;
    options->border = JP_BORDER_UNTOUCHED;
    options->window = (jp_bounds){roi.x - before, roi.y - before, right, bottom};
    options->clamp = (jp_bounds){roi.x, roi.y, right, bottom};
}

static jp_status run_remap(jp_stream *stream, const jp_image *images, const void *options) {
    return jp_remap(stream, &images[0], &images[3], &images[1], 1, options);
}

static NppStatus remap(struct call call, struct operand from, struct operand x_map,
                       struct operand y_map, struct operand to, int mode) {
    struct call maps = {call.stream, sizeof(float), 1};
    jp_warp_options options = {0};
    jp_image images[4];
    ENSURE(check_source(&from));
    if (has_negative(to.roi)) return NPP_SIZE_ERROR;
    ENSURE(describe(call, from.data, from.step, whole(from.size), &images[0]));
    ENSURE(describe(maps, x_map.data, x_map.step, to.roi, &images[1]));
    ENSURE(describe(maps, y_map.data, y_map.step, to.roi, &images[2]));
    ENSURE(describe(call, to.data, to.step, to.roi, &images[3]));
    ENSURE(choose_filter(mode, USUAL_MODES | CUBIC2P_MODES | LANCZOS_MODE, &options.filter));
    confine(&options, from.roi, 0.5, 1 - 0x1p-28);
    return run_task(call, (struct task){images, 3, 1, run_remap, &options});
}

static jp_status run_warp(jp_stream *stream, const jp_image *images, const void *details) {
    const struct warp *warp = details;
    return jp_warp(stream, &images[0], &images[1], &warp->matrix, 1, &warp->options);
}

/* `forward` sends the source to the destination. */
static NppStatus warp(struct call call, struct operand from, struct operand to,
                      const jp_matrix *forward, int mode, uint32_t modes, double before) {
    struct warp warp = {.options.inverse = true};
    jp_image images[2];
    ENSURE(check_source(&from));
    if (has_negative(to.roi)) return NPP_SIZE_ERROR;
    ENSURE(describe(call, from.data, from.step, whole(from.size), &images[0]));
    ENSURE(describe(call, to.data, to.step, to.roi, &images[1]));
    ENSURE(choose_filter(mode, modes, &warp.options.filter));
    const double(*m)[3] = forward->m;
    double determinant = m[0][0] * m[1][1] - m[0][1] * m[1][0];
    double x = to.roi.x - m[0][2], y = to.roi.y - m[1][2];
    if (!isnormal(determinant) || !isfinite(x + y)) return NPP_COEFFICIENT_ERROR;
    double a = m[1][1] / determinant, b = -m[0][1] / determinant;
    double c = -m[1][0] / determinant, d = m[0][0] / determinant;
    double tie = mode == NPPI_INTER_NN ? POSITION_SLACK / 2 : 0;
    warp.matrix =
        (jp_matrix){{{a, b, a * x + b * y + tie}, {c, d, c * x + d * y + tie}, {0, 0, 1}}};
    confine(&warp.options, from.roi, before + POSITION_SLACK, POSITION_SLACK);
    return run_task(call, (struct task){images, 1, 1, run_warp, &warp});
}

static NppStatus warp_affine(struct call call, struct operand from, struct operand to,
                             const double m[2][3], int mode) {
    if (!m) return NPP_NULL_POINTER_ERROR;
    if (from.size.width < 2 || from.size.height < 2) return NPP_SIZE_ERROR;
    jp_matrix forward = {{{m[0][0], m[0][1], m[0][2]}, {m[1][0], m[1][1], m[1][2]}, {0, 0, 1}}};
    NppStatus status =
        warp(call, from, to, &forward, mode, USUAL_MODES | 1 << NPPI_INTER_CUBIC2P_CATMULLROM, 0);
    return status == NPP_WRONG_INTERSECTION_ROI_WARNING ? NPP_WRONG_INTERSECTION_ROI_ERROR : status;
}

NppStatus nppiGetRotateQuad(NppiRect roi, double corners[4][2], double degrees, double shift_x,
                            double shift_y) {
    if (!corners) return NPP_NULL_POINTER_ERROR;
    if (is_empty(roi)) return NPP_SIZE_ERROR;
    jp_matrix turn = jp_rotation(degrees, shift_x, shift_y);
    for (int i = 0; i < 4; i++) {
        double x = roi.x + (i == 1 || i == 2 ? roi.width - 1.0 : 0);
        double y = roi.y + (i >= 2 ? roi.height - 1.0 : 0);
        for (int axis = 0; axis < 2; axis++) {
            corners[i][axis] = turn.m[axis][0] * x + turn.m[axis][1] * y + turn.m[axis][2];
        }
    }
    return NPP_SUCCESS;
}

NppStatus nppiGetRotateBound(NppiRect roi, double bounds[2][2], double degrees, double shift_x,
                             double shift_y) {
    double c[4][2];
    if (!bounds) return NPP_NULL_POINTER_ERROR;
    ENSURE(nppiGetRotateQuad(roi, c, degrees, shift_x, shift_y));
    for (int axis = 0; axis < 2; axis++) {
        bounds[0][axis] = fmin(fmin(c[0][axis], c[1][axis]), fmin(c[2][axis], c[3][axis]));
        bounds[1][axis] = fmax(fmax(c[0][axis], c[1][axis]), fmax(c[2][axis], c[3][axis]));
    }
    return NPP_SUCCESS;
}

static NppStatus rotate(struct call call, struct operand from, struct operand to, double degrees,
                        double shift_x, double shift_y, int mode) {
    double bounds[2][2];
    if (nppiGetRotateBound(from.roi, bounds, degrees, shift_x, shift_y) == NPP_SUCCESS &&
        (bounds[0][0] > (double)to.roi.x + to.roi.width || bounds[1][0] < to.roi.x ||
         bounds[0][1] > (double)to.roi.y + to.roi.height || bounds[1][1] < to.roi.y)) {
        return NPP_WRONG_INTERSECTION_QUAD_WARNING;
    }
    jp_matrix turn = jp_rotation(degrees, shift_x, shift_y);
    return warp(call, from, to, &turn, mode, USUAL_MODES | CUBIC2P_MODES, 0.5);
}

/* clang-format off */
#define MAP(memory, pitch) ((struct operand){.data = (void *)(memory), .step = (pitch)})
#define REMAP(...) \
    DEFINE(remap(call, SOURCE, MAP(x_map, x_step), MAP(y_map, y_step), \
                 DESTINATION(whole(to_size)), mode), __VA_ARGS__)
#define ROTATE(...) \
    DEFINE(rotate(call, SOURCE, DESTINATION(to_roi), degrees, shift_x, shift_y, mode), __VA_ARGS__)
#define WARP_AFFINE(...) \
    DEFINE(warp_affine(call, SOURCE, DESTINATION(to_roi), matrix, mode), __VA_ARGS__)

JETPEG_NPP_EACH_LAYOUT(JETPEG_NPP_REMAP, REMAP)
JETPEG_NPP_EACH_LAYOUT(JETPEG_NPP_ROTATE, ROTATE)
JETPEG_NPP_EACH_LAYOUT(JETPEG_NPP_WARP_AFFINE, WARP_AFFINE)
/* clang-format on */
