/* Turns a picture without leaving its DCT blocks. The blocks change places as pixels would. Within
 * one, a flip negates the odd frequencies along its axis, and a transpose swaps the axes. */
#ifndef JP_KERNELS_BLOCK_TURN_H
#define JP_KERNELS_BLOCK_TURN_H

#include "portable.h"
#include "turn.h"

/* One of `columns` by `rows` blocks. */
struct block_place {
    u32 column, row, columns, rows;
};

FUNCTION struct block_place turned_place(struct block_place from, u32 turn) {
    if (turn & FLIP_X) from.column = from.columns - 1 - from.column;
    if (turn & FLIP_Y) from.row = from.rows - 1 - from.row;
    struct block_place transposed = {from.row, from.column, from.rows, from.columns};
    return turn & TRANSPOSE ? transposed : from;
}

/* Where a turned block's coefficient or quantiser comes from. Both indexes go by rows. */
FUNCTION u32 source_index(u32 index, u32 turn) {
    return turn & TRANSPOSE ? index % 8 * 8 + index / 8 : index;
}

/* 1 or -1, for the coefficient that comes from this index. */
FUNCTION i32 turned_sign(u32 source, u32 turn) {
    u32 is_negated = (turn & FLIP_X ? source : 0) ^ (turn & FLIP_Y ? source / 8 : 0);
    return is_negated & 1 ? -1 : 1;
}

#endif
