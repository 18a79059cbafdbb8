/* Reads one block of a progressive AC scan, a band (T.81, G.1.2.2 and G.1.2.3).
 *
 * Bands are read twice: without values, to index the blocks and find any damage (first_bands.cl and
 * refinements.cl); and then here, every block at once.
 *
 * A block's index entry is twice its first bit, plus IN_A_RUN if an end-of-band run covers it. */
#ifndef JP_KERNELS_DECODE_BAND_H
#define JP_KERNELS_DECODE_BAND_H

#include "coefficients.h"
#include "huffman.h"
#include "stream.h"

enum { IN_A_RUN = 1 };

FUNCTION u64 band_positions(GLOBAL const struct scan_job *scan) {
    return ~(u64)0 << scan->band_first & ~(u64)0 >> (63 - scan->band_last);
}

struct band_reader {
    LOCAL const struct one_table *table;
    GLOBAL const u32 *words;
    u32 first, last, shift;
    u64 positions;
    bool refines;
    LOCAL const u32 *slots;
    LOCAL i16 *coefficients;

    u32 bit;
    bool ended; /* the block has no further new coefficient */
};

FUNCTION struct band_reader open_band(LOCAL const struct one_table *table, GLOBAL const u8 *memory,
                                      GLOBAL const struct scan_job *scan, u32 entry,
                                      LOCAL const u32 *slots, LOCAL i16 *coefficients) {
    struct band_reader reader = {table,
                                 AT(const u32, memory, scan->stream_at),
                                 scan->band_first,
                                 scan->band_last,
                                 scan->shift,
                                 band_positions(scan),
                                 scan->kind == SCAN_REFINEMENT,
                                 slots,
                                 coefficients,
                                 entry / 2,
                                 entry % 2 == IN_A_RUN};
    return reader;
}

FUNCTION u32 lowest_position(u64 mask) {
    u32 low = (u32)mask;
    return low ? lowest_bit_index(low) : 32 + lowest_bit_index((u32)(mask >> 32));
}

FUNCTION LOCAL i16 *band_coefficient(const struct band_reader *reader, u32 position) {
    return coefficient_in(reader->coefficients, reader->slots[position]);
}

/* Takes the next symbol. Returns its step, or zero if it starts a run. */
FUNCTION u32 read_band_symbol(struct band_reader *reader, u32 *window) {
    *window = stream_window(reader->words, reader->bit);
    u32 step = next_step(reader->table, *window, MAX_LOOKUP_BITS, BAND_SYMBOLS);
    reader->bit += step_bits(step);
    reader->ended = step_advance(step) == END_OF_BLOCK;
    return reader->ended ? 0 : step;
}

FUNCTION u64 start_block(struct band_reader *reader) {
    u64 added = 0;
    for (u32 next = reader->first, window; !reader->ended && next <= reader->last;) {
        u32 step = read_band_symbol(reader, &window), size = step_value_bits(step);
        next += step_advance(step);
        if (!size) continue;
        added |= (u64)1 << ((next - 1) & 63);
        *band_coefficient(reader, next - 1) =
            (i16)(step_value(step, window) * (1 << reader->shift));
    }
    return added;
}

/* Takes one bit for each of the non-zero coefficients in `mask`. */
FUNCTION void correct(struct band_reader *reader, u64 mask) {
    for (i32 unit = 1 << reader->shift; mask; mask &= mask - 1, reader->bit++) {
        if (!(reader->words[reader->bit / 32] << reader->bit % 32 >> 31)) continue;
        LOCAL i16 *coefficient = band_coefficient(reader, lowest_position(mask));
        *coefficient = (i16)(*coefficient + (*coefficient < 0 ? -unit : unit));
    }
}

/* A symbol's run counts only coefficients that are still zero. Those that it passes over and that
 * are not get a correction bit each. */
FUNCTION u64 refine_block(struct band_reader *reader, u64 nonzero) {
    u64 zeros = ~nonzero & reader->positions, known = nonzero & reader->positions, added = 0;
    u32 next = reader->first, window;
    while (!reader->ended && next <= reader->last) {
        u32 step = read_band_symbol(reader, &window), size = step_value_bits(step);
        if (!step) break;
        NO_UNROLL for (u32 left = step_advance(step); left > 1; left--) zeros &= zeros - 1;
        if (!zeros) break;
        u32 position = lowest_position(zeros);
        u64 target = zeros & (0 - zeros);
        zeros ^= target;
        added |= size ? target : 0;
        correct(reader, known & (target - 1) & ~(u64)0 << next);
        if (size) {
            *band_coefficient(reader, position) =
                (i16)(step_value(step, window) * (1 << reader->shift));
        }
        next = position + 1;
    }
    correct(reader, known & ~(u64)1 << (next - 1));
    return added;
}

/* Returns the block's new mask of non-zero coefficients. */
FUNCTION u64 read_band_block(struct band_reader *reader, u64 nonzero) {
    return nonzero | (reader->refines ? refine_block(reader, nonzero) : start_block(reader));
}

#endif
