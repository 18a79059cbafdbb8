/* The inner loops of 8-bit resizing, in portable C and in AVX2.
 *
 * Both passes weigh vectors of STRIP bytes. Down the columns those are pieces of rows. For the pass
 * across, STRIP rows are transposed first, which makes one loop serve any number of channels. */
#ifndef JP_CPU_RESIZE_STRIPS_H
#define JP_CPU_RESIZE_STRIPS_H

#include <stddef.h>
#include <stdint.h>

enum { STRIP = 32 };

/* An `entry` is an output's, in a table of TABLE_PAIRS. */
struct strip_loops {
    /* Weighs a line for each tap: `size` bytes, at least STRIP, `pitch` apart from `lines` on. */
    void (*weigh_lines)(uint8_t *out, const uint8_t *lines, size_t pitch, size_t size,
                        const int32_t *entry);
    /* Between STRIP rows of `size` bytes and `size` vectors. Rows may repeat. Only the portable
     * loops take a size below STRIP. */
    void (*rows_to_vectors)(uint8_t *vectors, uint8_t *const rows[STRIP], size_t size);
    void (*vectors_to_rows)(const uint8_t *vectors, uint8_t *const rows[STRIP], size_t size);
};

extern const struct strip_loops PORTABLE_STRIP_LOOPS;

/* Null unless AVX2 is used. */
const struct strip_loops *avx2_strip_loops(void);

#endif
