/* One thread per block decodes its coefficients into local memory and transforms them, so that
 * coefficients never reach global memory. A group works on one component. */
#include "../zigzag.h"
#include "idct.h"
#include "walk.h"

/* A run can overshoot position 63 by 15; libjpeg-turbo then writes to 63. */
enum { ZIGZAG_SLOTS = 80 };

struct ALIGNED(16) transform_space {
    u32 steps[1 << MAX_LOOKUP_BITS];
    struct long_codes codes;
    u32 slots[ZIGZAG_SLOTS]; /* a position's quantiser in the top half, its place in the bottom */
    /* Coefficients go in pairs, so that each thread keeps to one bank. */
    i16 pairs[32][TRANSFORM_THREADS][2];
};

FUNCTION u32 coefficient_place(u32 natural) {
    return natural / 2 * 2 * TRANSFORM_THREADS + natural % 2;
}

FUNCTION void load_transform_space(LOCAL struct transform_space *space, GLOBAL const u8 *memory,
                                   GLOBAL const struct scan_job *scan,
                                   GLOBAL const struct block_job *job) {
    GLOBAL const struct scan_tables *tables = AT(const struct scan_tables, memory, scan->tables_at);
    u32 table = 2 * scan->coders[job->first_block] + 1, thread = thread_index();
    copy_to_local(space->steps, tables->steps + (table << scan->lookup_bits),
                  4 << scan->lookup_bits, TRANSFORM_THREADS);
    copy_to_local(&space->codes, &tables->codes[table], sizeof space->codes, TRANSFORM_THREADS);
    if (thread < ZIGZAG_SLOTS) {
        u32 position = lesser(thread, 63);
        space->slots[thread] =
            (u32)job->quantizers[position] << 16 | coefficient_place(natural_order[position]);
    }
    uint4 zero = {0, 0, 0, 0};
    UNROLL for (u32 i = 0; i < 8; i++) {
        ((LOCAL uint4 *)space->pairs)[i * TRANSFORM_THREADS + thread] = zero;
    }
    group_barrier();
}

/* Returns the energy of the dequantised coefficients, saturating well above MAX_AC_ENERGY. */
FUNCTION u32 decode_ac(LOCAL struct transform_space *space, LOCAL i16 *coefficients,
                       GLOBAL const u32 *words, u32 bit, u32 lookup_bits) {
    words += bit / 32, bit %= 32;
    u32 high = words[0], low = words[1], next = words[2], position = 0, energy = 0;
    do {
        u32 window = funnel_left(high, low, bit);
        u32 step = space->steps[window >> (32 - lookup_bits)] & 0xffff;
        if (step == 0) step = search_step(&space->codes, window, LOOKED_UP_BITS, true);
        position += step_advance(step);
        bit += step_bits(step);
        if (bit >= 32) bit -= 32, high = low, low = next, next = (++words)[2];
        if (step_value_bits(step)) {
            u32 slot = space->slots[position];
            i32 value = step_value(step, window) * (i32)(slot >> 16);
            coefficients[slot & 0xffff] = (i16)value;
            u32 magnitude = lesser(abs(value), 4096);
            energy += magnitude * magnitude;
        }
    } while (position < 63);
    return energy;
}

/* Adds to a block's sum within its chunk the chunks since its interval began. */
FUNCTION i32 resolve_dc(GLOBAL const u8 *memory, GLOBAL const struct scan_job *scan, u32 block,
                        struct block_start start, u32 component) {
    GLOBAL const struct dc_sums *sums = AT(const struct dc_sums, memory, scan->dc_sums_at);
    u32 chunk = start.bit / scan->chunk_bits, dc = start.dc;
    if (scan->interval_count > 1) {
        u32 interval = block / scan->interval_blocks;
        chunk += interval;
        dc -= sums[first_chunk_of(memory, scan, interval)].component[component];
    }
    return (i16)(dc + sums[chunk].component[component]);
}

/* value / factor for a sampling factor, 1 to 4, and a value below 2^15. */
FUNCTION u32 divide_by_factor(u32 value, u32 factor) {
    return factor == 3 ? value * 21846 >> 16 : value >> factor / 2;
}

FUNCTION u32 place_in_scan(GLOBAL const struct scan_job *scan, GLOBAL const struct block_job *job,
                           u32 column, u32 row) {
    u32 mcu_column = divide_by_factor(column, job->across);
    u32 mcu_row = divide_by_factor(row, job->down);
    return (mcu_row * job->mcu_columns + mcu_column) * scan->mcu_blocks + job->first_block +
           (row - mcu_row * job->down) * job->across + column - mcu_column * job->across;
}

KERNEL(TRANSFORM_THREADS, 6) transform_blocks(GLOBAL u8 *workspace, struct decode_part part) {
    SHARED struct transform_space space;
    GLOBAL u8 *memory = workspace + part.start;
    GLOBAL const struct block_job *job =
        AT(struct block_job, memory, AT(u32, memory, part.block_owners_at)[group_index()]);
    GLOBAL const struct scan_job *scan = AT(struct scan_job, memory, job->scan_at);
    GLOBAL struct verdict *verdict = AT(struct verdict, memory, scan->verdict_at);
    u32 i = (group_index() - job->first_group) * TRANSFORM_THREADS + thread_index();
    u32 row = i / job->columns, column = i - row * job->columns;
    u32 place = place_in_scan(scan, job, job->left + column, job->top + row);
    /* After trouble the index has holes. The start is fetched early to hide its latency. */
    bool active = row < job->rows && !verdict->trouble;
    uint2 packed = AT(const uint2, memory, scan->blocks_at)[active ? place : 0];
    load_transform_space(&space, memory, scan, job);
    if (!active) return;

    struct block_start start = {packed.x, (u16)packed.y, (u16)(packed.y >> 16)};
    i32 dc = resolve_dc(memory, scan, place, start, scan->components[job->first_block]);
    LOCAL i16 *coefficients = space.pairs[0][thread_index()];
    u32 energy = decode_ac(&space, coefficients, AT(const u32, memory, scan->stream_at),
                           start.bit + start.dc_bits, scan->lookup_bits);
    i32 block[64];
    block[0] = dc * (i32)(space.slots[0] >> 16);
    if (energy > MAX_AC_ENERGY || abs(block[0]) > MAX_DC) {
        atomic_or(&verdict->overflow, 1);
        return;
    }
    UNROLL for (u32 k = 1; k < 64; k++) block[k] = coefficients[coefficient_place(k)];
    idct_block(block, memory + job->samples_at + (row * job->pitch + column) * 8, job->pitch);
}
