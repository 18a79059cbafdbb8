#include "cpu/warp.h"

#include "cpu/slices.h"
#include "cpu/warp_avx2.h"
#include "image/format.h"
#include "kernels/warp/sample.h"

/* Rows are made in pieces of this many pixels, so that a rotated source stays in the cache. */
enum { PIECE = 128 };

struct piece {
    const uint8_t *plane;
    uint8_t *pixels;
    uint32_t count;
    struct position positions[PIECE];
};

/* The job is copied so that no store can seem to change it. */
static inline void warp_bytes(struct warp_job job, const struct piece *piece, u32 taps,
                              u32 channels, bool vectors) {
    const uint8_t *plane = piece->plane;
    uint8_t *pixel = piece->pixels;
    vectors = vectors && taps > 1 && channels > 2;
    for (uint32_t i = 0, count = piece->count; i < count; i++, pixel += channels) {
        struct position at = piece->positions[i];
        if (!is_inner(&job, first_tap(at.x, taps), first_tap(at.y, taps), taps, vectors)) {
            warp_any_pixel(&job, plane, at, taps, pixel);
            continue;
        }
        struct window window;
        open_window(&job, at, taps, &window);
        if (vectors) {
            warp_pixel_with_avx2(&job, plane, &window, taps, channels, pixel);
            continue;
        }
        sum_within(&job, plane, taps, channels, &window);
        UNROLL for (u32 c = 0; c < channels; c++) pixel[c] =
            (uint8_t)window_level(&job, &window, taps, c);
    }
}

static inline void warp_with_taps(const struct warp_job *job, const struct piece *piece, u32 taps,
                                  bool vectors) {
    switch (job->channels) {
    case 1: warp_bytes(*job, piece, taps, 1, vectors); break;
    case 2: warp_bytes(*job, piece, taps, 2, vectors); break;
    case 3: warp_bytes(*job, piece, taps, 3, vectors); break;
    default: warp_bytes(*job, piece, taps, 4, vectors);
    }
}

static inline void warp_with_filter(const struct warp_job *job, const struct piece *piece,
                                    bool vectors) {
    switch (job->taps) {
    case 1: warp_with_taps(job, piece, 1, vectors); break;
    case 2: warp_with_taps(job, piece, 2, vectors); break;
    case 4: warp_with_taps(job, piece, 4, vectors); break;
    default: warp_with_taps(job, piece, 6, vectors);
    }
}

AVX2 __attribute__((flatten)) static void warp_with_avx2(const struct warp_job *job,
                                                         const struct piece *piece) {
    warp_with_filter(job, piece, true);
}

__attribute__((flatten)) static void warp_piece(const struct warp_job *job,
                                                const struct piece *piece) {
    if (job->sample_bytes == 1) {
        uses_avx2() ? warp_with_avx2(job, piece) : warp_with_filter(job, piece, false);
        return;
    }
    for (uint32_t i = 0; i < piece->count; i++) {
        warp_deep_pixel(job, piece->plane, piece->positions[i],
                        piece->pixels + i * job->channels * job->sample_bytes);
    }
}

static void find_positions(const struct warp_job *restrict job, const jp_image *maps, size_t image,
                           uint32_t left, uint32_t y, struct piece *restrict piece) {
    bool has_maps = job->mapping == MAPPING_MAPS;
    const uint8_t *x_map = has_maps ? plane_row(&maps[2 * image], 0, 0) : NULL;
    const uint8_t *y_map = has_maps ? plane_row(&maps[2 * image + 1], 0, 0) : NULL;
    if (is_subsampled(job)) {
        for (uint32_t i = 0; i < piece->count; i++)
            piece->positions[i] = chroma_position(job, x_map, y_map, left + i, y);
    } else if (has_maps) {
        for (uint32_t i = 0; i < piece->count; i++)
            piece->positions[i] = through_window(
                job, mapped_position(job, read_maps(job, x_map, y_map, left + i, y)));
    } else {
        for (uint32_t i = 0; i < piece->count; i++)
            piece->positions[i] = matrix_position(job, left + i, y);
    }
}

static void warp_slice(const void *argument, struct slice slice) {
    const struct warp_call *call = argument;
    const jp_image *to = &call->to[slice.image];
    struct piece piece;
    for (unsigned plane = 0; plane < plane_count(to); plane++) {
        struct warp_job job = plan_warp(call, slice.image, plane);
        struct row_range rows = rows_of_slice(slice, job.height);
        piece.plane = plane_row(&call->from[slice.image], plane, 0);
        for (uint32_t left = 0; left < job.width; left += PIECE) {
            piece.count = lesser(PIECE, job.width - left);
            for (uint32_t y = rows.top; y < rows.end; y++) {
                piece.pixels = plane_row(to, plane, y) + left * job.channels * job.sample_bytes;
                find_positions(&job, call->maps, slice.image, left, y, &piece);
                warp_piece(&job, &piece);
            }
        }
    }
}

void warp_on_cpu(const struct warp_call *call, struct threads *threads) {
    run_slices(threads, call->to, call->count, warp_slice, call);
}
