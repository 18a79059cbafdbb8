/* What the transform kernels share. One thread gathers one block's coefficients in local memory
 * and transforms them from there, so they never reach global memory. A group works on one
 * component. */
#ifndef JP_KERNELS_DECODE_BLOCK_H
#define JP_KERNELS_DECODE_BLOCK_H

#include "../zigzag.h"
#include "huffman.h"
#include "idct.h"
#include "move.h"
#include "stream.h"

/* A run can overshoot position 63, and libjpeg-turbo then writes to 63. So does the end of a block
 * here, with the value zero. There is a slot for each thread to fill. */
enum { ZIGZAG_SLOTS = TRANSFORM_THREADS };

struct ALIGNED(16) block_space {
    u32 slots[ZIGZAG_SLOTS]; /* see coefficients.h */
    /* Coefficients go in pairs, so that each thread keeps to one bank. */
    i16 pairs[32][TRANSFORM_THREADS][2];
};

struct block {
    GLOBAL const struct block_job *job;
    u32 column, row; /* in the job's rectangle */
    bool active;     /* after trouble the index has holes, so no block is */
};

/* Blocks count by rows. */
FUNCTION struct block block_at(GLOBAL const struct block_job *job, u32 index, bool is_sound) {
    u32 row = index / job->columns;
    struct block block = {job, index - row * job->columns, row, row < job->rows && is_sound};
    return block;
}

/* The thread's first. */
FUNCTION struct block find_block(GLOBAL const u8 *memory, struct decode_part part) {
    GLOBAL const struct block_job *job = AT(
        const struct block_job, memory, AT(const u32, memory, part.block_owners_at)[group_index()]);
    u32 first = (group_index() - job->first_group) * job->blocks_a_thread * TRANSFORM_THREADS;
    return block_at(job, first + thread_index(),
                    !AT(const struct verdict, memory, job->verdict_at)->trouble);
}

FUNCTION struct block next_block(struct block block) {
    return block_at(block.job, block.row * block.job->columns + block.column + TRANSFORM_THREADS,
                    true);
}

/* The caller adds the barrier. */
FUNCTION void clear_block_space(LOCAL struct block_space *space,
                                GLOBAL const struct block_job *job) {
    u32 thread = thread_index(), position = lesser(thread, 63);
    u32 slot = slot_of(natural_order[position], job->quantizers[position]);
    uint4 zero = {0, 0, 0, 0};
    UNROLL for (u32 i = 0; i < 8; i++) {
        ((LOCAL uint4 *)space->pairs)[i * TRANSFORM_THREADS + thread] = zero;
    }
    space->slots[thread] = slot;
}

/* value / factor for a sampling factor, 1 to 4, and a value below 2^15. */
FUNCTION u32 divide_by_factor(u32 value, u32 factor) {
    return factor == 3 ? value * 21846 >> 16 : value >> factor / 2;
}

FUNCTION u32 place_in_scan(GLOBAL const u8 *memory, GLOBAL const struct interleave *interleave,
                           struct block block) {
    u32 column = block.job->left + block.column, row = block.job->top + block.row;
    u32 mcu_column = divide_by_factor(column, interleave->across);
    u32 mcu_row = divide_by_factor(row, interleave->down);
    u32 mcu_blocks = AT(const struct scan_job, memory, interleave->scan_at)->mcu_blocks;
    return (mcu_row * interleave->mcu_columns + mcu_column) * mcu_blocks + interleave->first_block +
           (row - mcu_row * interleave->down) * interleave->across + column -
           mcu_column * interleave->across;
}

/* One load, where the compiler would make three. */
FUNCTION struct block_start read_block_start(GLOBAL const u8 *memory,
                                             GLOBAL const struct scan_job *scan, u32 place) {
    uint2 packed = AT(const uint2, memory, scan->blocks_at)[place];
    struct block_start start = {packed.x, (u16)packed.y, (u16)(packed.y >> 16)};
    return start;
}

