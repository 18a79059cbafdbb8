/* The transform for sequential scans, and for coefficients that the host has decoded. */
#include "block.h"

/* Returns the energy of the dequantised coefficients. */
FUNCTION float decode_ac(LOCAL const struct one_table *table, LOCAL const u32 *slots,
                         LOCAL i16 *coefficients, GLOBAL const u32 *words, u32 bit,
                         u32 lookup_bits) {
    words += bit / 32, bit %= 32;
    u32 high = words[0], low = words[1], next = words[2], position = 0;
    float energy = 0;
    do {
        u32 window = funnel_left(high, low, bit);
        u32 step = next_step(table, window, lookup_bits, AC_SYMBOLS);
        position += step_advance(step);
        bit += step_bits(step);
        if (bit >= 32) bit -= 32, high = low, low = next, next = (++words)[2];
        if (step_value_bits(step)) {
            dequantize(coefficients, slots[position], step_value(step, window), &energy);
        }
    } while (position < 63);
    return energy;
}

KERNEL(TRANSFORM_THREADS, 5) transform_sequential(GLOBAL u8 *workspace, struct decode_part part) {
    SHARED struct block_space space;
    SHARED struct one_table table;
    GLOBAL u8 *memory = workspace + part.start;
    struct block block = find_block(memory, part);
    GLOBAL const struct block_order *order = &block.job->order;
    GLOBAL const struct scan_job *scan = AT(struct scan_job, memory, order->scan_at);
    /* The start is fetched early to hide its latency. */
    u32 place = block.active ? place_in_scan(memory, order, block) : 0;
    struct block_start start = read_block_start(memory, scan, place);
    load_one_table(&table, memory, scan, 2 * scan->coders[order->first_block] + 1,
                   TRANSFORM_THREADS);
    clear_block_space(&space, block.job);
    group_barrier();
    if (!block.active) return;

    u32 dc = resolve_dc(memory, order, place, start);
    LOCAL i16 *coefficients = space.pairs[0][thread_index()];
    float energy =
        decode_ac(&table, space.slots, coefficients, AT(const u32, memory, scan->stream_at),
                  start.bit + start.dc_bits, scan->lookup_bits);
    transform_block(memory, block, (i16)dc, coefficients, energy);
}

KERNEL(TRANSFORM_THREADS, 4) transform_coefficients(GLOBAL u8 *workspace, struct decode_part part) {
    SHARED struct block_space space;
    GLOBAL u8 *memory = workspace + part.start;
    struct block block = find_block(memory, part);
    GLOBAL const struct block_job *job = block.job;
    clear_block_space(&space, job);
    group_barrier();
    if (!block.active) return;

    u32 place = (job->top + block.row) * job->order.mcu_columns + job->left + block.column;
    GLOBAL const i16 *given = AT(const i16, memory, job->coefficients_at) + place * 64;
    LOCAL i16 *coefficients = space.pairs[0][thread_index()];
    for (u32 k = 1; k < 64; k++) coefficients[coefficient_place(k)] = given[k];
    transform_block(memory, block, given[0], coefficients, dequantize_all(&space, coefficients));
}
