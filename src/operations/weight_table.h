/* An axis's weights, laid out for the code that applies them. */
#ifndef JP_OPERATIONS_WEIGHT_TABLE_H
#define JP_OPERATIONS_WEIGHT_TABLE_H

#include "kernels/resize/jobs.h"
#include "operations/axis.h"

enum table_layout {
    /* For each output, table_stride words: its first tap, its number of taps, their weights. */
    TABLE_PLAIN,
    /* The same for 8-bit samples, but each two weights are one word of their low 15 bits and one
     * of their high bits, as 16-bit multipliers want them. */
    TABLE_PAIRS,
    /* The quads of kernels/resize/jobs.h: every output's first, then every output's second... */
    TABLE_QUADS,
    /* The same, with each output's taps padded in front to start on a multiple of four. */
    TABLE_ALIGNED_QUADS
};

enum { PAIR_LOW_BITS = 15 };

/* All that decides a table's contents. It has no padding. */
struct weight_table {
    struct axis axis;
    uint32_t layout; /* a table_layout */
    uint32_t sample; /* a jp_sample */
};

/* Words for each output. */
size_t table_stride(const struct weight_table *table);

size_t table_bytes(const struct weight_table *table);

void table_fill(const struct weight_table *table, void *memory);

/* The whole weight of a tap, from an entry of TABLE_PAIRS. */
static inline int32_t paired_weight(const int32_t *entry, int32_t tap) {
    const int32_t *pair = entry + ENTRY_WEIGHTS + (tap & ~1);
    int shift = tap % 2 * 16;
    return (int16_t)(pair[1] >> shift) * (1 << PAIR_LOW_BITS) + (int16_t)(pair[0] >> shift);
}

#endif
