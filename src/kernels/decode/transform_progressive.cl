/* The transform for progressive files: each thread collects its block from scan after scan. */
#include "band.h"
#include "block.h"

FUNCTION u32 progressive_dc(GLOBAL const u8 *memory, struct block block) {
    GLOBAL const struct block_job *job = block.job;
    GLOBAL const struct scan_job *scan = AT(const struct scan_job, memory, job->interleave.scan_at);
    u32 place = place_in_scan(memory, &job->interleave, block);
    u32 dc = resolve_dc(memory, &job->interleave, place, read_block_start(memory, scan, place))
             << scan->shift;
    for (u32 i = 0; i < job->dc_bit_count; i++) {
        GLOBAL const struct interleave *interleave =
            AT(const struct interleave, memory, job->later_at) + job->band_count + i;
        scan = AT(const struct scan_job, memory, interleave->scan_at);
        place = place_in_scan(memory, interleave, block);
        u32 bit = AT(const u32, memory, scan->starts_at)[place / scan->interval_blocks] +
                  place % scan->interval_blocks;
        dc |= stream_window(AT(const u32, memory, scan->stream_at), bit) >> 31 << scan->shift;
    }
    return dc;
}

KERNEL(TRANSFORM_THREADS, 4) transform_progressive(GLOBAL u8 *workspace, struct decode_part part) {
    SHARED struct block_space space;
    SHARED struct one_table table;
    await_earlier_kernel();
    GLOBAL u8 *memory = workspace + part.start;
    struct block block = find_block(memory, part);
    GLOBAL const struct block_job *job = block.job;
    LOCAL i16 *coefficients = space.pairs[0][thread_index()];
    u64 nonzero = 0;
    clear_block_space(&space, job);
    for (u32 i = 0; i < job->band_count; i++) {
        GLOBAL const struct interleave *interleave =
            AT(struct interleave, memory, job->later_at) + i;
        GLOBAL const struct scan_job *scan = AT(struct scan_job, memory, interleave->scan_at);
        group_barrier();
        load_one_table(&table, memory, scan, BAND_TABLE, TRANSFORM_THREADS);
        group_barrier();
        if (block.active) {
            u32 entry = AT(u32, memory, scan->blocks_at)[place_in_scan(memory, interleave, block)];
            struct band_reader reader =
                open_band(&table, memory, scan, entry, space.slots, coefficients);
            nonzero = read_band_block(&reader, nonzero);
        }
    }
    group_barrier();
    if (!block.active) return;
    transform_block(memory, block, (i16)progressive_dc(memory, block), coefficients,
                    dequantize_all(&space, coefficients));
}
