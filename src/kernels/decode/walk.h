/* Walks a stretch of a scan's bit stream, one thread to a chunk.
 *
 * A walk finds where symbols end and blocks begin, and decodes no AC value. Each step looks up the
 * next bits in the table that its place in the MCU calls for. The entry says how many bits to drop,
 * and how far they move along the zig-zag; reaching 64 ends the block and moves to the next one's
 * DC table. Any bits give some step, so a walk from a wrong guess goes on until it falls into step.
 * The same walk serves to guess, to repair and, given an `index`, to record each block's start.
 *
 *     chunk i-1  ][  chunk i            ][  chunk i+1
 *     ... [symbol ][ symbol ][ ... ][ symbol  ]
 *                 ^ entry                      ^ exit, and the next chunk's entry
 *
 * A decoder state is 16 bits: how far past a chunk's edge the next symbol starts (5 bits), its
 * zig-zag position (6) and its block's place in the MCU, the phase (4). Zero starts an MCU. */
#ifndef JP_KERNELS_DECODE_WALK_H
#define JP_KERNELS_DECODE_WALK_H

#include "huffman.h"
#include "stream.h"

/* Threads read far apart, and a load inside the symbol loop would stall the whole warp at nearly
 * every symbol. So each thread fetches a piece ahead, into its own column of local memory. The
 * column starts at the piece's second word, since the next 32 bits are always in a register. */
enum { PIECE_BITS = 256, PIECE_WORDS = PIECE_BITS / 32 + 1 };

/* A branch delays a lone warp about as long as a step does, so steps go in unbranched series. */
enum { STEPS_IN_A_ROW = 4 };

struct ALIGNED(16) walk_tables {
    struct scan_tables huffman;
    u32 phases[MAX_MCU_BLOCKS]; /* see describe_phase */
};

struct walk_space {
    struct walk_tables tables;
    u32 columns[PIECE_WORDS][GROUP_SIZE];
};

/* Only a sum's low 16 bits count. Keeping no more fits index_blocks into the 32 KiB of local memory
 * that OpenCL promises; NVIDIA's GPUs have 48. */
#ifdef USE_PTX
typedef u32 dc_sum;
#else
typedef u16 dc_sum;
#endif

/* What a walk records when it indexes blocks. */
struct index {
    GLOBAL struct block_start *next; /* of the next block to start */
    LOCAL dc_sum *dc;                /* a column of four sums */
    u32 wanted;                      /* stop after this many blocks */
    bool invalid;
};

struct walk {
    u32 state, blocks;
    u32 bit; /* where it stopped */
};

FUNCTION u32 state_zigzag(u32 state) {
    return state >> 5 & 63;
}

/* From the lowest bit up: the byte offset of the next phase (8 bits), this phase (4), its component
 * (4), and the byte offset of its DC table (16). */
FUNCTION u32 describe_phase(GLOBAL const struct scan_job *scan, u32 phase, u32 period) {
    return (phase + 1) % period * 4 | phase << 8 | scan->components[phase] << 12 |
           8 * scan->coders[phase] << scan->lookup_bits << 16;
}

FUNCTION u32 word_at(LOCAL const u32 *words, u32 byte_offset) {
    return *(LOCAL const u32 *)((LOCAL const u8 *)words + byte_offset);
}

FUNCTION void load_phases(LOCAL struct walk_tables *to, GLOBAL const struct scan_job *scan,
                          u32 period) {
    u32 phase = thread_index();
    if (phase < period) to->phases[phase] = describe_phase(scan, phase, period);
}

/* The caller adds the barrier. */
FUNCTION void load_walk_tables(LOCAL struct walk_tables *to, GLOBAL const u8 *memory,
                               GLOBAL const struct scan_job *scan, u32 period) {
    GLOBAL const struct scan_tables *tables = AT(const struct scan_tables, memory, scan->tables_at);
    u32 count = 2 * scan->coder_count;
    copy_to_local(to->huffman.steps, tables->steps, count * 4 << scan->lookup_bits, GROUP_SIZE);
    copy_to_local(to->huffman.codes, tables->codes, count * sizeof(struct long_codes), GROUP_SIZE);
    load_phases(to, scan, period);
}

