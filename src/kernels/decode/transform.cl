/* The transform for sequential scans, and for coefficients that the host has decoded. */
#include "block.h"

/* The stream from a block's first AC symbol on. `next` is loaded a word before it is needed. */
struct block_reader {
    u32 high, low, next;
    u32 bit;              /* in `high` */
    GLOBAL const u32 *at; /* of `next` */
};

FUNCTION struct block_reader open_block(GLOBAL const u8 *memory, u32 stream_at, u32 bit) {
    GLOBAL const u32 *words = AT(const u32, memory, stream_at) + bit / 32;
    struct block_reader reader = {words[0], words[1], words[2], bit % 32, words + 2};
    return reader;
}

FUNCTION void drop_bits(struct block_reader *reader, u32 count) {
    u32 bit = reader->bit + count;
    reader->bit = bit % 32;
    reader->at += bit / 32;
    shift_in_if(bit >= 32, &reader->high, &reader->low, &reader->next, reader->at);
}

/* Returns the energy of the dequantised coefficients. A symbol without a value stores a zero where
 * there is one already, which costs less than a test. */
FUNCTION float decode_ac(LOCAL const struct one_table *table, LOCAL const u32 *slots,
                         LOCAL i16 *coefficients, struct block_reader reader, u32 lookup_bits) {
    u32 position = 0;
    float energy = 0;
    do {
        u32 window = funnel_left(reader.high, reader.low, reader.bit);
        u32 step = next_step(table, window, lookup_bits, AC_SYMBOLS);
        position += step_advance(step);
        drop_bits(&reader, step_bits(step));
        dequantize(coefficients, slots[position], step_value(step, window), &energy);
    } while (position < 63);
    return energy;
}

/* All that a thread needs from global memory is asked for before the barrier, so that the waits
 * overlap. A thread without a block reads the stream's start. */
KERNEL(TRANSFORM_THREADS, 5) transform_sequential(GLOBAL u8 *workspace, struct decode_part part) {
    SHARED struct block_space space;
    SHARED struct one_table table;
    await_earlier_kernel();
    GLOBAL u8 *memory = workspace + part.start;
    struct block block = find_block(memory, part);
    GLOBAL const struct block_order *order = &block.job->order;
    GLOBAL const struct scan_job *scan = AT(struct scan_job, memory, order->scan_at);
    u32 place = block.row < block.job->rows ? place_in_scan(memory, order, block) : 0;
    struct block_start start = read_block_start(memory, scan, place);
    clear_block_space(&space, block.job);
    load_one_table(&table, memory, scan, 2 * scan->coders[order->first_block] + 1,
                   TRANSFORM_THREADS);
    struct block_reader reader =
        open_block(memory, scan->stream_at, block.active ? start.bit + start.dc_bits : 0);
    u32 dc = block.active ? resolve_dc(memory, order, place, start) : 0;
    group_barrier();
    if (!block.active) return;

    LOCAL i16 *coefficients = space.pairs[0][thread_index()];
    float energy = decode_ac(&table, space.slots, coefficients, reader, scan->lookup_bits);
    transform_block(memory, block, (i16)dc, coefficients, energy);
}

KERNEL(TRANSFORM_THREADS, 4) transform_coefficients(GLOBAL u8 *workspace, struct decode_part part) {
    SHARED struct block_space space;
    await_earlier_kernel();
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
