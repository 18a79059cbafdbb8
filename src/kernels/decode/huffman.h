/* Huffman tables in the form that the kernels look up.
 *
 * A step is 16 bits: what it consumes, code and value together (5 bits), the value's size (4), and
 * how far it moves along the zig-zag (7), where END_OF_BLOCK moves past any position.
 *
 * An entry of `steps` holds two. The low half is the next symbol. The high half leaps over the
 * symbols of one block whose codes lie within the looked-up bits, about two in a photograph, for
 * walks that need no values. Zero means that the code is too long for the table. */
#ifndef JP_KERNELS_DECODE_HUFFMAN_H
#define JP_KERNELS_DECODE_HUFFMAN_H

#include "../group.h"
#include "jobs.h"

enum {
    END_OF_BLOCK = 64,
    /* Lets a walk from a wrong guess carry on; no real symbol has this advance. */
    INVALID_STEP = (END_OF_BLOCK + 1) << 9 | 1,
    LOOKED_UP_BITS = 8, /* no table is narrower */
    /* A leap's last symbol starts at most this far along the zig-zag. So a walk knows before its
     * lookup whether the leap could cross the end of a block. */
    LEAP_REACH = 6
};

FUNCTION u32 step_bits(u32 step) {
    return step & 31;
}

FUNCTION u32 step_value_bits(u32 step) {
    return step >> 5 & 15;
}

FUNCTION u32 step_advance(u32 step) {
    return step >> 9;
}

FUNCTION u32 step_code_bits(u32 step) {
    return step_bits(step) - step_value_bits(step);
}

/* The value of the symbol at the top of `window` (T.81, F.2.2.1). One that starts with a zero bit
 * is negative: its bits behind leading ones, plus one. */
FUNCTION i32 step_value(u32 step, u32 window) {
    u32 bits = window << step_code_bits(step), negative = ~(u32)((i32)bits >> 31);
    return (i32)(funnel_left(negative, bits, step_value_bits(step)) - negative);
}

/* What a table's symbols mean. Plain ones advance by their run plus one, and serve for a sequential
 * scan's DC. A progressive scan's DC is lone: each symbol also ends its block. Among a band's, the
 * end of a block has as its value the length of a run of such ends. */
enum symbols { PLAIN_SYMBOLS, AC_SYMBOLS, LONE_DC_SYMBOLS, BAND_SYMBOLS };

/* A scan's syntax is its kind, and above the lowest byte how many positions lie outside a first
 * band. A walk reads a block's first symbol from table 0, which adds those to its advance: so the
 * band ends at 64, as a sequential block does. BAND_TABLE has the symbols as they are. */
enum { BAND_TABLE = 1 };

FUNCTION u32 symbols_of(u32 syntax, u32 table) {
    return syntax == SCAN_SEQUENTIAL ? table % 2
           : syntax == SCAN_DC       ? (u32)LONE_DC_SYMBOLS
                                     : BAND_SYMBOLS | (table == BAND_TABLE ? 0 : syntax & 0xff00);
}

/* For the end of a band at the top of `window`, whose last `size` bits give the run. */
FUNCTION u32 run_length(u32 window, u32 bits, u32 size) {
    return funnel_left(1, window << ((bits - size) & 31), size);
}

/* Decodes the code at the top of `window`, which is known to be longer than `longer_than`. Codes
 * grow with their length (T.81, annex C), so the limits that it reaches tell how long it is. */
FUNCTION u32 search_step(LOCAL const struct long_codes *codes, u32 window, u32 longer_than,
                         u32 symbols) {
    u32 length = longer_than + 1;
    UNROLL for (u32 i = longer_than; i < 16; i++) {
        length += (window | 0xffff) >= codes->limits[i];
    }
    if (length > 16) return INVALID_STEP;
    u32 symbol = codes->symbols[((window >> (32 - length)) + codes->limits[length - 1]) & 255];
    u32 size = symbol & 15, run = symbol >> 4;
    bool ends = symbols == LONE_DC_SYMBOLS || (symbols != PLAIN_SYMBOLS && size == 0 && run != 15);
    u32 advance = ends ? (u32)END_OF_BLOCK : lesser(run + 1 + (symbols >> 8), END_OF_BLOCK);
    if (ends && symbols >= BAND_SYMBOLS) size = run;
    return advance << 9 | size << 5 | (length + size);
}

FUNCTION void find_limits(LOCAL struct long_codes *codes, GLOBAL const struct huffman_spec *spec) {
    u32 code = 0, index = 0;
    for (u32 length = 1; length <= 16; length++) {
        u32 count = spec->counts[length - 1];
        codes->limits[length - 1] = (code + count) << (32 - length) | ((index - code) & 255);
        code = (code + count) * 2;
        index += count;
    }
}

