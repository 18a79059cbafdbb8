/* Finds where one block of a band ends, and which coefficients it adds, without their values.
 *
 * One thread does this for a whole scan, so only the delay from one symbol to the next counts. It
 * is two reads of local memory: the symbol's move, then the correction bits that the move passes.
 */
#ifndef JP_KERNELS_DECODE_SKIM_H
#define JP_KERNELS_DECODE_SKIM_H

#include "huffman.h"
#include "stream.h"

/* A move has its bits, without corrections, in the lowest five, and in the top byte the number of
 * zero coefficients that it takes. The end of a band takes END_OF_BLOCK plus the size of its run's
 * length. NO_MOVE also exceeds any block, so the symbol loop needs just one test. */
enum { MOVE_HAS_VALUE = 32, NO_MOVE = 128 << 8 };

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

struct skimmer {
    LOCAL const struct move_table *table;
    GLOBAL const u32 *words;
    u32 first, length; /* of the band */
    u32 widest_value;

    u32 bit;
    u32 run; /* blocks still to come that have no new coefficient */
    bool invalid;
};

/* A coefficient beyond 16 bits could become zero, which would make the masks wrong. */
FUNCTION u32 widest_value(GLOBAL const struct scan_job *scan) {
    return scan->refines ? 1 : 15 - scan->shift;
}

FUNCTION u32 move_of(u32 step, u32 widest) {
    u32 size = step_value_bits(step), advance = step_advance(step), bits = step_bits(step);
    if (step == 0 || step == INVALID_STEP || size > widest) return NO_MOVE;
    if (size || advance == 16) return advance << 8 | (size ? (u32)MOVE_HAS_VALUE : 0) | bits;
    return (END_OF_BLOCK + advance - 1) << 8 | (bits + advance - 1);
}

/* The caller adds the barrier. */
FUNCTION void load_move_table(LOCAL struct move_table *to, GLOBAL const u8 *memory,
                              GLOBAL const struct scan_job *scan) {
    GLOBAL const struct scan_tables *tables = AT(const struct scan_tables, memory, scan->tables_at);
    for (u32 i = thread_index(); i < 1 << MAX_LOOKUP_BITS; i += TRANSFORM_THREADS) {
        to->moves[i] = (u16)move_of(tables->steps[i] & 0xffff, widest_value(scan));
    }
    copy_to_local(&to->codes, tables->codes, sizeof to->codes, TRANSFORM_THREADS);
}

FUNCTION struct skimmer open_skimmer(LOCAL const struct move_table *table, GLOBAL const u8 *memory,
                                     GLOBAL const struct scan_job *scan) {
    struct skimmer skimmer = {table,
                              AT(const u32, memory, scan->stream_at),
                              scan->band_first,
                              scan->band_last + 1u - scan->band_first,
                              widest_value(scan),
                              0,
                              0,
                              false};
    return skimmer;
}

FUNCTION void list_zeros(LOCAL struct block_zeros *zeros, const struct skimmer *skimmer,
                         u64 nonzero) {
    u32 known = 0, is_known = 0;
    nonzero >>= skimmer->first;
    zeros->known_before[0] = 0;
    for (u32 i = 0; i < skimmer->length; i++, nonzero >>= 1) {
        zeros->known_before[i + 1 - known] = (u8)known;
        is_known = (u32)nonzero & 1;
        known += is_known;
    }
    zeros->known_before[skimmer->length + 1 - known] = (u8)known;
    zeros->last_rank = (u8)(skimmer->length - known + is_known);
    zeros->known = (u8)known;
}

/* How far one block has been read. */
struct skim {
    u32 rank;         /* zeros taken */
    u32 move, window; /* of the last symbol */
    u64 added;        /* bit n stands for the band's nth position, counting from 1 */
};

FUNCTION u32 look_up_move(const struct skimmer *skimmer, u32 window) {
    return skimmer->table->moves[window >> (32 - MAX_LOOKUP_BITS)];
}

/* Makes `move`, which is at the top of `window`, and those after it, up to the block's end or
 * NO_MOVE. That stands for a long code, or for more corrections than the bits read ahead span. The
 * skimmer's bit leaves out the block's corrections meanwhile. */
FUNCTION void make_moves(struct skimmer *skimmer, LOCAL const struct block_zeros *zeros,
                         struct skim *skim, u32 move, u32 window) {
    u32 last_rank = zeros->last_rank, at = skimmer->bit + zeros->known_before[skim->rank];
    do {
        u32 ahead = stream_window(skimmer->words + 1, at);
        skim->move = move, skim->window = window;
        skim->rank += move >> 8;
        skimmer->bit += move & 31;
        u32 known = zeros->known_before[lesser(skim->rank, last_rank)];
        u32 skip = skimmer->bit + known - at;
        window = funnel_left(window, ahead, skip);
        move = skip < 32 ? look_up_move(skimmer, window) : (u32)NO_MOVE;
        at += skip;
        skim->added |= (u64)(skim->move / MOVE_HAS_VALUE & 1) << ((skim->rank + known) & 63);
    } while (skim->rank < last_rank);
}

/* Returns the mask of the block's new coefficients. Its end starts or continues a run. */
FUNCTION u64 skim_symbols(struct skimmer *skimmer, LOCAL const struct block_zeros *zeros) {
    struct skim skim = {0, 0, 0, 0};
    u32 window = stream_window(skimmer->words, skimmer->bit), move = look_up_move(skimmer, window);
    for (;;) {
        make_moves(skimmer, zeros, &skim, move, window);
        if (skim.move != NO_MOVE) break;
        skim.rank -= NO_MOVE >> 8;
        window = stream_window(skimmer->words, skimmer->bit + zeros->known_before[skim.rank]);
        move = move_of(search_step(&skimmer->table->codes, window, 0, PLAIN_SYMBOLS),
                       skimmer->widest_value);
        if (move == NO_MOVE) {
            skimmer->invalid = true;
            break;
        }
    }
    u32 size = skim.move >> 8 & 15, bits = skim.move & 31;
    u32 run = funnel_left(1, skim.window << ((bits - size) & 31), size);
    skimmer->run = skim.move >> 8 >= END_OF_BLOCK ? run : 1;
    skimmer->invalid |= skim.move & MOVE_HAS_VALUE && skim.rank + zeros->known > skimmer->length;
    return skim.added << (skimmer->first - 1);
}

FUNCTION void skim_block(struct skimmer *skimmer, LOCAL const struct block_zeros *zeros,
                         LOCAL u64 *nonzero) {
    u32 known = zeros->known;
    if (!skimmer->run) *nonzero |= skim_symbols(skimmer, zeros);
    skimmer->bit += known;
    skimmer->run--;
}

#endif
