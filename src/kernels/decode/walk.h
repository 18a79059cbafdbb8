/* Walks a stretch of a scan's bit stream, one thread to a chunk.
 *
 * Chunks are cut at multiples of `chunk_bits` and at the start of each restart interval, so none
 * crosses a restart, and the chunk that holds a bit is bit / chunk_bits + interval.
 *
 * A decoder state is 16 bits: how far past a chunk's edge the next symbol starts (5 bits), its
 * zig-zag position (6) and its block's place in the MCU, the phase (4). Zero starts an MCU. */
#ifndef JP_KERNELS_DECODE_WALK_H
#define JP_KERNELS_DECODE_WALK_H

#include "huffman.h"

/* Threads read far apart, and a load inside the symbol loop would stall the whole warp at nearly
 * every symbol. So each thread fetches a piece ahead, into its own column of local memory. */
enum { PIECE_BITS = 256, PIECE_WORDS = PIECE_BITS / 32 + 1 };

struct ALIGNED(16) walk_space {
    struct scan_tables tables;
    u32 columns[PIECE_WORDS][GROUP_SIZE];
    /* For each phase, a byte each: the next phase, itself, its component; then its DC table / 256
     */
    u32 phases[MAX_MCU_BLOCKS];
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
    GLOBAL struct block_start *starts; /* of the block that the walk enters in */
    LOCAL dc_sum *dc;                  /* a column of four sums */
    u32 wanted;                        /* stop after this many blocks */
    bool invalid;
};

struct walk {
    u32 state, blocks;
    u32 bit; /* where it stopped */
};

/* The caller adds the barrier. */
FUNCTION void load_walk_space(LOCAL struct walk_space *space, GLOBAL const u8 *memory,
                              GLOBAL const struct scan_job *scan, u32 period) {
    GLOBAL const struct scan_tables *tables = AT(const struct scan_tables, memory, scan->tables_at);
    u32 count = 2 * scan->coder_count, phase = thread_index();
    copy_to_local(space->tables.steps, tables->steps, count * 4 << scan->lookup_bits, GROUP_SIZE);
    copy_to_local(space->tables.codes, tables->codes, count * sizeof(struct long_codes),
                  GROUP_SIZE);
    if (phase < period) {
        space->phases[phase] = (phase + 1) % period | phase << 8 | scan->components[phase] << 16 |
                               2 * scan->coders[phase] << scan->lookup_bits << 16;
    }
}

FUNCTION u32 first_chunk_of(GLOBAL const u8 *memory, GLOBAL const struct scan_job *scan,
                            u32 interval) {
    return AT(const u32, memory, scan->starts_at)[interval] / scan->chunk_bits + interval;
}

FUNCTION struct range chunk_bit_range(GLOBAL const u8 *memory, GLOBAL const struct scan_job *scan,
                                      u32 chunk, u32 interval) {
    GLOBAL const u32 *starts = AT(const u32, memory, scan->starts_at);
    u32 grid_line = (chunk - interval) * scan->chunk_bits;
    struct range bits = {greater(grid_line, starts[interval]),
                         lesser(grid_line + scan->chunk_bits, starts[interval + 1])};
    return bits;
}

FUNCTION u32 blocks_in_interval(GLOBAL const struct scan_job *scan, u32 interval) {
    return lesser(scan->interval_blocks, scan->block_count - interval * scan->interval_blocks);
}

FUNCTION u32 stream_window(GLOBAL const u32 *words, u32 bit) {
    return funnel_left(words[bit / 32], words[bit / 32 + 1], bit);
}

/* Zero for a scan of a kind that is not walked. */
FUNCTION u32 chunks_to_walk(GLOBAL const struct scan_job *scan) {
    return scan->kind <= SCAN_DC ? scan->chunk_count : 0;
}

