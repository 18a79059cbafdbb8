#include "cpu/resize/strips.h"

#include "kernels/resize/weighted_sum.h"
#include "operations/weight_table.h"

static void weigh_lines(uint8_t *out, const uint8_t *lines, size_t pitch, size_t size,
                        const int32_t *entry) {
    for (size_t next = 0; next < size; next += STRIP) {
        size_t at = next + STRIP <= size ? next : size - STRIP;
        const uint8_t *line = lines + at;
        int32_t sums[STRIP] = {0};
        for (int32_t tap = 0; tap < entry[ENTRY_COUNT]; tap++) {
            int32_t weight = paired_weight(entry, tap);
            for (size_t i = 0; i < STRIP; i++) sums[i] += line[tap * pitch + i] * weight;
        }
        for (size_t i = 0; i < STRIP; i++) {
            out[at + i] = (uint8_t)clamp_byte((sums[i] + HALF_LEVEL) >> BYTE_WEIGHT_BITS);
        }
    }
}

static void rows_to_vectors(uint8_t *vectors, uint8_t *const rows[STRIP], size_t size) {
    for (size_t at = 0; at < size; at++) {
        for (size_t row = 0; row < STRIP; row++) *vectors++ = rows[row][at];
    }
}

static void vectors_to_rows(const uint8_t *vectors, uint8_t *const rows[STRIP], size_t size) {
    for (size_t at = 0; at < size; at++) {
        for (size_t row = 0; row < STRIP; row++) rows[row][at] = *vectors++;
    }
}

const struct strip_loops PORTABLE_STRIP_LOOPS = {weigh_lines, rows_to_vectors, vectors_to_rows};