FUNCTION void fill_column(LOCAL u32 *column, uint4 first, uint4 second, uint4 third) {
    const u32 words[PIECE_WORDS] = {first.y,  first.z,  first.w, second.x, second.y,
                                    second.z, second.w, third.x, third.y};
    UNROLL for (u32 i = 0; i < PIECE_WORDS; i++) column[i * GROUP_SIZE] = words[i];
}

/* A walk under way. */
struct walker {
    u32 piece;   /* its first bit */
    i32 at, end; /* from there */
    u32 window;  /* the bits from `at` on */
    u32 zigzag, blocks;
    u32 phase; /* an entry of `phases` */
    u32 table; /* a byte offset */
    u32 lookup_bits;
    /* The piece in local memory from its second word on, either as a column or word after word. */
    LOCAL const u32 *words;
    bool in_column; /* known at compile time */
};

/* The 32 bits after the window. */
FUNCTION u32 bits_ahead(const struct walker *walker) {
    u32 at = (u32)walker->at, stride = walker->in_column ? GROUP_SIZE : 1;
    LOCAL const u32 *word =
        walker->words + (walker->in_column ? at % PIECE_BITS : at) / 32 * stride;
    return funnel_left(word[0], word[stride], at);
}

/* Does nothing unless the step starts a block. */
FUNCTION void index_block(struct index *index, const struct walker *walker, u32 step, bool moves) {
    bool starts = walker->zigzag == 0 && moves;
    LOCAL dc_sum *dc = index->dc + (walker->phase >> 12 & 3) * GROUP_SIZE;
    u32 sum = *dc + (u32)step_value(starts ? step : 0, walker->window);
    uint2 start; /* a block_start, as one store */
    start.x = walker->piece + (u32)walker->at, start.y = pick_bytes(sum, step_bits(step), 0x5410);
    *dc = (dc_sum)sum;
    if (starts) *(GLOBAL uint2 *)index->next++ = start;
}

FUNCTION u32 look_up(LOCAL const struct walk_tables *tables, const struct walker *walker) {
    return word_at(tables->huffman.steps,
                   walker->table + (walker->window >> (32 - walker->lookup_bits)) * 4);
}

/* Changes nothing unless the walker `goes` and has an entry. The time from one lookup to the next
 * decides how soon a lone image is done, so all that can be is worked out without the entry. */
FUNCTION void take_step(LOCAL const struct walk_tables *tables, struct walker *walker, u32 entry,
                        bool goes, struct index *index) {
    enum { LOW_HALF = 0x4410, HIGH_HALF = 0x4432, NOTHING = 0x4444 };
    u32 ahead = bits_ahead(walker);
    u32 next_phase = word_at(tables->phases, walker->phase & 255);
    u32 ac_table = walker->phase >> 16 | 4 << walker->lookup_bits;
    /* Leaps end early, so that walks that agree also stop at the same symbol. */
    bool leaps = walker->zigzag < 64 - LEAP_REACH && walker->at <= walker->end - MAX_LOOKUP_BITS;
    u32 step = pick_bytes(entry, 0, !goes ? NOTHING : leaps ? HIGH_HALF : LOW_HALF);
    if (index) index_block(index, walker, entry, step != 0);
    u32 zigzag = walker->zigzag + step_advance(step);
    bool ends = zigzag >= 64;
    walker->at += (i32)step_bits(step);
    walker->window = funnel_left(walker->window, ahead, step);
    walker->table = ends ? next_phase >> 16 : step ? ac_table : walker->table;
    walker->phase = ends ? next_phase : walker->phase;
    walker->zigzag = ends ? 0 : zigzag;
    walker->blocks += ends;
}

FUNCTION bool goes_on(const struct walker *walker, i32 stop, const struct index *index) {
    return walker->at < stop && (!index || walker->blocks < index->wanted);
}

