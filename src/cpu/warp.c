#include "cpu/warp.h"

#include "cpu/bands.h"
#include "image/format.h"
#include "kernels/warp/sample.h"

/* Rows are made in pieces of this many pixels, so that a turned source stays in the cache. */
enum { PIECE = 128 };

struct piece {
    const uint8_t *plane;
    uint8_t *pixels;
    uint32_t count;
    struct position positions[PIECE];
};

static inline void warp_bytes(const struct warp_job *job, const struct piece *piece, u32 taps,
                              u32 channels) {
    uint8_t *restrict pixel = piece->pixels;
    for (uint32_t i = 0; i < piece->count; i++, pixel += channels) {
        struct position at = piece->positions[i];
        bool within = all_within(first_tap(at.x, taps), taps, job->from_width) &&
                      all_within(first_tap(at.y, taps), taps, job->from_height);
        if (!within && is_off_source(job, at)) {
            if (job->border == BORDER_UNTOUCHED) continue;
            for (u32 c = 0; c < channels; c++) pixel[c] = (uint8_t)job->border_value[c];
            continue;
        }
        struct window window;
        open_window(job, at, taps, &window);
        if (within) {
            sum_within(job, piece->plane, taps, channels, &window);
        } else {
            sum_at_border(job, piece->plane, taps, &window);
        }
        UNROLL for (u32 c = 0; c < channels; c++) pixel[c] =
            (uint8_t)window_level(job, &window, taps, c);
    }
}

static inline void warp_with_taps(const struct warp_job *job, const struct piece *piece, u32 taps) {
    switch (job->channels) {
    case 1: warp_bytes(job, piece, taps, 1); break;
    case 3: warp_bytes(job, piece, taps, 3); break;
    default: warp_bytes(job, piece, taps, 4);
    }
}

ALSO_IN_AVX2 static void warp_piece(const struct warp_job *job, const struct piece *piece) {
    if (job->sample_bytes > 1) {
        for (uint32_t i = 0; i < piece->count; i++) {
            warp_deep_pixel(job, piece->plane, piece->positions[i],
                            piece->pixels + i * job->channels * job->sample_bytes);
        }
        return;
    }
    switch (job->taps) {
    case 1: warp_with_taps(job, piece, 1); break;
    case 2: warp_with_taps(job, piece, 2); break;
    case 4: warp_with_taps(job, piece, 4); break;
    default: warp_with_taps(job, piece, 6);
    }
}

static void find_positions(const struct warp_job *job, const jp_image *maps, uint32_t left,
                           uint32_t y, struct piece *piece) {
    for (uint32_t i = 0; !maps && i < piece->count; i++) {
        piece->positions[i] = matrix_position(job, left + i, y);
    }
    for (uint32_t i = 0; maps && i < piece->count; i++) {
        struct map_entry entry =
            read_maps(job, plane_row(&maps[0], 0, 0), plane_row(&maps[1], 0, 0), left + i, y);
        piece->positions[i] = mapped_position(job, entry);
    }
}

static void warp_band(const void *argument, struct band band) {
    const struct warp_call *call = argument;
    const jp_image *to = &call->to[band.image];
    const jp_image *maps = call->maps ? &call->maps[2 * band.image] : NULL;
    struct row_range rows = rows_of_band(band, to->height);
    struct piece piece;
    for (unsigned plane = 0; plane < plane_count(to); plane++) {
        struct warp_job job = plan_warp(call, band.image, plane);
        piece.plane = plane_row(&call->from[band.image], plane, 0);
        for (uint32_t left = 0; left < to->width; left += PIECE) {
            piece.count = lesser(PIECE, to->width - left);
            for (uint32_t y = rows.top; y < rows.end; y++) {
                piece.pixels = plane_row(to, plane, y) + left * job.channels * job.sample_bytes;
                find_positions(&job, maps, left, y, &piece);
                warp_piece(&job, &piece);
            }
        }
    }
}

void warp_on_cpu(const struct warp_call *call, struct threads *threads) {
    run_bands(threads, call->to, call->count, warp_band, call);
}
