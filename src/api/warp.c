/* jp_warp and jp_remap. */
#include "cpu/warp.h"
#include "api/operation.h"
#include "gpu/warp.h"
#include "image/check.h"
#include "image/format.h"
#include "operations/matrix.h"

/* Up to here, a perspective's 30 significant bits keep 8-bit samples within a level. */
static const uint32_t MAX_SOURCE_SIDE = 1U << 20;
static const int32_t MAX_ORIGIN = 1 << 24;

struct warp_operation {
    struct operation operation;
    struct warp_call call;
};

static const struct warp_call *call_of(const struct operation *operation) {
    return &((const struct warp_operation *)operation)->call;
}

static jp_status check_window(const jp_warp_options *options) {
    jp_bounds window = options->window, clamp = options->clamp;
    if (!(window.left <= window.right && window.top <= window.bottom && clamp.left <= clamp.right &&
          clamp.top <= clamp.bottom)) {
        return FAIL(JP_ERROR_ARGUMENT, "the window or the clamp ends before it begins");
    }
    if (is_given(window) ? options->border > JP_BORDER_UNTOUCHED : is_given(clamp)) {
        return FAIL(JP_ERROR_ARGUMENT,
                    "a clamp needs a window, and a window a constant or untouched border");
    }
    return JP_OK;
}

static jp_status check_options(const jp_warp_options *options) {
    if (!warp_taps(options->filter)) {
        return FAIL(JP_ERROR_ARGUMENT,
                    "filter %d is not nearest, bilinear, bicubic, Lagrange or Lanczos",
                    (int)options->filter);
    }
    if ((unsigned)options->border > JP_BORDER_BLEND) {
        return FAIL(JP_ERROR_ARGUMENT, "%d is not a kind of border", (int)options->border);
    }
    if (llabs(options->origin_x) > MAX_ORIGIN || llabs(options->origin_y) > MAX_ORIGIN) {
        return FAIL(JP_ERROR_ARGUMENT, "the origin lies beyond %d", MAX_ORIGIN);
    }
    TRY(check_window(options));
    return check_reserved(options->reserved, sizeof options->reserved, "jp_warp_options");
}

static jp_status check_map(const jp_image *map, const jp_image *to) {
    if (map->format != JP_FORMAT_GRAY || map->sample != JP_SAMPLE_F32) {
        return FAIL(JP_ERROR_ARGUMENT, "a map must be a grey image of floats");
    }
    if (map->width == to->width && map->height == to->height) return JP_OK;
    return FAIL(JP_ERROR_ARGUMENT, "a map is %ux%u, but the destination is %ux%u", map->width,
                map->height, to->width, to->height);
}

static jp_status check(const struct operation *operation, size_t index) {
    const struct warp_call *call = call_of(operation);
    const jp_image *from = &call->from[index];
    TRY(check_arithmetic_samples(from));
    for (unsigned plane = 0; plane < plane_count(from); plane++) {
        struct plane_shape shape = plane_shape(from, plane);
        unsigned cell = shape.subsample_x * shape.subsample_y;
        if (cell > 1 && (from->sample != JP_SAMPLE_U8 || cell % 3 == 0 || shape.channels > 2)) {
            return FAIL(JP_ERROR_UNSUPPORTED,
                        "a subsampled image must be 8-bit NV12, or planes subsampled by 2 or 4");
        }
    }
    if (from->width > MAX_SOURCE_SIDE || from->height > MAX_SOURCE_SIDE) {
        return FAIL(JP_ERROR_LIMIT, "a side of the source is above %u", MAX_SOURCE_SIDE);
    }
    if (call->matrices) return check_matrix(&call->matrices[index]);
    TRY(check_map(&call->maps[2 * index], &call->to[index]));
    return check_map(&call->maps[2 * index + 1], &call->to[index]);
}

static jp_status run_on_device(const struct operation *operation, struct table *table, size_t first,
                               size_t end) {
    return warp_on_device(call_of(operation), table, first, end);
}

static void run_on_cpu(const struct operation *operation, struct threads *threads) {
    warp_on_cpu(call_of(operation), threads);
}

static jp_status run_warp(jp_stream *stream, struct warp_call call,
                          const jp_warp_options *options) {
    if (call.count && !call.matrices && !call.maps) {
        return FAIL(JP_ERROR_ARGUMENT, "the array of matrices or maps is null");
    }
    TRY(read_options(&call.options, sizeof call.options, SIZE_THROUGH(jp_warp_options, reserved),
                     options));
    TRY(check_options(&call.options));
    struct warp_operation warp = {{.from = call.from,
                                   .to = call.to,
                                   .count = call.count,
                                   .rules = SAME_FORMAT,
                                   .maps = call.maps,
                                   .check = check,
                                   .count_jobs = one_job_a_plane,
                                   .run_on_device = run_on_device,
                                   .run_on_cpu = run_on_cpu},
                                  call};
    return run_operation(stream, &warp.operation);
}

jp_status jp_warp(jp_stream *stream, const jp_image *from, const jp_image *to,
                  const jp_matrix *matrices, size_t count, const jp_warp_options *options) {
    return run_warp(stream, (struct warp_call){from, to, matrices, NULL, count, {0}}, options);
}

jp_status jp_remap(jp_stream *stream, const jp_image *from, const jp_image *to,
                   const jp_image *maps, size_t count, const jp_warp_options *options) {
    return run_warp(stream, (struct warp_call){from, to, NULL, maps, count, {0}}, options);
}