/* Extends `step` by the AC symbols that follow it within the bits of `index`. */
FUNCTION u32 leap_from(u32 step, u32 index, LOCAL const u16 *ac_steps, u32 lookup_bits) {
    u32 bits = step_bits(step), advance = step_advance(step);
    while (advance <= LEAP_REACH && bits < lookup_bits) {
        u32 next = ac_steps[index << bits & ((1u << lookup_bits) - 1)];
        if (next == 0 || bits + step_code_bits(next) > lookup_bits) break;
        bits += step_bits(next);
        advance += step_advance(next);
    }
    return advance << 9 | bits;
}

/* One table of a scan, for reading a symbol at a time. */
struct ALIGNED(16) one_table {
    u32 steps[1 << MAX_LOOKUP_BITS];
    struct long_codes codes;
};

/* The caller adds the barrier. */
FUNCTION void load_one_table(LOCAL struct one_table *to, GLOBAL const u8 *memory,
                             GLOBAL const struct scan_job *scan, u32 table, u32 threads) {
    GLOBAL const struct scan_tables *tables = AT(const struct scan_tables, memory, scan->tables_at);
    GLOBAL const uint4 *steps =
        (GLOBAL const uint4 *)(tables->steps + (table << scan->lookup_bits));
    /* No branch parts the loads, so they wait for memory together. `threads` is 128 or 256. */
    u32 last = (1 << scan->lookup_bits) / 4 - 1, thread = thread_index();
    u32 of_codes = lesser(thread, sizeof to->codes / 16 - 1);
    uint4 codes = ((GLOBAL const uint4 *)&tables->codes[table])[of_codes];
    uint4 first = steps[lesser(thread, last)], second = steps[lesser(thread + threads, last)];
    if (thread == of_codes) ((LOCAL uint4 *)&to->codes)[thread] = codes;
    ((LOCAL uint4 *)to->steps)[thread] = first;
    if (threads < sizeof to->steps / 16) ((LOCAL uint4 *)to->steps)[thread + threads] = second;
}

FUNCTION u32 next_step(LOCAL const struct one_table *table, u32 window, u32 lookup_bits,
                       u32 symbols) {
    u32 step = table->steps[window >> (32 - lookup_bits)] & 0xffff;
    return step ? step : search_step(&table->codes, window, LOOKED_UP_BITS, symbols);
}

struct table_space {
    struct long_codes codes[2 * MAX_CODERS / TABLE_GROUPS];
    u16 singles[STEP_ENTRIES / TABLE_GROUPS];
};

/* Builds one group's share of a scan's tables, which is whole coders. */
FUNCTION void build_tables(GLOBAL u8 *memory, GLOBAL const struct scan_job *scan, u32 share,
                           LOCAL struct table_space *space) {
    u32 thread = thread_index(), bits = scan->lookup_bits, syntax = scan->syntax;
    u32 most = STEP_ENTRIES / TABLE_GROUPS >> bits,
        first = lesser(share * most, 2 * scan->coder_count);
    u32 count = lesser(2 * scan->coder_count - first, most);
    GLOBAL const struct huffman_spec *specs =
        AT(struct huffman_spec, memory, scan->specs_at) + first;
    GLOBAL struct scan_tables *tables = AT(struct scan_tables, memory, scan->tables_at);
    if (thread < count) find_limits(&space->codes[thread], &specs[thread]);
    for (u32 i = 0; i < count; i++) space->codes[i].symbols[thread] = specs[i].symbols[thread];
    group_barrier();
    for (u32 i = thread; i < count << bits; i += GROUP_SIZE) {
        u32 step = search_step(&space->codes[i >> bits], i << (32 - bits), 0,
                               symbols_of(syntax, i >> bits));
        space->singles[i] = step == INVALID_STEP || step_code_bits(step) > bits ? 0 : step;
    }
    group_barrier();
    for (u32 i = thread; i < count << bits; i += GROUP_SIZE) {
        u32 step = space->singles[i];
        LOCAL const u16 *ac_steps = space->singles + ((i >> bits | 1) << bits);
        tables->steps[(first << bits) + i] =
            step ? leap_from(step, i, ac_steps, bits) << 16 | step : 0;
    }
    for (u32 i = thread; i < count * sizeof(struct long_codes) / 4; i += GROUP_SIZE) {
        ((GLOBAL u32 *)(tables->codes + first))[i] = ((LOCAL const u32 *)space->codes)[i];
    }
}

#endif
