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

/* A block, with its entry in the index. That is asked for long before it is needed. */
struct indexed_block {
    struct block block;
    u32 place;
    struct block_start start;
};

FUNCTION struct indexed_block
look_up_block(GLOBAL const u8 *memory, GLOBAL const struct scan_job *scan, struct block block) {
    struct indexed_block found;
    found.block = block;
    found.place =
        block.row < block.job->rows ? place_in_scan(memory, &block.job->interleave, block) : 0;
    found.start = read_block_start(memory, scan, found.place);
    return found;
}

/* Returns the thread's next block. Its bits are on their way while this one is transformed. */
FUNCTION struct indexed_block decode_block(LOCAL struct block_space *space,
                                           LOCAL const struct one_table *table, GLOBAL u8 *memory,
                                           GLOBAL const struct scan_job *scan,
                                           struct indexed_block own, bool is_last) {
    LOCAL i16 *coefficients = space->pairs[0][thread_index()];
    struct block_reader reader =
        open_block(memory, scan->stream_at, own.start.bit + own.start.dc_bits);
    u32 dc = resolve_dc(memory, &own.block.job->interleave, own.place, own.start);
    struct indexed_block next = own;
    if (!is_last) next = look_up_block(memory, scan, next_block(own.block));
    float energy = decode_ac(table, space->slots, coefficients, reader, scan->lookup_bits);
    if (!is_last) prefetch_to_cache(memory + scan->stream_at + next.start.bit / 8);
    transform_block(memory, own.block, (i16)dc, coefficients, energy);
    if (!is_last && energy != 0) {
        UNROLL for (u32 k = 0; k < 64; k++) coefficients[coefficient_place(k)] = 0;
    }
    return next;
}

KERNEL(TRANSFORM_THREADS, 5) transform_sequential(GLOBAL u8 *workspace, struct decode_part part) {
    SHARED struct block_space space;
    SHARED struct one_table table;
    await_earlier_kernel();
    GLOBAL u8 *memory = workspace + part.start;
    struct block first = find_block(memory, part);
    GLOBAL const struct block_job *job = first.job;
    GLOBAL const struct scan_job *scan = AT(struct scan_job, memory, job->interleave.scan_at);
    struct indexed_block own = look_up_block(memory, scan, first);
    clear_block_space(&space, job);
    load_one_table(&table, memory, scan, 2 * scan->coders[job->interleave.first_block] + 1,
                   TRANSFORM_THREADS);
    group_barrier();
    NO_UNROLL for (u32 left = job->blocks_a_thread; left && own.block.active; left--) {
        own = decode_block(&space, &table, memory, scan, own, left == 1);
    }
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

    u32 place = (job->top + block.row) * job->interleave.mcu_columns + job->left + block.column;
    GLOBAL const i16 *given = AT(const i16, memory, job->coefficients_at) + place * 64;
    LOCAL i16 *coefficients = space.pairs[0][thread_index()];
    for (u32 k = 1; k < 64; k++) coefficients[coefficient_place(k)] = given[k];
    transform_block(memory, block, given[0], coefficients, dequantize_all(&space, coefficients));
}
