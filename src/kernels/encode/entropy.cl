/* Huffman coding: measures each block, sums the lengths up to positions, and writes each block at
 * its own. */
#include "symbols.h"

enum { MARKER_BITS = 16, FIRST_RESTART = 0xffd0, END_OF_IMAGE = 0xffd9 };

FUNCTION void load_codes(LOCAL u32 *codes, struct tile tile) {
    copy_to_local(codes, tile.part + tile.job->codes_at, 2 * SLOT_SYMBOLS * 4, TILE_BLOCKS);
    group_barrier();
}

/* With the marker bits behind it. */
FUNCTION void clear_stream(struct tile tile) {
    u32 units = tile.job->stream_room / 128 * 9, step = tile.job->tiles * TILE_BLOCKS;
    uint4 zeros;
    zeros.x = zeros.y = zeros.z = zeros.w = 0;
    for (u32 i = tile.index * TILE_BLOCKS + thread_index(); i < units; i += step) {
        AT(uint4, tile.part, tile.job->stream_at)[i] = zeros;
    }
}

KERNEL(TILE_BLOCKS, 6) measure_blocks(GLOBAL u8 *workspace, struct encode_part layout) {
    SHARED u32 codes[2 * SLOT_SYMBOLS] ALIGNED(16);
    SHARED struct scan_space space;
    struct tile tile = this_tile(workspace, layout);
    u32 block = tile.index * TILE_BLOCKS + thread_index(), total;
    load_codes(codes, tile);
    struct coder coder = {codes, 0, 0, 0, 0};
    if (block < tile.job->blocks) put_block(&coder, MEASURE_SYMBOLS, tile, block);
    clear_stream(tile);
    u32 offset = group_sum_before(&space, coder.bits, &total);
    if (block < tile.job->blocks) AT(u32, tile.part, tile.job->offsets_at)[block] = offset;
    if (!thread_index()) AT(u32, tile.part, tile.job->sums_at)[tile.index] = total;
}

/* Without padding and markers. */
FUNCTION u32 bits_before(GLOBAL const u8 *part, GLOBAL const struct encode_job *job, u32 block) {
    return AT(const u32, part, job->sums_at)[block / TILE_BLOCKS] +
           AT(const u32, part, job->offsets_at)[block];
}

/* Whether the tiles have 2^31 bits or nearly so, judged in units that cannot overflow. */
FUNCTION bool is_too_long(LOCAL struct scan_space *space, GLOBAL const u32 *sums, u32 tiles) {
    u32 kibibits = 0, total;
    for (u32 i = thread_index(); i < tiles; i += GROUP_SIZE) kibibits += divide_up(sums[i], 1024);
    group_sum_before(space, kibibits, &total);
    return total >= 1 << 21;
}

/* A group for each job. */
KERNEL(GROUP_SIZE, 4) place_blocks(GLOBAL u8 *workspace, struct encode_part layout) {
    SHARED struct scan_space space;
    GLOBAL u8 *part = workspace + layout.start;
    GLOBAL const struct encode_job *job =
        AT(const struct encode_job, part, layout.jobs_at) + group_index();
    GLOBAL u32 *sums = AT(u32, part, job->sums_at), *shifts = AT(u32, part, job->shifts_at);
    bool too_long = is_too_long(&space, sums, job->tiles);
    u32 bits = sum_in_place(&space, sums, job->tiles);
    struct range strip = thread_strip(0, job->intervals);
    for (u32 i = strip.begin; i < strip.end; i++) {
        u32 first = i * job->interval_blocks;
        u32 end =
            i + 1 < job->intervals ? bits_before(part, job, first + job->interval_blocks) : bits;
        shifts[i] = (bits_before(part, job, first) - end) % 8 + MARKER_BITS;
    }
    bits += sum_in_place(&space, shifts, job->intervals);
    GLOBAL struct coded_scan *scan = AT(struct coded_scan, part, layout.scans_at) + group_index();
    if (!thread_index()) scan->stream_bytes = too_long ? STREAM_TOO_LONG : bits / 8;
}

/* Pads with ones, and writes a marker that stuffing will leave alone. */
FUNCTION void end_interval(struct coder *coder, struct tile tile, u32 marker) {
    u32 padding = (0 - coder->bits) % 8;
    put_bits(coder, (1 << padding) - 1, padding);
    u32 byte = coder->word * 4 + coder->bits / 8;
    atomic_or(coder->stream + tile.job->stream_room / 4 + byte / 32, 1u << byte % 32);
    put_bits(coder, marker, MARKER_BITS);
}

KERNEL(TILE_BLOCKS, 5) write_blocks(GLOBAL u8 *workspace, struct encode_part layout) {
    SHARED u32 codes[2 * SLOT_SYMBOLS] ALIGNED(16);
    struct tile tile = this_tile(workspace, layout);
    GLOBAL const struct encode_job *job = tile.job;
    u32 block = tile.index * TILE_BLOCKS + thread_index();
    load_codes(codes, tile);
    if (block >= job->blocks || tile.scan->stream_bytes > job->stream_room) return;
    u32 interval = block / job->interval_blocks;
    u32 bit =
        bits_before(tile.part, job, block) + AT(const u32, tile.part, job->shifts_at)[interval];
    struct coder coder = {codes, bit % 32, 0, AT(u32, tile.part, job->stream_at), bit / 32};
    put_block(&coder, WRITE_SYMBOLS, tile, block);
    bool is_last = block + 1 == job->blocks;
    if (is_last || block + 1 == (interval + 1) * job->interval_blocks) {
        end_interval(&coder, tile, is_last ? END_OF_IMAGE : FIRST_RESTART + interval % 8);
    }
    if (coder.bits) atomic_or(coder.stream + coder.word, (u32)coder.pending << (32 - coder.bits));
}
