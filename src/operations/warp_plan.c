#include "operations/warp_plan.h"

#include <math.h>

#include "image/format.h"
#include "kernels/warp/weights.h"
#include "operations/matrix.h"

_Static_assert((int)BORDER_BLEND == (int)JP_BORDER_BLEND, "the kernels' borders are the header's");

enum { SUM_BITS = FARTHEST_BITS + POSITION_BITS };

unsigned warp_taps(jp_filter filter) {
    switch (filter) {
    case JP_FILTER_NEAREST: return 1;
    case JP_FILTER_DEFAULT:
    case JP_FILTER_BILINEAR: return 2;
    case JP_FILTER_BICUBIC:
    case JP_FILTER_LAGRANGE: return 4;
    case JP_FILTER_LANCZOS: return 6;
    default: return 0;
    }
}

/* No sum of the row is larger within the destination. */
static double row_reach(const double row[3], const struct warp_job *job) {
    return fabs(row[0]) * job->width + fabs(row[1]) * job->height + fabs(row[2]);
}

/* The power of two that makes the most of a sum's bits. */
static int best_shift(double reach) {
    int exponent;
    frexp(reach, &exponent);
    return SUM_BITS - 1 - exponent;
}

/* With a margin for the rounding of positions to pixels. */
static u32 tile_spread(const i64 row[3]) {
    double span = fabs((double)row[0]) * WARP_TILE_WIDTH + fabs((double)row[1]) * WARP_TILE_HEIGHT;
    return (u32)fmin(ldexp(span, -POSITION_BITS - 1) + 2, 1 << FARTHEST_BITS);
}

/* Gives the job the mapping from the destination back to the source, in integers. An affine one is
 * scaled so that its sums are positions. In a perspective, the first two rows and the last are each
 * scaled to fill a sum's bits, and `exponent` undoes that. An affine mapping that reaches beyond
 * the farthest position goes as a perspective, which clamps. */
static void set_matrix(struct warp_job *job, const jp_matrix *given,
                       const jp_warp_options *options) {
    jp_matrix back = options->inverse ? *given : inverse_matrix(given);
    back = normalized_matrix(&back);
    /* The kernels are quickest where the depth is positive. */
    double depth = back.m[2][0] * job->width / 2 + back.m[2][1] * job->height / 2 + back.m[2][2];
    for (int i = 0; i < 9 && depth < 0; i++) back.m[i / 3][i % 3] *= -1;
    for (int i = 0; i < 3; i++) {
        back.m[0][i] -= options->origin_x * back.m[2][i];
        back.m[1][i] -= options->origin_y * back.m[2][i];
    }
    double reach = fmax(row_reach(back.m[0], job), row_reach(back.m[1], job));
    bool affine = back.m[2][0] == 0 && back.m[2][1] == 0 &&
                  reach < ldexp(fabs(back.m[2][2]), FARTHEST_BITS - 1);
    int numerator_shift = best_shift(reach), depth_shift = best_shift(row_reach(back.m[2], job));
    job->mapping = affine ? MAPPING_AFFINE : MAPPING_PERSPECTIVE;
    job->exponent = POSITION_BITS + depth_shift - numerator_shift;
    for (int i = 0; i < 9; i++) {
        double element = back.m[i / 3][i % 3];
        job->matrix[i / 3][i % 3] =
            llround(affine ? ldexp(element / back.m[2][2], POSITION_BITS)
                           : ldexp(element, i < 6 ? numerator_shift : depth_shift));
    }
    job->spread_x = tile_spread(job->matrix[0]), job->spread_y = tile_spread(job->matrix[1]);
}

bool is_given(jp_bounds bounds) {
    return bounds.left != 0 || bounds.top != 0 || bounds.right != 0 || bounds.bottom != 0;
}

static i64 fixed_edge(double edge, int32_t origin) {
    double farthest = 1 << FARTHEST_BITS;
    return llround(ldexp(fmax(fmin(edge - origin, farthest), -farthest), POSITION_BITS));
}

static struct position_range fixed_range(jp_bounds bounds, const jp_warp_options *options) {
    return (struct position_range){
        fixed_edge(bounds.left, options->origin_x), fixed_edge(bounds.top, options->origin_y),
        fixed_edge(bounds.right, options->origin_x), fixed_edge(bounds.bottom, options->origin_y)};
}

/* How far a window may reach past the outermost centres of the source. */
enum { WINDOW_REACH = 2 };

static void set_window(struct warp_job *job, const jp_warp_options *options) {
    job->windowed = true;
    jp_bounds window = options->window;
    window.left = fmax(window.left, options->origin_x - (double)WINDOW_REACH);
    window.top = fmax(window.top, options->origin_y - (double)WINDOW_REACH);
    window.right = fmin(window.right, options->origin_x - 1.0 + job->from_width + WINDOW_REACH);
    window.bottom = fmin(window.bottom, options->origin_y - 1.0 + job->from_height + WINDOW_REACH);
    job->window = fixed_range(window, options);
    job->spread_x += WINDOW_REACH, job->spread_y += WINDOW_REACH;
    job->clamp = is_given(options->clamp) ? fixed_range(options->clamp, options) : job->window;
}

static void subsample(struct warp_job *job, struct plane_shape from, struct plane_shape to) {
    job->shift_x = to.subsample_x / 2, job->shift_y = to.subsample_y / 2; /* of 1, 2 or 4 */
    job->full_width = job->width, job->full_height = job->height;
    job->from_width = from.width, job->from_height = from.height;
    job->width = to.width, job->height = to.height;
    job->tiles_across = divide_up(to.width, WARP_TILE_WIDTH);
}

struct warp_job plan_warp(const struct warp_call *call, size_t index, unsigned plane) {
    const jp_image *from = &call->from[index], *to = &call->to[index];
    const jp_warp_options *options = &call->options;
    bool lagrange = options->filter == JP_FILTER_LAGRANGE;
    struct warp_job job = {.from_pitch = (u32)from->planes[plane].pitch,
                           .to_pitch = (u32)to->planes[plane].pitch,
                           .from_width = from->width,
                           .from_height = from->height,
                           .width = to->width,
                           .height = to->height,
                           .border = options->border,
                           .channels = plane_shape(from, plane).channels,
                           .sample_bytes = sample_bytes(from),
                           .peak = peak_level(from),
                           .taps = warp_taps(options->filter),
                           .cubic_base = lagrange ? WEIGHT_ONE / 6 : 0,
                           .cubic_slope = lagrange ? WEIGHT_ONE / 6 : WEIGHT_ONE / 2};
    for (unsigned c = 0; c < job.channels; c++) {
        job.border_value[c] =
            sample_of_value(from, options->border_value[first_channel(from, plane) + c]);
    }
    if (call->matrices) {
        set_matrix(&job, &call->matrices[index], options);
    } else {
        job.mapping = MAPPING_MAPS;
        job.matrix[0][2] = options->origin_x * -((i64)1 << POSITION_BITS);
        job.matrix[1][2] = options->origin_y * -((i64)1 << POSITION_BITS);
        job.x_map_pitch = (u32)call->maps[2 * index].planes[0].pitch;
        job.y_map_pitch = (u32)call->maps[2 * index + 1].planes[0].pitch;
    }
    if (is_given(options->window)) set_window(&job, options);
    subsample(&job, plane_shape(from, plane), plane_shape(to, plane));
    job.near_rows =
        lesser(job.from_height, (UINT32_MAX - sizeof(u32)) / greater(job.from_pitch, 1));
    return job;
}
