/* For a lossless job: stores a decoded block, turned, where the entropy coder takes it from. That
 * store starts as blank blocks, so the coder meets nothing that it cannot code, whatever the file.
 */
#ifndef JP_KERNELS_DECODE_MOVE_H
#define JP_KERNELS_DECODE_MOVE_H

#include "../block_turn.h"
#include "../dialect.h"
#include "../zigzag.h"
#include "coefficients.h"

/* What 8-bit samples can give, and all that Huffman tables need have symbols for. */
enum { LARGEST_COEFFICIENT = 1023 };

/* Leaves the DC out, and raises `largest` to the size of each value. */
FUNCTION uint4 turned_octet(LOCAL const i16 *coefficients, u32 octet, u32 turn, u32 *largest) {
    u32 halves[8];
    UNROLL for (u32 i = 0; i < 8; i++) {
        u32 source = source_index(natural_order[8 * octet + i], turn);
        i32 value = source ? coefficients[coefficient_place(source)] : 0;
        *largest = greater(*largest, (u32)(value < 0 ? -value : value));
        halves[i] = (u16)(value * turned_sign(source, turn));
    }
    uint4 values;
    values.x = halves[1] << 16 | halves[0], values.y = halves[3] << 16 | halves[2];
    values.z = halves[5] << 16 | halves[4], values.w = halves[7] << 16 | halves[6];
    return values;
}

/* Blocks that only fill an MCU repeat the DC of the one before them. Counts those after this one.
 */
FUNCTION u32 fillers_after(struct block_move move, struct block_place to) {
    u32 to_right = move.across - 1 - to.column % move.across;
    u32 below = to.row + 1 == to.rows ? move.down - 1 - to.row % move.down : 0;
    return to.column + 1 == to.columns || !to_right ? to_right + below * move.across : 0;
}

/* Returns false, and leaves the block blank, if a coefficient is too large. */
FUNCTION bool move_block(GLOBAL u8 *memory, struct block_move move, struct block_place from, i16 dc,
                         LOCAL const i16 *coefficients) {
    struct block_place to = turned_place(from, move.turn);
    u32 mcu = to.row / move.down * move.mcus_across + to.column / move.across;
    u32 stored = mcu * move.mcu_blocks + move.first_place + to.row % move.down * move.across +
                 to.column % move.across;
    GLOBAL uint4 *out = AT(uint4, memory, move.values_at) + stored;
    u32 octets = 1, largest = (u32)(dc < 0 ? ~dc : dc);
    NO_UNROLL for (u32 octet = 1; octet < 8; octet++) {
        uint4 values = turned_octet(coefficients, octet, move.turn, &largest);
        if (!(values.x | values.y | values.z | values.w)) continue;
        out[octet * move.blocks] = values;
        octets |= 1 << octet;
    }
    uint4 first = turned_octet(coefficients, 0, move.turn, &largest);
    if (largest > LARGEST_COEFFICIENT) return false;
    first.x |= (u16)dc;
    *out = first;
    memory[move.values_at + move.blocks * 128 + stored] = (u8)octets;
    for (u32 i = fillers_after(move, to); i; i--) *(GLOBAL i16 *)(out + i) = dc;
    return true;
}

#endif