/* Judges the bits between an interval's last block and its end. */
FUNCTION void check_remainder(GLOBAL u8 *memory, GLOBAL const struct scan_job *scan, u32 interval,
                              u32 bit) {
    /* Webcams pad a scan with zeros, and libjpeg-turbo reads this far ahead without noticing. */
    enum { UNNOTICED_BYTES = 8 };
    GLOBAL struct verdict *verdict = AT(struct verdict, memory, scan->verdict_at);
    u32 end = AT(const u32, memory, scan->starts_at)[interval + 1];
    if (bit > end) {
        atomic_or(&verdict->trouble, TROUBLE_DATA_ENDS);
        return;
    }
    bool junk = (end - bit) / 8 > (interval + 1 == scan->interval_count ? UNNOTICED_BYTES : 0);
    for (u32 at = (bit + 7) & ~7u; at < end && !junk; at += 8) {
        junk = stream_window(AT(const u32, memory, scan->stream_at), at) >> 24;
    }
    if (junk) atomic_or(&verdict->junk, 1);
}

FUNCTION void store_four(LOCAL u32 *column, uint4 words) {
    column[0] = words.x, column[GROUP_SIZE] = words.y;
    column[2 * GROUP_SIZE] = words.z, column[3 * GROUP_SIZE] = words.w;
}

FUNCTION void index_block(struct index *index, u32 block, u32 bit, u32 phase, u32 step,
                          u32 window) {
    LOCAL dc_sum *dc = index->dc + (phase >> 16 & 3) * GROUP_SIZE;
    *dc += (u32)step_value(step, window);
    uint2 start; /* a block_start, as one store */
    start.x = bit, start.y = (*dc & 0xffff) | step_bits(step) << 16;
    ((GLOBAL uint2 *)index->starts)[block] = start;
}

/* Takes every symbol that starts within `bits`. `index` is null, or not, at compile time. */
FUNCTION struct walk walk_bits(LOCAL struct walk_space *space, GLOBAL const u8 *memory,
                               GLOBAL const struct scan_job *scan, struct range bits, u32 state,
                               struct index *index) {
    LOCAL u32 *column = &space->columns[0][thread_index()];
    u32 lookup_bits = scan->lookup_bits, ac_table = 1u << lookup_bits;
    u32 zigzag = state >> 5 & 63, phase = space->phases[state >> 11], blocks = 0;
    u32 table = phase >> 24 << 8 | (zigzag ? ac_table : 0);

    u32 piece = bits.begin & ~127u;
    i32 at = (i32)(bits.begin - piece + (state & 31)), end = (i32)(bits.end - piece);
    GLOBAL const uint4 *next = AT(const uint4, memory, scan->stream_at + piece / 8);
    uint4 first = next[0], second = next[1], third = next[2];
    while (at < end && (!index || blocks < index->wanted)) {
        store_four(column, first);
        store_four(column + 4 * GROUP_SIZE, second);
        column[8 * GROUP_SIZE] = third.x;
        next += 2;
        first = third, second = next[1], third = next[2];
        /* Leaps end early, so that walks that agree also stop at the same symbol. */
        i32 stop = end < PIECE_BITS ? end : (i32)PIECE_BITS, last_leap = end - MAX_LOOKUP_BITS;
        do {
            LOCAL const u32 *word = column + ((u32)at >> 5) * GROUP_SIZE;
            u32 window = funnel_left(word[0], word[GROUP_SIZE], (u32)at);
            u32 entry = space->tables.steps[table + (window >> (32 - lookup_bits))];
            if (entry == 0) {
                entry = search_step(&space->tables.codes[table >> lookup_bits], window,
                                    LOOKED_UP_BITS, symbols_of(scan->kind, zigzag > 0));
                if (index && entry == INVALID_STEP) index->invalid = true;
                entry *= 0x10001;
            }
            if (index && zigzag == 0) {
                index_block(index, blocks, piece + (u32)at, phase, entry, window);
            }
            bool leaps = zigzag + (entry >> 25 & 63) < 64 && at <= last_leap;
            u32 step = leaps ? entry >> 16 : entry & 0xffff;
            at += (i32)step_bits(step);
            zigzag += step_advance(step);
            table |= ac_table;
            if (zigzag >= 64) {
                zigzag = 0, blocks++;
                phase = space->phases[phase & 255];
                table = phase >> 24 << 8;
            }
        } while (at < stop && (!index || blocks < index->wanted));
        piece += PIECE_BITS, at -= PIECE_BITS, end -= PIECE_BITS;
    }
    struct walk walk = {((u32)(at - end) & 31) | zigzag << 5 | (phase >> 8 & 15) << 11, blocks,
                        piece + (u32)at};
    return walk;
}

#endif
