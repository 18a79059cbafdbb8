/* Huffman coding: measures each block, sums the lengths up to positions, and writes each block at
 * its own. A file's scans follow each other in one stream, each behind its tables and its header.
 */
#include "symbols.h"

enum { MARKER_BITS = 16, FIRST_RESTART = 0xffd0, END_OF_IMAGE = 0xffd9 };

FUNCTION void load_codes(LOCAL u32 *codes, struct tile tile) {
    copy_to_local(codes, tile.part + tile.scan->codes_at, 2 * SLOT_SYMBOLS * 4, TILE_BLOCKS);
    group_barrier();
}

/* With the bits behind it. */
FUNCTION void clear_stream(GLOBAL u8 *part, GLOBAL const struct body_job *body) {
    u32 units = body->stream_room / 128 * 9, step = body->tiles * TILE_BLOCKS;
    u32 first = (group_index() - body->first_tile) * TILE_BLOCKS + thread_index();
    uint4 zeros;
    zeros.x = zeros.y = zeros.z = zeros.w = 0;
    for (u32 i = first; i < units; i += step) AT(uint4, part, body->stream_at)[i] = zeros;
}

FUNCTION void measure_tile(LOCAL u32 *codes, LOCAL struct scan_space *space, struct tile tile,
                           struct encode_part layout) {
    u32 block = this_block(tile), total;
    clear_stream(tile.part, body_at(tile.part, layout, tile.scan->body));
    load_codes(codes, tile);
    struct coder coder = {codes, 0, 0, 0, 0};
    if (block < tile.scan->blocks) code_block(&coder, MEASURE_SYMBOLS, tile, block);
    u32 offset = group_sum_before(space, coder.bits, &total);
    if (block < tile.scan->blocks) AT(u32, tile.part, tile.scan->offsets_at)[block] = offset;
    if (!thread_index()) AT(u32, tile.part, tile.scan->sums_at)[tile.index] = total;
}

KERNEL(TILE_BLOCKS, 8) measure_blocks(GLOBAL u8 *workspace, struct encode_part layout) {
    SHARED u32 codes[2 * SLOT_SYMBOLS] ALIGNED(16);
    SHARED struct scan_space space;
    await_earlier_kernel();
    measure_tile(codes, &space, this_tile(workspace, layout, false), layout);
}

KERNEL(TILE_BLOCKS, 6) measure_any_blocks(GLOBAL u8 *workspace, struct encode_part layout) {
    SHARED u32 codes[2 * SLOT_SYMBOLS] ALIGNED(16);
    SHARED struct scan_space space;
    await_earlier_kernel();
    measure_tile(codes, &space, this_tile(workspace, layout, true), layout);
}

/* ---- Placing ---- */

/* In the whole body, without headers, padding and markers. */
FUNCTION u32 bits_before(GLOBAL const u8 *part, GLOBAL const struct coding_job *scan, u32 block) {
    return AT(const u32, part, scan->sums_at)[block / TILE_BLOCKS] +
           AT(const u32, part, scan->offsets_at)[block];
}

/* With its marker. A table that the scan does not bring has none. */
FUNCTION u32 segment_bytes(GLOBAL const u8 *part, GLOBAL const struct coding_job *scan, u32 table) {
    return scan->own_tables >> table & 1 ? 2 + part[scan->tables_at + table * TABLE_BYTES + 3] : 0;
}

FUNCTION u32 header_bytes(GLOBAL const u8 *part, GLOBAL const struct coding_job *scan) {
    u32 size = scan->header_size;
    UNROLL for (u32 table = 0; table < SCAN_TABLES; table++) {
        size += segment_bytes(part, scan, table);
    }
    return size;
}

/* What comes between an interval's last block and the next one's first. `bits` is the body's. */
FUNCTION u32 bits_after(GLOBAL const u8 *part, GLOBAL const struct coding_job *scan, u32 interval,
                        u32 bits) {
    u32 first = interval * scan->interval_blocks, end = bits, between = MARKER_BITS;
    if (interval + 1 < scan->intervals) {
        end = bits_before(part, scan, first + scan->interval_blocks);
    } else if (!scan->is_last) {
        end = bits_before(part, scan + 1, 0), between = 8 * header_bytes(part, scan + 1);
    }
    return (bits_before(part, scan, first) - end) % 8 + between;
}

/* Whether the stream has 2^31 bits or nearly so, judged in units of 64, which cannot overflow. */
FUNCTION bool is_too_long(LOCAL struct scan_space *space, GLOBAL const u32 *sums,
                          GLOBAL const struct body_job *body) {
    u32 units = 0, total;
    for (u32 i = thread_index(); i < body->tiles; i += GROUP_SIZE) units += divide_up(sums[i], 64);
    group_sum_before(space, units, &total);
    return total + body->intervals / (64 / MARKER_BITS) >= 1 << 25;
}

/* A group for each body. One sum gives the bits before each tile as if all blocks adjoined. Those
 * tell each interval's padding, and a second sum gives how far headers, padding and markers shift
 * it. */
