/* Puts a zero behind each FF of the streams, and packs them into the part's output. The host does
 * not know a stream's length, so a body's groups take equal slices of it. */
#include "tile.h"

struct slice {
    GLOBAL u8 *part;
    GLOBAL const struct body_job *body;
    GLOBAL const struct coded_body *coded;
    /* Its stuffed bytes, and then those before it. The tiles' sums are no longer needed. */
    GLOBAL u32 *sum;
    struct range units; /* empty for a stream that overflowed its room */
};

FUNCTION struct slice this_slice(GLOBAL u8 *workspace, struct encode_part layout) {
    struct slice slice;
    slice.part = workspace + layout.start;
    u32 owner = AT(const u16, slice.part, layout.slice_owners_at)[group_index()];
    slice.body = body_at(slice.part, layout, owner);
    slice.coded = coded_at(slice.part, layout, owner);
    u32 index = group_index() - slice.body->first_slice, bytes = slice.coded->stream_bytes;
    u32 units = bytes <= slice.body->stream_room ? divide_up(bytes, UNIT_BYTES) : 0;
    u32 each = divide_up(divide_up(units, slice.body->slices), GROUP_SIZE) * GROUP_SIZE;
    slice.sum = AT(u32, slice.part, slice.body->sums_at) + index;
    slice.units.begin = lesser(index * each, units);
    slice.units.end = lesser(slice.units.begin + each, units);
    return slice;
}

/* Bit i is set if the word's byte i, from the top, is FF. */
FUNCTION u32 find_ones(u32 word) {
    u32 tops = ((word & 0x7f7f7f7f) + 0x01010101) & word & 0x80808080;
    return (tops >> 7) * 0x80402010u >> 28;
}

/* Returns a bit for each byte of the unit that needs a zero behind it. */
FUNCTION u32 load_unit(struct slice slice, u32 unit, u32 *words) {
    GLOBAL const u8 *stream = slice.part + slice.body->stream_at;
    uint4 loaded = ((GLOBAL const uint4 *)stream)[unit];
    u32 ones = 0, markers = AT(const u16, stream, slice.body->stream_room)[unit];
    words[0] = loaded.x, words[1] = loaded.y, words[2] = loaded.z, words[3] = loaded.w;
    UNROLL for (u32 i = 0; i < 4; i++) ones |= find_ones(words[i]) << 4 * i;
    return ones & ~markers;
}

KERNEL(GROUP_SIZE, 8) measure_stuffing(GLOBAL u8 *workspace, struct encode_part layout) {
    SHARED u32 total;
    await_earlier_kernel();
    struct slice slice = this_slice(workspace, layout);
    struct range units = slice.units;
    u32 count = 0, words[4];
    if (!thread_index()) total = 0;
    group_barrier();
    for (u32 unit = units.begin + thread_index(); unit < units.end; unit += GROUP_SIZE) {
        count += popcount(load_unit(slice, unit, words));
    }
    if (count) atomic_add(&total, count);
    group_barrier();
    if (!thread_index()) *slice.sum = total;
}

/* A group for each body. They lie in the output in whatever order they claim it. */
KERNEL(GROUP_SIZE, 4) place_bodies(GLOBAL u8 *workspace, struct encode_part layout) {
    SHARED struct scan_space space;
    await_earlier_kernel();
    GLOBAL u8 *part = workspace + layout.start;
    GLOBAL const struct body_job *body = body_at(part, layout, group_index());
    GLOBAL struct coded_body *coded = coded_at(part, layout, group_index());
    u32 zeros = sum_in_place(&space, AT(u32, part, body->sums_at), body->slices);
    if (thread_index()) return;
    u32 size = coded->stream_bytes <= body->stream_room ? coded->stream_bytes + zeros : 0;
    coded->place = atomic_add((GLOBAL u32 *)part, size);
    coded->size = coded->place + size <= layout.output_room ? size : 0;
}

FUNCTION void spread_unit(LOCAL u8 *bytes, const u32 *words, u32 stuffed) {
    UNROLL for (u32 i = 0; i < UNIT_BYTES; i++) {
        *bytes++ = (u8)(words[i / 4] >> (24 - i % 4 * 8));
        if (stuffed >> i & 1) *bytes++ = 0;
    }
}

KERNEL(GROUP_SIZE, 6) stuff_bodies(GLOBAL u8 *workspace, struct encode_part layout) {
    SHARED struct scan_space space;
    SHARED u8 bytes[2 * UNIT_BYTES * GROUP_SIZE];
    await_earlier_kernel();
    struct slice slice = this_slice(workspace, layout);
    struct range units = slice.units;
    GLOBAL u8 *output = slice.part + layout.output_at + slice.coded->place;
    u32 thread = thread_index(), size = slice.coded->size;
    u32 at = units.begin * UNIT_BYTES + *slice.sum;
    for (u32 first = units.begin; first < units.end; first += GROUP_SIZE) {
        u32 words[4] = {0}, zeros;
        u32 stuffed = first + thread < units.end ? load_unit(slice, first + thread, words) : 0;
        u32 before = group_sum_before(&space, popcount(stuffed), &zeros);
        spread_unit(bytes + thread * UNIT_BYTES + before, words, stuffed);
        group_barrier();
        u32 end = at + GROUP_SIZE * UNIT_BYTES + zeros;
        for (u32 i = at + thread; i < lesser(end, size); i += GROUP_SIZE) output[i] = bytes[i - at];
        at = end;
    }
}
