#include "cpu/resize/passes.h"

#include <stdlib.h>
#include <string.h>

#include "base/system.h"
#include "kernels/resize/weighted_sum.h"

#define SPECIALIZED static inline __attribute__((always_inline))

/* With fewer rows, a strip is mostly repeats, in time and in memory. */
enum { FEWEST_STRIP_ROWS = 4 };

/* `count` neighbouring samples of one output, whose taps are `step` bytes apart. */
SPECIALIZED void weigh_samples_of(uint32_t bytes, const struct pass *pass, uint8_t *out,
                                  const uint8_t *taps, size_t step, size_t count,
                                  const int32_t *entry) {
    for (size_t at = 0; at < count * bytes; at += bytes) {
        struct weighted_sum sum = begin_sum(load_sample(taps + at, bytes));
        for (int32_t tap = 0; tap < entry[ENTRY_COUNT]; tap++) {
            int32_t weight = bytes == 1 ? paired_weight(entry, tap) : entry[ENTRY_WEIGHTS + tap];
            add_to_sum(&sum, bytes, load_sample(taps + tap * step + at, bytes), weight);
        }
        store_sample(out + at, bytes, end_sum(&sum, bytes, pass->maximum));
    }
}

SPECIALIZED void weigh_samples(const struct pass *pass, uint8_t *out, const uint8_t *taps,
                               size_t step, size_t count, const int32_t *entry) {
    switch (pass->sample_bytes) {
    case 1: weigh_samples_of(1, pass, out, taps, step, count, entry); break;
    case 2: weigh_samples_of(2, pass, out, taps, step, count, entry); break;
    default: weigh_samples_of(4, pass, out, taps, step, count, entry);
    }
}

void filter_down(const struct pass *pass, const struct rows *in, const struct rows *out) {
    size_t samples = (size_t)out->width * pass->channels;
    for (size_t y = out->first; y < out->first + out->count; y++) {
        const int32_t *entry = entry_of(pass, y);
        const uint8_t *taps = row_of(in, entry[ENTRY_FIRST]);
        if (pass->loops && samples >= STRIP) {
            pass->loops->weigh_lines(row_of(out, y), taps, in->pitch, samples, entry);
        } else {
            weigh_samples(pass, row_of(out, y), taps, in->pitch, samples, entry);
        }
    }
}

static void filter_row(const struct pass *pass, const uint8_t *in, uint8_t *out, uint32_t width) {
    size_t step = (size_t)pass->channels * pass->sample_bytes;
    for (size_t x = 0; x < width; x++) {
        const int32_t *entry = entry_of(pass, x);
        weigh_samples(pass, out + x * step, in + entry[ENTRY_FIRST] * step, step, pass->channels,
                      entry);
    }
}

static void list_strip(const struct rows *rows, uint32_t top, uint8_t *list[STRIP]) {
    for (uint32_t i = 0; i < STRIP; i++) {
        list[i] = rows->data + lesser(top + i, rows->count - 1) * rows->pitch;
    }
}

/* Rows too short for the vector code go through the portable loops. */
static const struct strip_loops *loops_for(const struct pass *pass, size_t size) {
    return size >= STRIP ? pass->loops : &PORTABLE_STRIP_LOOPS;
}

static bool filter_strips(const struct pass *pass, const struct rows *in, const struct rows *out) {
    size_t in_size = (size_t)in->width * pass->channels, step = (size_t)pass->channels * STRIP;
    size_t out_size = (size_t)out->width * pass->channels;
    uint8_t *vectors = allocate_aligned(STRIP, (in_size + out_size) * STRIP), *rows[STRIP];
    if (!vectors) return false;
    uint8_t *results = vectors + in_size * STRIP;
    for (uint32_t top = 0; top < in->count; top += STRIP) {
        list_strip(in, top, rows);
        loops_for(pass, in_size)->rows_to_vectors(vectors, rows, in_size);
        for (size_t x = 0; x < out->width; x++) {
            const int32_t *entry = entry_of(pass, x);
            pass->loops->weigh_lines(results + x * step, vectors + entry[ENTRY_FIRST] * step, step,
                                     step, entry);
        }
        list_strip(out, top, rows);
        loops_for(pass, out_size)->vectors_to_rows(results, rows, out_size);
    }
    free_aligned(vectors);
    return true;
}

bool filter_across(const struct pass *pass, const struct rows *in, const struct rows *out) {
    if (pass->loops && in->count >= FEWEST_STRIP_ROWS) return filter_strips(pass, in, out);
    for (size_t y = in->first; y < in->first + in->count; y++) {
        filter_row(pass, row_of(in, y), row_of(out, y), out->width);
    }
    return true;
}

SPECIALIZED void pick_pixels(size_t size, struct pass across, const uint8_t *in, uint8_t *out,
                             uint32_t width) {
    for (size_t x = 0; x < width; x++) {
        memcpy(out + x * size, in + entry_of(&across, x)[ENTRY_FIRST] * size, size);
    }
}

void pick_nearest(const struct pass *across, const struct pass *down, const struct rows *in,
                  const struct rows *out) {
    size_t size = (size_t)across->channels * across->sample_bytes;
    const uint8_t *previous = NULL;
    for (size_t y = out->first; y < out->first + out->count; y++) {
        const uint8_t *from = row_of(in, entry_of(down, y)[ENTRY_FIRST]);
        uint8_t *to = row_of(out, y);
        switch (from == previous ? 0 : size) {
        case 0: memcpy(to, to - out->pitch, out->width * size); break;
        case 1: pick_pixels(1, *across, from, to, out->width); break;
        case 3: pick_pixels(3, *across, from, to, out->width); break;
        case 4: pick_pixels(4, *across, from, to, out->width); break;
        default: pick_pixels(size, *across, from, to, out->width);
        }
        previous = from;
    }
}
