/* Finds where one block of a refinement scan ends, and which coefficients it adds, without their
 * values.
 *
 * A symbol passes a number of zero coefficients, and every non-zero one among them costs a
 * correction bit (T.81, G.1.2.3). So a walk counts the zeros that it has taken, its rank, and a
 * list that other threads have made from the block's mask gives the corrections up to that rank:
 *
 *     coefficient    x  0  x  x  0  0  x  0      x: already non-zero
 *     rank              1        2  3     4
 *     known_before      1        3  3     4
 *
 * One thread does this for a long stretch, so only the delay from one symbol to the next counts. It
 * is two reads of local memory: the symbol's move, then the corrections at the new rank. */
#ifndef JP_KERNELS_DECODE_REFINEMENT_WALK_H
#define JP_KERNELS_DECODE_REFINEMENT_WALK_H

#include "band.h"

/* A move has its bits, without corrections, in the lowest five, and in the top byte the number of
 * zero coefficients that it takes. The end of a band takes END_OF_BLOCK plus the size of its run's
 * length. NO_MOVE also exceeds any block, so the symbol loop needs just one test. */
enum { MOVE_HAS_VALUE = 32, NO_MOVE = 128 << 8, SIXTEEN_ZEROS = 16 << 8 };

/* An encoder joins neighbouring runs, unless the first has grown too long for its buffer. */
enum { SHORT_RUN = 8 };

struct move_table {
    u16 moves[1 << MAX_LOOKUP_BITS];
    struct long_codes codes;
};

/* One block's coefficients within the band, as the earlier scans left them. 17 words, so that
 * neighbours use different banks. */
struct ALIGNED(4) block_zeros {
    u8 known_before[65]; /* the non-zero ones before the nth zero, counting from 1; then all */
    u8 last_rank;        /* the n at which the band ends */
    u8 known;
};

struct refinement_walker {
    LOCAL const struct move_table *table;
    GLOBAL const u32 *words;
    u32 first, length; /* of the band */

    u32 bit;
    u32 run; /* blocks still to come that have no new coefficient */
    bool invalid;
    bool unusual; /* it has read what is valid, but no known encoder writes */
    bool after_short_run;
};

FUNCTION u32 move_of(u32 step) {
    u32 size = step_value_bits(step), advance = step_advance(step), bits = step_bits(step);
    if (advance == END_OF_BLOCK) return (END_OF_BLOCK + size) << 8 | bits;
    if (step == 0 || step == INVALID_STEP || size > 1) return NO_MOVE;
    return advance << 8 | size * MOVE_HAS_VALUE | bits;
}

/* The caller adds the barrier. */
FUNCTION void load_move_table(LOCAL struct move_table *to, GLOBAL const u8 *memory,
                              GLOBAL const struct scan_job *scan, u32 threads) {
    GLOBAL const struct scan_tables *tables = AT(const struct scan_tables, memory, scan->tables_at);
    GLOBAL const uint4 *steps = (GLOBAL const uint4 *)tables->steps;
    UNROLL for (u32 first = 0; first < (1 << MAX_LOOKUP_BITS) / 4; first += threads) {
        u32 i = first + thread_index();
        uint4 four = steps[i];
        to->moves[4 * i] = (u16)move_of(four.x & 0xffff),
                      to->moves[4 * i + 1] = (u16)move_of(four.y & 0xffff);
        to->moves[4 * i + 2] = (u16)move_of(four.z & 0xffff),
                          to->moves[4 * i + 3] = (u16)move_of(four.w & 0xffff);
    }
    copy_to_local(&to->codes, tables->codes, sizeof to->codes, threads);
}

FUNCTION struct refinement_walker open_refinement(LOCAL const struct move_table *table,
                                                  GLOBAL const u8 *memory,
                                                  GLOBAL const struct scan_job *scan) {
    struct refinement_walker walker = {table,
                                       AT(const u32, memory, scan->stream_at),
                                       scan->band_first,
                                       scan->band_last + 1u - scan->band_first,
                                       0,
                                       0,
                                       false,
                                       false,
                                       false};
    return walker;
}

