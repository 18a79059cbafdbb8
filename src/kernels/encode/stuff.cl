/* Puts a zero behind each FF of the streams, and packs them into the part's output. The host does
 * not know a stream's length, so a job's tiles now stand for equal shares of it. */
#include "symbols.h"

/* Empty for a stream that overflowed its room. */
FUNCTION struct range units_of(struct tile tile) {
    u32 bytes = tile.scan->stream_bytes;
    u32 units = bytes <= tile.job->stream_room ? divide_up(bytes, UNIT_BYTES) : 0;
    u32 share = divide_up(divide_up(units, tile.job->tiles), GROUP_SIZE) * GROUP_SIZE;
    struct range range;
    range.begin = lesser(tile.index * share, units);
    range.end = lesser(range.begin + share, units);
    return range;
}

/* Bit i is set if the word's byte i, from the top, is FF. */
FUNCTION u32 find_ones(u32 word) {
    u32 tops = ((word & 0x7f7f7f7f) + 0x01010101) & word & 0x80808080;
    return (tops >> 7) * 0x80402010u >> 28;
}

/* Returns a bit for each byte of the unit that needs a zero behind it. */
FUNCTION u32 load_unit(struct tile tile, u32 unit, u32 *words) {
    GLOBAL const u8 *stream = tile.part + tile.job->stream_at;
    uint4 loaded = ((GLOBAL const uint4 *)stream)[unit];
    u32 ones = 0, markers = AT(const u16, stream, tile.job->stream_room)[unit];
    words[0] = loaded.x, words[1] = loaded.y, words[2] = loaded.z, words[3] = loaded.w;
    UNROLL for (u32 i = 0; i < 4; i++) ones |= find_ones(words[i]) << 4 * i;
    return ones & ~markers;
}

KERNEL(GROUP_SIZE, 8) measure_stuffing(GLOBAL u8 *workspace, struct encode_part layout) {
    SHARED u32 total;
    struct tile tile = this_tile(workspace, layout);
    struct range units = units_of(tile);
    u32 count = 0, words[4];
    if (!thread_index()) total = 0;
    group_barrier();
    for (u32 unit = units.begin + thread_index(); unit < units.end; unit += GROUP_SIZE) {
        count += popcount(load_unit(tile, unit, words));
    }
    if (count) atomic_add(&total, count);
    group_barrier();
    if (!thread_index()) AT(u32, tile.part, tile.job->sums_at)[tile.index] = total;
}

/* A group for each job. Scans lie in the output in whatever order they claim it. */
KERNEL(GROUP_SIZE, 4) place_scans(GLOBAL u8 *workspace, struct encode_part layout) {
    SHARED struct scan_space space;
    GLOBAL u8 *part = workspace + layout.start;
    GLOBAL const struct encode_job *job =
        AT(const struct encode_job, part, layout.jobs_at) + group_index();
    GLOBAL struct coded_scan *scan = AT(struct coded_scan, part, layout.scans_at) + group_index();
    u32 zeros = sum_in_place(&space, AT(u32, part, job->sums_at), job->tiles);
    if (thread_index()) return;
    u32 size = scan->stream_bytes <= job->stream_room ? scan->stream_bytes + zeros : 0;
    scan->place = atomic_add((GLOBAL u32 *)part, size);
    scan->size = scan->place + size <= layout.output_room ? size : 0;
}

FUNCTION void spread_unit(LOCAL u8 *bytes, const u32 *words, u32 stuffed) {
    UNROLL for (u32 i = 0; i < UNIT_BYTES; i++) {
        *bytes++ = (u8)(words[i / 4] >> (24 - i % 4 * 8));
        if (stuffed >> i & 1) *bytes++ = 0;
    }
}

KERNEL(GROUP_SIZE, 6) stuff_scans(GLOBAL u8 *workspace, struct encode_part layout) {
    SHARED struct scan_space space;
    SHARED u8 bytes[2 * UNIT_BYTES * GROUP_SIZE];
    struct tile tile = this_tile(workspace, layout);
    struct range units = units_of(tile);
    GLOBAL u8 *output = tile.part + layout.output_at + tile.scan->place;
    u32 thread = thread_index(), size = tile.scan->size;
    u32 at = units.begin * UNIT_BYTES + AT(const u32, tile.part, tile.job->sums_at)[tile.index];
    for (u32 first = units.begin; first < units.end; first += GROUP_SIZE) {
        u32 words[4] = {0}, zeros;
        u32 stuffed = first + thread < units.end ? load_unit(tile, first + thread, words) : 0;
        u32 before = group_sum_before(&space, popcount(stuffed), &zeros);
        spread_unit(bytes + thread * UNIT_BYTES + before, words, stuffed);
        group_barrier();
        u32 end = at + GROUP_SIZE * UNIT_BYTES + zeros;
        for (u32 i = at + thread; i < lesser(end, size); i += GROUP_SIZE) output[i] = bytes[i - at];
        at = end;
    }
}
