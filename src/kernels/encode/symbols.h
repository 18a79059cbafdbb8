/* Turns a block's coefficients into Huffman symbols (T.81, F.1.2), to count, measure or write them.
 * A block depends only on its component's previous DC, so each has a thread of its own. */
#ifndef JP_KERNELS_ENCODE_SYMBOLS_H
#define JP_KERNELS_ENCODE_SYMBOLS_H

#include "../group.h"
#include "jobs.h"

enum { END_OF_BLOCK = 0x00, SIXTEEN_ZEROS = 0xf0 };

/* Known at compile time, so that each kernel holds only its own case. */
enum symbol_use { COUNT_SYMBOLS, MEASURE_SYMBOLS, WRITE_SYMBOLS };

struct coder {
    LOCAL u32 *table; /* counts or codes */
    u32 bits;         /* when writing: those of `pending` that are not yet stored */
    u64 pending;
    GLOBAL u32 *stream;
    u32 word; /* of the stream, that `pending` belongs in */
};

/* A group's tile. */
struct tile {
    GLOBAL u8 *part;
    GLOBAL const struct encode_job *job;
    GLOBAL const struct coded_scan *scan;
    u32 index;
};

FUNCTION struct tile this_tile(GLOBAL u8 *workspace, struct encode_part layout) {
    struct tile tile;
    tile.part = workspace + layout.start;
    u32 owner = AT(const u16, tile.part, layout.tile_owners_at)[group_index()];
    tile.job = AT(const struct encode_job, tile.part, layout.jobs_at) + owner;
    tile.scan = AT(const struct coded_scan, tile.part, layout.scans_at) + owner;
    tile.index = group_index() - tile.job->first_tile;
    return tile;
}

/* Blocks share their first and last words with their neighbours, so the stream starts as zeros. */
FUNCTION void put_bits(struct coder *coder, u32 bits, u32 count) {
    coder->pending = coder->pending << count | bits;
    coder->bits += count;
    if (coder->bits < 32) return;
    coder->bits -= 32;
    atomic_or(coder->stream + coder->word++, (u32)(coder->pending >> coder->bits));
}

FUNCTION void put_symbol(struct coder *coder, enum symbol_use use, u32 symbol, u32 value_bits) {
    if (use == COUNT_SYMBOLS) {
        atomic_add(&coder->table[symbol], 1u);
        return;
    }
    u32 entry = coder->table[symbol], length = entry % (1 << CODE_LENGTH_BITS);
    if (use == MEASURE_SYMBOLS) coder->bits += length;
    if (use == WRITE_SYMBOLS) put_bits(coder, entry >> CODE_LENGTH_BITS | value_bits, length);
}

/* The symbol is `first` plus the value's size. */
FUNCTION void put_value(struct coder *coder, enum symbol_use use, u32 first, i32 value) {
    u32 size = 32 - clz((u32)(value < 0 ? -value : value));
    put_symbol(coder, use, first + size, (u32)(value + (value >> 31)) & ~(~0u << size));
}

FUNCTION i32 value_in(uint4 values, u32 i) {
    u32 pair = i < 2 ? values.x : i < 4 ? values.y : i < 6 ? values.z : values.w;
    return i % 2 ? (i32)pair >> 16 : (i16)pair;
}

/* `next` is the position after the last coefficient that was coded. Only an octet's first value can
 * have sixteen zeros before it. */
FUNCTION void put_octet(struct coder *coder, enum symbol_use use, uint4 values, u32 octet,
                        u32 *next) {
    u32 start = 8 * octet;
    if (start + 7 >= *next + 16) {
        u32 first = 7;
        UNROLL for (u32 i = 7; i-- > 0;) first = value_in(values, i) ? i : first;
        NO_UNROLL for (; start + first >= *next + 16; *next += 16) {
            put_symbol(coder, use, SIXTEEN_ZEROS, 0);
        }
    }
    u32 run = 16 * (start - *next); /* as in a symbol, for a value at the octet's start */
    UNROLL for (u32 i = 0; i < 8; i++) {
        if (!value_in(values, i)) continue;
        put_value(coder, use, run + 16 * i, value_in(values, i));
        run = 0 - 16 * (i + 1);
    }
    *next = start - (u32)((i32)run / 16);
}

/* `coder->table` comes in as luma's. */
FUNCTION void put_block(struct coder *coder, enum symbol_use use, struct tile tile, u32 block) {
    GLOBAL const struct encode_job *job = tile.job;
    GLOBAL const uint4 *coefficients = AT(const uint4, tile.part, job->coefficients_at);
    uint4 values = coefficients[block];
    u32 octets = tile.part[job->octets_at + block] & ~1u, blocks = job->blocks;
    u32 place = block % job->mcu_blocks, luma_blocks = job->sampling_x * job->sampling_y;
    u32 back = place >= luma_blocks ? job->mcu_blocks
               : place              ? 1
                                    : job->mcu_blocks - luma_blocks + 1;
    i32 previous = block % job->interval_blocks < back ? 0 : (i16)coefficients[block - back].x;
    if (place >= luma_blocks) coder->table += SLOT_SYMBOLS;

    put_value(coder, use, DC_SYMBOLS_AT, (i16)values.x - previous);
    values.x &= 0xffff0000;
    u32 next = 1;
    NO_UNROLL for (u32 octet = 0; octet < 8; octets &= octets - 1) {
        /* The next octet is on its way while this one is coded. */
        u32 later = lowest_bit_index(octets);
        uint4 later_values = values;
        if (octets) later_values = coefficients[later * blocks + block];
        put_octet(coder, use, values, octet, &next);
        octet = later, values = later_values;
    }
    if (next < 64) put_symbol(coder, use, END_OF_BLOCK, 0);
}

#endif
