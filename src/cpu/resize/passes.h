/* The passes of a resize, over rows of interleaved samples in host memory. */
#ifndef JP_CPU_RESIZE_PASSES_H
#define JP_CPU_RESIZE_PASSES_H

#include "cpu/resize/strips.h"
#include "operations/weight_table.h"

struct rows {
    uint8_t *data;
    size_t pitch;
    uint32_t width, count;
    uint32_t first; /* the number of the row at `data` */
};

struct pass {
    const int32_t *entries;
    size_t stride;
    uint32_t channels, sample_bytes, maximum;
    const struct strip_loops *loops; /* for 8 full bits, whose tables are TABLE_PAIRS; else null */
};

static inline uint8_t *row_of(const struct rows *rows, size_t number) {
    return rows->data + (number - rows->first) * rows->pitch;
}

static inline const int32_t *entry_of(const struct pass *pass, size_t output) {
    return pass->entries + output * pass->stride;
}

/* `in` holds every row that the rows of `out` take. */
void filter_down(const struct pass *pass, const struct rows *in, const struct rows *out);

/* The two hold the same rows. Returns false if there is no memory. */
bool filter_across(const struct pass *pass, const struct rows *in, const struct rows *out);

/* Both passes at once, for outputs of one tap each. */
void pick_nearest(const struct pass *across, const struct pass *down, const struct rows *in,
                  const struct rows *out);

#endif