FUNCTION void list_zeros(LOCAL struct block_zeros *zeros, const struct refinement_walker *walker,
                         u64 nonzero) {
    u32 known = 0, is_known = 0;
    nonzero >>= walker->first;
    zeros->known_before[0] = 0;
    for (u32 i = 0; i < walker->length; i++, nonzero >>= 1) {
        zeros->known_before[i + 1 - known] = (u8)known;
        is_known = (u32)nonzero & 1;
        known += is_known;
    }
    zeros->known_before[walker->length + 1 - known] = (u8)known;
    zeros->last_rank = (u8)(walker->length - known + is_known);
    zeros->known = (u8)known;
}

/* How far one block has been read. */
struct block_progress {
    u32 rank;         /* zeros taken */
    u32 move, window; /* of the last symbol */
    u32 move_before;
    u64 added; /* bit n stands for the band's nth position, counting from 1 */
};

FUNCTION u32 look_up_move(const struct refinement_walker *walker, u32 window) {
    return walker->table->moves[window >> (32 - MAX_LOOKUP_BITS)];
}

/* Makes `move`, which is at the top of `window`, and those after it, up to the block's end or
 * NO_MOVE. That stands for a long code, or for more corrections than the bits read ahead span. The
 * walker's bit leaves out the block's corrections meanwhile. */
FUNCTION void make_moves(struct refinement_walker *walker, LOCAL const struct block_zeros *zeros,
                         struct block_progress *progress, u32 move, u32 window) {
    u32 last_rank = zeros->last_rank, at = walker->bit + zeros->known_before[progress->rank];
    do {
        u32 ahead = stream_window(walker->words + 1, at);
        progress->move_before = progress->move, progress->move = move, progress->window = window;
        progress->rank += move >> 8;
        walker->bit += move & 31;
        u32 known = zeros->known_before[lesser(progress->rank, last_rank)];
        u32 skip = walker->bit + known - at;
        window = funnel_left(window, ahead, skip);
        move = skip < 32 ? look_up_move(walker, window) : (u32)NO_MOVE;
        at += skip;
        progress->added |= (u64)(progress->move / MOVE_HAS_VALUE & 1)
                           << ((progress->rank + known) & 63);
    } while (progress->rank < last_rank);
}

/* For a block outside a run. Its end counts as one. */
FUNCTION u64 walk_symbols(struct refinement_walker *walker, LOCAL const struct block_zeros *zeros) {
    struct block_progress progress = {0, 0, 0, 0, 0};
    u32 window = stream_window(walker->words, walker->bit), move = look_up_move(walker, window);
    for (;;) {
        make_moves(walker, zeros, &progress, move, window);
        if (progress.move != NO_MOVE) break;
        progress.rank -= NO_MOVE >> 8, progress.move = progress.move_before;
        window = stream_window(walker->words, walker->bit + zeros->known_before[progress.rank]);
        move = move_of(search_step(&walker->table->codes, window, 0, BAND_SYMBOLS));
        if (move == NO_MOVE) {
            walker->invalid = true;
            break;
        }
    }
    bool starts_run = progress.move >> 8 >= END_OF_BLOCK;
    walker->run =
        starts_run ? run_length(progress.window, progress.move & 31, progress.move >> 8 & 15) : 1;
    walker->unusual |=
        ((starts_run ? progress.move_before : progress.move) & ~31u) == SIXTEEN_ZEROS;
    walker->unusual |= starts_run & !progress.move_before & walker->after_short_run;
    walker->after_short_run = starts_run & (walker->run < SHORT_RUN);
    walker->invalid |=
        progress.move & MOVE_HAS_VALUE && progress.rank + zeros->known > walker->length;
    return progress.added << (walker->first - 1);
}

/* Returns the mask of the block's new coefficients. */
FUNCTION u64 walk_refined_block(struct refinement_walker *walker,
                                LOCAL const struct block_zeros *zeros) {
    u32 known = zeros->known;
    u64 added = walker->run ? 0 : walk_symbols(walker, zeros);
    walker->bit += known;
    walker->run--;
    return added;
}

#endif