FUNCTION u32 dc_before(GLOBAL const struct dc_sums *sums, u32 chunk, u32 component) {
    sums += chunk / DECODE_THREADS;
    return sums->before_group[component] + sums->before_chunk[chunk % DECODE_THREADS][component];
}

/* Adds to a block's sum within its chunk the chunks since its interval began. Modulo 2^16. */
FUNCTION u32 resolve_dc(GLOBAL const u8 *memory, GLOBAL const struct interleave *interleave,
                        u32 place, struct block_start start) {
    GLOBAL const struct scan_job *scan = AT(const struct scan_job, memory, interleave->scan_at);
    GLOBAL const struct dc_sums *sums = AT(const struct dc_sums, memory, scan->dc_sums_at);
    u32 chunk = start.bit / scan->chunk_bits, dc = start.dc;
    u32 component = scan->components[interleave->first_block];
    if (scan->interval_count > 1) {
        u32 interval = place / scan->interval_blocks;
        chunk += interval;
        dc -= dc_before(sums, first_chunk_of(memory, scan, interval), component);
    }
    return dc + dc_before(sums, chunk, component);
}

/* Stores an AC coefficient dequantised, and adds its square to `energy`. One that does not fit
 * makes the energy too large. */
FUNCTION void dequantize(LOCAL i16 *coefficients, u32 slot, i32 value, float *energy) {
    value *= (i32)(slot & 0xffff);
    *coefficient_in(coefficients, slot) = (i16)value;
    *energy += (float)value * (float)value;
}

/* Dequantises a block that is complete in local memory. */
FUNCTION float dequantize_all(LOCAL const struct block_space *space, LOCAL i16 *coefficients) {
    float energy = 0;
    for (u32 position = 1; position < 64; position++) {
        u32 slot = space->slots[position];
        dequantize(coefficients, slot, *coefficient_in(coefficients, slot), &energy);
    }
    return energy;
}

/* Writes a block's samples, or for a lossless job its coefficients. `energy` is the sum of the
 * squares of the dequantised AC coefficients, which shows both an overflow and a flat block. */
FUNCTION void transform_block(GLOBAL u8 *memory, struct block block, i16 quantized_dc,
                              LOCAL const i16 *coefficients, float energy) {
    GLOBAL const struct block_job *job = block.job;
    if (job->move.blocks) {
        struct block_place place = {block.column, block.row, job->columns, job->rows};
        if (!move_block(memory, job->move, place, quantized_dc, coefficients)) {
            atomic_or(&AT(struct verdict, memory, job->verdict_at)->overflow, 1);
        }
        return;
    }
    u32 size = job->block_size, extra_bits = job->precision - 8, pitch = job->pitch;
    float most = (float)(MAX_AC_NORM << extra_bits);
    i32 values[64];
    values[0] = quantized_dc * (i32)job->quantizers[0];
    if (energy > most * most || (u32)abs(values[0]) > (u32)MAX_DC << extra_bits) {
        atomic_or(&AT(struct verdict, memory, job->verdict_at)->overflow, 1);
        return;
    }
    GLOBAL u8 *samples =
        memory + job->samples_at + (block.row * pitch + (block.column << extra_bits / 4)) * size;
    u32 mean = clamp_byte(((values[0] + 4) >> 3) + 128);
    if (size == 1) {
        *samples = (u8)mean;
        return;
    }
    /* Pages and product shots are mostly flat blocks, for which the transform gives the same. */
    if (energy == 0 && size == 8 && !extra_bits) {
        uint2 row;
        row.x = row.y = mean * 0x01010101;
        UNROLL for (u32 y = 0; y < 8; y++) * AT(uint2, samples, y * pitch) = row;
        return;
    }
    UNROLL for (u32 k = 1; k < 64; k++) values[k] = coefficients[coefficient_place(k)];
    if (extra_bits) {
        idct_12_bit(values, samples, pitch);
    } else if (size == 8) {
        idct_8_bit(values, 8, samples, pitch);
    } else if (size == 4) {
        idct_8_bit(values, 4, samples, pitch);
    } else {
        idct_8_bit(values, 2, samples, pitch);
    }
}

#endif
