#include "operations/weight_table.h"

#include <string.h>

#include "base/sizes.h"

size_t table_stride(const struct weight_table *table) {
    size_t taps = axis_max_taps(&table->axis);
    switch (table->layout) {
    case TABLE_QUADS: return round_up(taps, 4);
    case TABLE_ALIGNED_QUADS: return round_up(taps + 3, 4);
    default: return ENTRY_WEIGHTS + round_up(taps, 2);
    }
}

size_t table_bytes(const struct weight_table *table) {
    return table_stride(table) * table->axis.count * sizeof(int32_t);
}

static void split_into_pairs(int32_t *weights, uint32_t count) {
    if (count % 2) weights[count] = 0;
    for (uint32_t i = 0; i < count; i += 2) {
        int32_t a = weights[i], b = weights[i + 1], low = (1 << PAIR_LOW_BITS) - 1;
        weights[i] = (a & low) | (b & low) << 16;
        weights[i + 1] = (i32)((u16)(a >> PAIR_LOW_BITS) | (u32)(b >> PAIR_LOW_BITS) << 16);
    }
}

static void write_entry(const struct weight_table *table, struct axis_walk *walk, int32_t *entry) {
    struct span taps = axis_walk_next(walk, table->sample, entry + ENTRY_WEIGHTS);
    entry[ENTRY_FIRST] = (int32_t)taps.first, entry[ENTRY_COUNT] = (int32_t)taps.count;
    if (table->layout == TABLE_PAIRS) split_into_pairs(entry + ENTRY_WEIGHTS, taps.count);
}

static void write_quads(const struct weight_table *table, struct axis_walk *walk,
                        struct quad *quad) {
    enum { MARGIN = 3 };
    int32_t padded[MARGIN + MAX_QUAD_TAPS + MARGIN], *weights = padded + MARGIN;
    struct span taps = axis_walk_next(walk, JP_SAMPLE_U8, weights);
    memset(padded, 0, MARGIN * sizeof *padded);
    memset(weights + taps.count, 0, MARGIN * sizeof *padded);
    uint32_t lead = table->layout == TABLE_ALIGNED_QUADS ? taps.first % 4 : 0;
    uint32_t count = divide_up(lead + taps.count, 4);
    const u32 *w = (const u32 *)weights - lead;
    for (uint32_t i = 0; i < count; i++, w += 4, quad += table->axis.count) {
        *quad = (struct quad){(w[0] & 0xffff) | w[1] << 16, (w[2] & 0xffff) | w[3] << 16,
                              (w[0] >> 16 & 0xff) | (w[1] >> 8 & 0xff00) | (w[2] & 0xff0000) |
                                  (w[3] << 8 & 0xff000000),
                              (taps.first - lead) << QUAD_COUNT_BITS | count};
    }
}

void table_fill(const struct weight_table *table, void *memory) {
    const struct axis *axis = &table->axis;
    struct axis_walk walk = axis_walk_from(axis, axis->first);
    size_t stride = table_stride(table);
    for (uint32_t i = 0; i < axis->count; i++) {
        size_t place = axis->reversed ? axis->count - 1 - i : i;
        if (table->layout >= TABLE_QUADS) {
            write_quads(table, &walk, (struct quad *)memory + place);
        } else {
            write_entry(table, &walk, (int32_t *)memory + place * stride);
        }
    }
}