/* A thread that meets a long code waits for the start of the next series. */
FUNCTION void walk_piece(LOCAL const struct walk_tables *tables, struct walker *walker, i32 stop,
                         u32 syntax, struct index *index) {
    do {
        u32 entry = look_up(tables, walker);
        if (entry == 0) {
            entry =
                search_step(&tables->huffman.codes[walker->table / 4 >> walker->lookup_bits],
                            walker->window, LOOKED_UP_BITS, symbols_of(syntax, walker->zigzag > 0));
            if (index && entry == INVALID_STEP) index->invalid = true;
            entry *= 0x10001;
        }
        take_step(tables, walker, entry, true, index);
        UNROLL for (u32 i = 1; i < STEPS_IN_A_ROW; i++) {
            take_step(tables, walker, look_up(tables, walker), goes_on(walker, stop, index), index);
        }
    } while (goes_on(walker, stop, index));
}

/* The caller adds the window and the words. */
FUNCTION struct walker start_walker(LOCAL const struct walk_tables *tables, u32 lookup_bits,
                                    u32 piece, struct range bits, u32 state) {
    u32 zigzag = state_zigzag(state), phase = tables->phases[state >> 11];
    struct walker walker = {piece,
                            (i32)(bits.begin + (state & 31) - piece),
                            (i32)(bits.end - piece),
                            0,
                            zigzag,
                            0,
                            phase,
                            (phase >> 16) + (zigzag ? 4u << lookup_bits : 0),
                            lookup_bits,
                            0,
                            false};
    return walker;
}

FUNCTION struct walk finish_walk(const struct walker *walker) {
    struct walk walk = {((u32)(walker->at - walker->end) & 31) | walker->zigzag << 5 |
                            (walker->phase >> 8 & 15) << 11,
                        walker->blocks, walker->piece + (u32)walker->at};
    return walk;
}

/* Takes every symbol that starts within `bits`. `index` is null, or not, at compile time. */
FUNCTION struct walk walk_bits(LOCAL struct walk_space *space, GLOBAL const u8 *memory,
                               GLOBAL const struct scan_job *scan, struct range bits, u32 state,
                               struct index *index) {
    u32 piece = bits.begin & ~127u, syntax = scan->syntax;
    LOCAL u32 *column = &space->columns[0][thread_index()];
    struct walker walker = start_walker(&space->tables, scan->lookup_bits, piece, bits, state);
    walker.window = stream_window(AT(const u32, memory, scan->stream_at), piece + (u32)walker.at);
    walker.words = column, walker.in_column = true;
    GLOBAL const uint4 *next = AT(const uint4, memory, scan->stream_at + piece / 8);
    uint4 first = next[0], second = next[1], third = next[2];
    while (goes_on(&walker, walker.end, index)) {
        fill_column(column, first, second, third);
        next += 2;
        first = third, second = next[1], third = next[2];
        walk_piece(&space->tables, &walker, walker.end < PIECE_BITS ? walker.end : (i32)PIECE_BITS,
                   syntax, index);
        walker.piece += PIECE_BITS, walker.at -= PIECE_BITS, walker.end -= PIECE_BITS;
    }
    return finish_walk(&walker);
}

FUNCTION u32 local_window(LOCAL const u32 *words, u32 bit) {
    return funnel_left(words[bit / 32], words[bit / 32 + 1], bit);
}

/* As walk_bits, for bits that are all in local memory, with four words to spare. */
FUNCTION struct walk walk_local_bits(LOCAL const struct walk_tables *tables, LOCAL const u32 *words,
                                     u32 syntax, u32 lookup_bits, struct range bits, u32 state) {
    struct walker walker = start_walker(tables, lookup_bits, 0, bits, state);
    walker.window = local_window(words, (u32)walker.at);
    walker.words = words + 1;
    if (walker.at < walker.end) walk_piece(tables, &walker, walker.end, syntax, 0);
    return finish_walk(&walker);
}

#endif
