/* Turns a block's coefficients into Huffman symbols (T.81, F.1.2 and G.1.2), to count, measure or
 * write them. A block depends only on its component's previous DC, or on the length of the
 * end-of-band run that it starts, so each has a thread of its own. */
#ifndef JP_KERNELS_ENCODE_SYMBOLS_H
#define JP_KERNELS_ENCODE_SYMBOLS_H

#include "tile.h"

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

/* How far a block's AC coefficients have been coded. */
struct progress {
    u32 next; /* the position after the last one that had a symbol */

    /* In a refinement, what has been passed since then: */
    u64 corrections; /* the latest in the lowest bit */
    u32 waiting;     /* a byte for each sixteen zeros: the corrections that came among them */
};

/* Blocks share their first and last words with their neighbours, so the stream starts as zeros. */
FUNCTION void put_bits(struct coder *coder, enum symbol_use use, u32 bits, u32 count) {
    coder->bits += count;
    if (use != WRITE_SYMBOLS) return;
    coder->pending = coder->pending << count | bits;
    if (coder->bits < 32) return;
    coder->bits -= 32;
    atomic_or(coder->stream + coder->word++, (u32)(coder->pending >> coder->bits));
}

FUNCTION void put_symbol(struct coder *coder, enum symbol_use use, u32 symbol, u32 value_bits) {
    if (use == COUNT_SYMBOLS) {
        atomic_add(&coder->table[symbol], 1u);
        return;
    }
    u32 entry = coder->table[symbol];
    put_bits(coder, use, entry >> CODE_LENGTH_BITS | value_bits, entry % (1 << CODE_LENGTH_BITS));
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

/* Only an octet's first value can have sixteen zeros before it. Only the first octet may be all
 * zeros. */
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

/* ---- What an AC scan sees of an octet ---- */

/* Divides both halves by 2^shift towards zero, and keeps those that the lowest two bits of `wanted`
 * name. */
FUNCTION u32 narrow_pair(u32 pair, u32 shift, u32 wanted) {
    i32 low = (i16)pair, high = (i32)pair >> 16, rest = (1 << shift) - 1;
    low = wanted & 1 ? (low + (low >> 31 & rest)) >> shift : 0;
    high = wanted & 2 ? (high + (high >> 31 & rest)) >> shift : 0;
    return pick_bytes((u32)low, (u32)high, 0x5410);
}

FUNCTION uint4 narrow_octet(uint4 values, u32 shift, u32 wanted) {
    values.x = narrow_pair(values.x, shift, wanted);
    values.y = narrow_pair(values.y, shift, wanted >> 2);
    values.z = narrow_pair(values.z, shift, wanted >> 4);
    values.w = narrow_pair(values.w, shift, wanted >> 6);
    return values;
}

/* A refinement needs only these, a bit for each value. */
struct refined_octet {
    u32 is_present; /* not zero at this scan's precision */
    u32 is_old;     /* nor was it before */
    u32 bits;       /* an old one's correction, and whether a new one is positive */
};

/* Works on both halves of a word at once. */
FUNCTION struct refined_octet refine_octet(uint4 values, u32 shift, u32 wanted) {
    const u32 both = 0x10001, pairs[4] = {values.x, values.y, values.z, values.w};
    u32 signs = 0, odd = 0, old = 0;
    UNROLL for (u32 i = 0; i < 4; i++) {
        u32 negative = pairs[i] >> 15 & both, sizes = (pairs[i] ^ negative * 0xffff) + negative;
        signs |= negative << 2 * i;
        odd |= (sizes >> shift & both) << 2 * i;
        old |= ((sizes + (0x8000 - (2 << shift)) * both) >> 15 & both) << 2 * i;
    }
    u32 present = odd | old, bits = (old & odd) | (~old & ~signs & 0x550055);
    struct refined_octet octet = {(present | present >> 15) & wanted, old | old >> 15,
                                  bits | bits >> 15};
    return octet;
}

/* ---- Refinements ---- */

FUNCTION u32 sum_of_bytes(u32 bytes) {
    return bytes * 0x01010101 >> 24;
}

/* Puts `count` of the bits, which have `later` ones below them. */
FUNCTION void put_corrections(struct coder *coder, enum symbol_use use, u64 bits, u32 count,
                              u32 later) {
    bits = bits >> later & ~(~(u64)0 << count);
    if (count > 32) put_bits(coder, use, (u32)(bits >> 32), count - 32);
    put_bits(coder, use, (u32)bits, lesser(count, 32));
}

/* Each symbol is followed by the corrections that lie among the zeros which it passes. */
FUNCTION void put_new_value(struct coder *coder, enum symbol_use use, struct progress *progress,
                            u32 zeros, u32 is_positive) {
    NO_UNROLL for (; zeros >= 16; zeros -= 16) {
        u32 count = progress->waiting % 256;
        progress->waiting /= 256;
        put_symbol(coder, use, SIXTEEN_ZEROS, 0);
        put_corrections(coder, use, progress->corrections, count, sum_of_bytes(progress->waiting));
    }
    put_symbol(coder, use, 16 * zeros + 1, is_positive);
    put_corrections(coder, use, progress->corrections, progress->waiting, 0);
    progress->waiting = 0;
}

/* Visits only the values that are not zero, since neighbouring threads have theirs elsewhere. */
FUNCTION void put_refined_octet(struct coder *coder, enum symbol_use use,
                                struct refined_octet values, u32 octet, struct progress *progress) {
    NO_UNROLL for (u32 left = values.is_present; left; left &= left - 1) {
        u32 i = lowest_bit_index(left), position = 8 * octet + i, bit = values.bits >> i & 1;
        u32 zeros = position - progress->next - sum_of_bytes(progress->waiting);
        if (values.is_old >> i & 1) {
            progress->corrections = progress->corrections << 1 | bit;
            progress->waiting += 1u << zeros / 16 * 8;
        } else {
            put_new_value(coder, use, progress, zeros, bit);
            progress->next = position + 1;
        }
    }
}

/* ---- Whole blocks ---- */

/* Codes `values`, which is octet 0, and then the block's other octets that `octets` names. `kind`
 * is known at compile time. */
FUNCTION void put_octets(struct coder *coder, enum symbol_use use, enum coding_kind kind,
                         struct tile tile, u32 stored, uint4 values, u32 octets,
                         struct progress *progress) {
    struct coefficient_store store = tile.scan->coefficients;
    GLOBAL const uint4 *coefficients = AT(const uint4, tile.part, store.values_at);
    NO_UNROLL for (u32 octet = 0; octet < 8; octets &= octets - 1) {
        /* The next octet is on its way while this one is coded. */
        u32 later = lowest_bit_index(octets);
        uint4 later_values = values;
        if (octets) later_values = coefficients[later * store.blocks + stored];
        u32 shift = tile.scan->shift, wanted = tile.scan->band[octet];
        if (kind == CODE_AC_BITS) {
            put_refined_octet(coder, use, refine_octet(values, shift, wanted), octet, progress);
        } else if (kind == CODE_FIRST_AC) {
            values = narrow_octet(values, shift, wanted);
            if (values.x | values.y | values.z | values.w) {
                put_octet(coder, use, values, octet, &progress->next);
            }
        } else {
            put_octet(coder, use, values, octet, &progress->next);
        }
        octet = later, values = later_values;
    }
}

/* For the scans that have the DC, which take blocks as the picture stores them. */
FUNCTION void put_block(struct coder *coder, enum symbol_use use, struct tile tile, u32 block) {
    GLOBAL const struct coding_job *scan = tile.scan;
    GLOBAL const uint4 *coefficients = AT(const uint4, tile.part, scan->coefficients.values_at);
    uint4 values = coefficients[block];
    u32 octets = tile.part[scan->coefficients.octets_at + block] & ~1u;
    u32 place = block % scan->mcu_blocks, back = (u32)(scan->backs >> 4 * place) % 16;
    i32 previous = block % scan->interval_blocks < back ? 0 : (i16)coefficients[block - back].x;
    u32 shift = tile.kind == CODE_SEQUENTIAL ? 0 : scan->shift;
    i32 dc = (i16)values.x >> shift;
    if (tile.kind == CODE_DC_BITS) {
        put_bits(coder, use, (u32)dc & 1, 1);
        return;
    }
    if (scan->chroma_places >> place & 1) coder->table += SLOT_SYMBOLS;
    put_value(coder, use, DC_SYMBOLS_AT, dc - (previous >> shift));
    if (tile.kind == CODE_FIRST_DC) return;

    struct progress progress = {1, 0, 0};
    values.x &= 0xffff0000;
    put_octets(coder, use, CODE_SEQUENTIAL, tile, block, values, octets, &progress);
    if (progress.next < 64) put_symbol(coder, use, END_OF_BLOCK, 0);
}

/* The picture's number for a block of an AC scan. */
FUNCTION u32 stored_block(GLOBAL const struct coding_job *scan, u32 block) {
    u32 x = block % scan->blocks_across, y = block / scan->blocks_across;
    u32 mcu = y / scan->sampling_y * scan->mcus_across + x / scan->sampling_x;
    u32 place = y % scan->sampling_y * scan->sampling_x + x % scan->sampling_x;
    return mcu * scan->mcu_blocks + scan->first_place + place;
}

/* A block's head in an AC scan: all up to its last value that needs a symbol. */
FUNCTION struct progress put_head(struct coder *coder, enum symbol_use use, struct tile tile,
                                  u32 block) {
    GLOBAL const struct coding_job *scan = tile.scan;
    struct progress progress = {scan->band_first, 0, 0};
    u32 stored = stored_block(scan, block);
    uint4 values = AT(const uint4, tile.part, scan->coefficients.values_at)[stored];
    u32 octets =
        tile.part[scan->coefficients.octets_at + stored] & ((2u << scan->band_last / 8) - 2);
    if (scan->chroma_places >> scan->first_place & 1) coder->table += SLOT_SYMBOLS;
    if (tile.kind == CODE_FIRST_AC) {
        put_octets(coder, use, CODE_FIRST_AC, tile, stored, values, octets, &progress);
    } else {
        put_octets(coder, use, CODE_AC_BITS, tile, stored, values, octets, &progress);
    }
    return progress;
}

/* The bits that follow the symbol of an end-of-band run. */
FUNCTION u32 size_of_run(u32 length) {
    return 31 - clz(length);
}

/* A block of any scan, once the runs are cut. `coder->table` comes in as luma's. */
FUNCTION void code_block(struct coder *coder, enum symbol_use use, struct tile tile, u32 block) {
    if (!has_runs(tile.kind)) {
        put_block(coder, use, tile, block);
        return;
    }
    struct progress tail = put_head(coder, use, tile, block);
    u32 run = AT(const u16, tile.part, tile.scan->runs_at)[block];
    if (run) {
        u32 size = size_of_run(run);
        put_symbol(coder, use, 16 * size, 0);
        put_bits(coder, use, run - (1u << size), size);
    }
    put_corrections(coder, use, tail.corrections, sum_of_bytes(tail.waiting), 0);
}

#endif
