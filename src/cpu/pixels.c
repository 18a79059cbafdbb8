#include "cpu/pixels.h"

#include <string.h>

#include "cpu/bands.h"
#include "cpu/place.h"
#include "image/format.h"
#include "image/turn.h"

enum { STRIP_ROWS = 32, MAX_PIXEL_BYTES = 16 };

/* Pixel i of `a` changes places with the pixel i steps from `b`. */
static inline void swap_pixels(uint8_t *a, uint8_t *b, ptrdiff_t step, size_t count, size_t bytes) {
    for (size_t i = 0; i < count; i++) {
        uint8_t kept[MAX_PIXEL_BYTES];
        memcpy(kept, a + i * bytes, bytes);
        memcpy(a + i * bytes, b + (ptrdiff_t)i * step, bytes);
        memcpy(b + (ptrdiff_t)i * step, kept, bytes);
    }
}

/* The rows may be the same one. Constant sizes turn each memcpy into a move or two. */
static void swap_rows(uint8_t *a, uint8_t *b, struct plane_shape shape, bool reversed) {
    size_t bytes = shape.pixel_bytes, count = a != b ? shape.width : shape.width / 2;
    if (!reversed) {
        if (a != b) swap_pixels(a, b, 1, count * bytes, 1);
        return;
    }
    b += (shape.width - 1) * bytes;
    switch (bytes) {
    case 1: swap_pixels(a, b, -1, count, 1); break;
    case 3: swap_pixels(a, b, -3, count, 3); break;
    case 4: swap_pixels(a, b, -4, count, 4); break;
    default: swap_pixels(a, b, -(ptrdiff_t)bytes, count, bytes);
    }
}

static void mirror_in_place(const jp_image *image, unsigned plane, unsigned turn,
                            struct band band) {
    struct plane_shape shape = plane_shape(image, plane);
    struct row_range rows =
        rows_of_band(band, turn & FLIP_Y ? (shape.height + 1) / 2 : shape.height);
    for (uint32_t y = rows.top; y < rows.end; y++) {
        uint32_t partner = turn & FLIP_Y ? shape.height - 1 - y : y;
        swap_rows(plane_row(image, plane, y), plane_row(image, plane, partner), shape,
                  turn & FLIP_X);
    }
}

static void orient_band(const void *argument, struct band band) {
    const struct orient_call *call = argument;
    const jp_image *from = &call->from[band.image], *to = &call->to[band.image];
    unsigned turn = turn_of(call->orientations[band.image]);
    for (unsigned plane = 0; plane < plane_count(from); plane++) {
        if (plane_row(from, plane, 0) == plane_row(to, plane, 0)) {
            mirror_in_place(to, plane, turn, band);
            continue;
        }
        struct plane_shape shape = plane_shape(from, plane);
        struct row_range rows = rows_of_band(band, shape.height);
        for (uint32_t top = rows.top; top < rows.end; top += STRIP_ROWS) {
            place_rows(to, plane, turn,
                       (struct stored_rows){plane_row(from, plane, top), shape.pixel_bytes,
                                            from->planes[plane].pitch, top,
                                            lesser(STRIP_ROWS, rows.end - top)});
        }
    }
}

void orient_on_cpu(const struct orient_call *call, struct threads *threads) {
    run_bands(threads, call->from, call->count, orient_band, call);
}

/* The rules of a run of samples that holds whole pixels of any format, laid out for vectors. */
enum { RUN = 192 };
struct rule_run {
    u32 low[RUN], high[RUN], below[RUN], above[RUN];
    bool binary;
};

static inline void threshold_run(const struct rule_run *restrict rules, const uint8_t *from,
                                 uint8_t *to, u32 count, u32 bytes) {
    u32 values[RUN];
    for (size_t i = 0; i < count; i++) {
        struct threshold_rule rule = {rules->low[i], rules->high[i], rules->below[i],
                                      rules->above[i]};
        values[i] =
            threshold_sample(load_sample(from + i * bytes, bytes), rule, bytes == 4, rules->binary);
    }
    for (size_t i = 0; i < count; i++) store_sample(to + i * bytes, bytes, values[i]);
}

ALSO_IN_AVX2 static void threshold_row(const struct threshold_job *job,
                                       const struct rule_run *rules, const uint8_t *from,
                                       uint8_t *to) {
    for (u32 at = 0; at < job->row_bytes; at += RUN * job->sample_bytes) {
        u32 count = lesser(RUN, (job->row_bytes - at) / job->sample_bytes);
        switch (job->sample_bytes) {
        case 1: threshold_run(rules, from + at, to + at, count, 1); break;
        case 2: threshold_run(rules, from + at, to + at, count, 2); break;
        default: threshold_run(rules, from + at, to + at, count, 4);
        }
    }
}

static void threshold_band(const void *argument, struct band band) {
    const struct threshold_call *call = argument;
    const jp_image *from = &call->from[band.image], *to = &call->to[band.image];
    for (unsigned plane = 0; plane < plane_count(from); plane++) {
        struct threshold_job job = plan_threshold(call, band.image, plane);
        struct rule_run rules = {.binary = job.binary};
        for (unsigned i = 0; i < RUN; i++) {
            struct threshold_rule rule = job.rules[i % job.channels];
            rules.low[i] = rule.low, rules.high[i] = rule.high;
            rules.below[i] = rule.below, rules.above[i] = rule.above;
        }
        struct row_range rows = rows_of_band(band, job.rows);
        for (uint32_t y = rows.top; y < rows.end; y++) {
            threshold_row(&job, &rules, plane_row(from, plane, y), plane_row(to, plane, y));
        }
    }
}

void threshold_on_cpu(const struct threshold_call *call, struct threads *threads) {
    run_bands(threads, call->from, call->count, threshold_band, call);
}