KERNEL(GROUP_SIZE, 4) place_blocks(GLOBAL u8 *workspace, struct encode_part layout) {
    SHARED struct scan_space space;
    await_earlier_kernel();
    GLOBAL u8 *part = workspace + layout.start;
    GLOBAL const struct body_job *body = body_at(part, layout, group_index());
    GLOBAL const struct coding_job *scan = scan_at(part, layout, body->first_scan);
    GLOBAL u32 *sums = AT(u32, part, body->sums_at), *shifts = AT(u32, part, body->shifts_at);
    if (!thread_index()) shifts[0] = 8 * header_bytes(part, scan);
    bool too_long = is_too_long(&space, sums, body);
    u32 bits = sum_in_place(&space, sums, body->tiles);
    for (u32 i = thread_index(), earlier = 0; i < body->intervals; i += GROUP_SIZE) {
        for (; i >= earlier + scan->intervals; scan++) earlier += scan->intervals;
        shifts[i + 1] = bits_after(part, scan, i - earlier, bits);
    }
    group_barrier();
    bits += sum_in_place(&space, shifts, body->intervals + 1);
    if (thread_index()) return;
    coded_at(part, layout, group_index())->stream_bytes = too_long ? STREAM_TOO_LONG : bits / 8;
}

/* ---- Writing ---- */

FUNCTION u32 first_bit_of(struct tile tile, u32 block, u32 interval) {
    return bits_before(tile.part, tile.scan, block) +
           AT(const u32, tile.part, tile.scan->shifts_at)[interval + 1];
}

FUNCTION void keep_from_stuffing(GLOBAL u8 *part, GLOBAL const struct body_job *body, u32 byte) {
    atomic_or(AT(u32, part, body->stream_at + body->stream_room) + byte / 32, 1u << byte % 32);
}

/* A thread for each byte. */
FUNCTION void write_segment(GLOBAL u8 *part, GLOBAL const struct body_job *body, u32 at,
                            GLOBAL const u8 *bytes, u32 size) {
    if (thread_index() >= size) return;
    u32 byte = at + thread_index(), value = bytes[thread_index()];
    atomic_or(AT(u32, part, body->stream_at) + byte / 4, value << (24 - byte % 4 * 8));
    if (value == 0xff) keep_from_stuffing(part, body, byte);
}

FUNCTION void write_headers(struct tile tile, GLOBAL const struct body_job *body) {
    GLOBAL const struct coding_job *scan = tile.scan;
    u32 at = first_bit_of(tile, 0, 0) / 8 - scan->header_size;
    write_segment(tile.part, body, at, scan->header, scan->header_size);
    NO_UNROLL for (u32 table = SCAN_TABLES; scan->own_tables && table-- > 0;) {
        u32 size = segment_bytes(tile.part, scan, table);
        at -= size;
        write_segment(tile.part, body, at, tile.part + scan->tables_at + table * TABLE_BYTES, size);
    }
}

/* Pads with ones, and writes the marker unless it is 0. */
FUNCTION void end_interval(struct coder *coder, GLOBAL u8 *part, GLOBAL const struct body_job *body,
                           u32 marker) {
    u32 padding = (0 - coder->bits) % 8;
    put_bits(coder, WRITE_SYMBOLS, (1 << padding) - 1, padding);
    if (!marker) return;
    keep_from_stuffing(part, body, coder->word * 4 + coder->bits / 8);
    put_bits(coder, WRITE_SYMBOLS, marker, MARKER_BITS);
}

FUNCTION void write_tile(LOCAL u32 *codes, struct tile tile, struct encode_part layout) {
    GLOBAL const struct coding_job *scan = tile.scan;
    GLOBAL const struct body_job *body = body_at(tile.part, layout, scan->body);
    bool fits = coded_at(tile.part, layout, scan->body)->stream_bytes <= body->stream_room;
    u32 block = this_block(tile), interval = block / scan->interval_blocks;
    load_codes(codes, tile);
    if (fits && !tile.index) write_headers(tile, body);
    if (!fits || block >= scan->blocks) return;
    u32 bit = first_bit_of(tile, block, interval);
    struct coder coder = {codes, bit % 32, 0, AT(u32, tile.part, body->stream_at), bit / 32};
    code_block(&coder, WRITE_SYMBOLS, tile, block);
    if (block + 1 == scan->blocks) {
        end_interval(&coder, tile.part, body, scan->is_last ? END_OF_IMAGE : 0);
    } else if (block + 1 == (interval + 1) * scan->interval_blocks) {
        end_interval(&coder, tile.part, body, FIRST_RESTART + interval % 8);
    }
    /* Most blocks of a long run have no bits at all. */
    u32 rest = (u32)(coder.pending << (32 - coder.bits));
    if (rest) atomic_or(coder.stream + coder.word, rest);
}

KERNEL(TILE_BLOCKS, 6) write_blocks(GLOBAL u8 *workspace, struct encode_part layout) {
    SHARED u32 codes[2 * SLOT_SYMBOLS] ALIGNED(16);
    await_earlier_kernel();
    write_tile(codes, this_tile(workspace, layout, false), layout);
}

KERNEL(TILE_BLOCKS, 5) write_any_blocks(GLOBAL u8 *workspace, struct encode_part layout) {
    SHARED u32 codes[2 * SLOT_SYMBOLS] ALIGNED(16);
    await_earlier_kernel();
    write_tile(codes, this_tile(workspace, layout, true), layout);
}
