/* Turns a scan's bytes into a plain bit stream: finds its end, drops stuffing and restart markers
 * (T.81, B.1.1.5), and notes where each restart interval starts.
 *
 * A group takes one tile, and must know how many bytes and restarts the tiles before it keep. So
 * count_stuffing counts each tile's, prepare_scans sums them, and unstuff writes. Where there are
 * few tiles, launches cost more than counting does, and unstuff_short_scans does all at once: each
 * group counts the earlier tiles for itself. */
#include "huffman.h"

/* A thread's 32 bytes, with one bit for each in the masks. Threads work on aligned addresses, so
 * `position`, which counts from the scan's first byte, can be negative. */
struct span {
    u32 words[8];
    i32 position;
    u32 kept;
    u32 marker_codes;
    u32 filled; /* stuffed bytes that fill bytes come before */
};

/* One bit for each byte of `word` that is 0xff. Only such a byte has its top bit set and carries
 * into it too; the product gathers the four top bits. */
FUNCTION u32 full_bytes(u32 word) {
    return (((word & 0x7f7f7f7f) + 0x01010101) & word & 0x80808080) * 0x00204081 >> 28;
}

/* An FF is kept if a zero follows it, and any other byte unless it follows an FF. So a byte depends
 * only on its two neighbours, and every span can be read by itself. */
FUNCTION struct span read_span(GLOBAL const u8 *memory, GLOBAL const struct scan_job *scan,
                               u32 tile) {
    struct span span = {{0}, 0, 0, 0, 0};
    u32 from_aligned = tile * TILE_BYTES + thread_index() * 32;
    span.position = (i32)from_aligned - (i32)(scan->input_at & 31);
    i32 left = (i32)scan->input_size - span.position;
    if (left <= 0) return span;

    GLOBAL const u8 *bytes = memory + (scan->input_at & ~31u) + from_aligned;
    uint4 low = ((GLOBAL const uint4 *)bytes)[0], high = ((GLOBAL const uint4 *)bytes)[1];
    u32 full_before = span.position > 0 && bytes[-1] == 0xff;
    u32 zero_after = left > 32 && bytes[32] == 0;
    span.words[0] = low.x, span.words[1] = low.y, span.words[2] = low.z, span.words[3] = low.w;
    span.words[4] = high.x, span.words[5] = high.y, span.words[6] = high.z, span.words[7] = high.w;

    u32 valid = low_bits(left) & ~low_bits(-span.position), full = 0, zero = 0;
    UNROLL for (u32 i = 0; i < 8; i++) {
        full |= full_bytes(span.words[i]) << 4 * i;
        zero |= full_bytes(~span.words[i]) << 4 * i;
    }
    full &= valid, zero &= valid;
    u32 after_full = full << 1 | full_before, before_zero = zero >> 1 | zero_after << 31;
    span.kept = ((full & before_zero) | (~full & ~after_full)) & valid;
    span.marker_codes = after_full & ~full & ~zero & valid;
    span.filled = after_full & full & before_zero;
    return span;
}

/* Both counts in one word, so that one prefix sum serves. A tile is too small to overflow them. */
FUNCTION u32 span_counts(const struct span *span) {
    return popcount(span->marker_codes) << 16 | popcount(span->kept);
}

/* Any marker but a restart closes the scan. */
FUNCTION void find_closing_marker(LOCAL u32 *first, GLOBAL const u8 *memory,
                                  GLOBAL const struct scan_job *scan, const struct span *span) {
    for (u32 codes = span->marker_codes; codes; codes &= codes - 1) {
        u32 position = (u32)span->position + lowest_bit_index(codes);
        if ((memory[scan->input_at + position] & 0xf8) != 0xd0) atomic_min(first, position);
    }
}

FUNCTION void cut_span(struct span *span, u32 marker) {
    u32 before = marker == NO_MARKER ? ~0u : low_bits((i32)marker - span->position);
    span->kept &= before, span->marker_codes &= before, span->filled &= before;
}

FUNCTION GLOBAL struct scan_job *owner_of_tile(GLOBAL u8 *memory, struct decode_part part,
                                               u32 tile) {
    return AT(struct scan_job, memory, AT(u32, memory, part.tile_owners_at)[tile]);
}

KERNEL(DECODE_THREADS, 8) count_stuffing(GLOBAL u8 *workspace, struct decode_part part) {
    SHARED struct scan_space space;
    SHARED u32 closing_marker;
    await_earlier_kernel();
    GLOBAL u8 *memory = workspace + part.start;
    GLOBAL const struct scan_job *scan = owner_of_tile(memory, part, group_index());
    if (thread_index() == 0) closing_marker = NO_MARKER;
    struct span span = read_span(memory, scan, group_index() - scan->first_tile);
    group_barrier();
    find_closing_marker(&closing_marker, memory, scan, &span);
    group_barrier();
    u32 marker = closing_marker, total;
    cut_span(&span, marker);
    group_sum_before(&space, span_counts(&span), &total);
    if (thread_index() == 0) {
        struct tile tile = {total & 0xffff, total >> 16, marker};
        AT(struct tile, memory, part.tiles_at)[group_index()] = tile;
    }
}

FUNCTION void close_stream(GLOBAL u8 *memory, GLOBAL struct scan_job *scan, u32 bytes) {
    AT(u32, memory, scan->starts_at)[scan->interval_count] = bytes * 8;
    scan->chunk_count = bytes * 8 / scan->chunk_bits + scan->interval_count;
}

/* No result depends on what readers fetch past the data, but no run should differ from another. */
FUNCTION void clear_slack(GLOBAL u8 *stream, u32 bytes) {
    const uint4 zero = {0, 0, 0, 0};
    u32 at = bytes;
    for (; at % 16; at++) stream[at ^ 3] = 0;
    for (; at < bytes + STREAM_SLACK; at += 16) *(GLOBAL uint4 *)(stream + at) = zero;
}

FUNCTION void record_extent(GLOBAL u8 *memory, GLOBAL struct scan_job *scan, struct tile total) {
    GLOBAL struct verdict *verdict = AT(struct verdict, memory, scan->verdict_at);
    if (scan->is_first) verdict->marker = total.marker;
    AT(u32, memory, scan->starts_at)[0] = 0;
    clear_slack(memory + scan->stream_at, total.bytes);
    if (total.restarts + 1 == scan->interval_count) close_stream(memory, scan, total.bytes);
    if (total.restarts + 1 < scan->interval_count) {
        atomic_or(&verdict->trouble,
                  total.marker == NO_MARKER ? TROUBLE_DATA_ENDS : TROUBLE_RESTARTS);
    }
}

/* Each of a scan's groups builds some of its Huffman tables. The last one also sums its tiles up
 * to the closing marker. */
KERNEL(DECODE_THREADS, 6) prepare_scans(GLOBAL u8 *workspace, struct decode_part part) {
    SHARED struct scan_space space;
    SHARED struct table_space table_space;
    SHARED u32 closing_tile;
    await_earlier_kernel();
    GLOBAL u8 *memory = workspace + part.start;
    GLOBAL struct scan_job *scan =
        AT(struct scan_job, memory, part.scans_at) + group_index() / TABLE_GROUPS;
    GLOBAL struct tile *tiles = AT(struct tile, memory, part.tiles_at) + scan->first_tile;
    u32 share = group_index() % TABLE_GROUPS,
        count = share + 1 == TABLE_GROUPS ? scan->tile_count : 0;
    if (thread_index() == 0) closing_tile = scan->tile_count - 1;
    group_barrier();
    for (u32 i = thread_index(); i < count; i += GROUP_SIZE) {
        if (tiles[i].marker != NO_MARKER) atomic_min(&closing_tile, i);
    }
    group_barrier();

    struct range strip = thread_strip(0, lesser(closing_tile + 1, count));
    struct tile total = {0, 0, tiles[closing_tile].marker};
    u32 bytes = 0, restarts = 0;
    for (u32 i = strip.begin; i < strip.end; i++) {
        bytes += tiles[i].bytes, restarts += tiles[i].restarts;
    }
    bytes = group_sum_before(&space, bytes, &total.bytes);
    restarts = group_sum_before(&space, restarts, &total.restarts);
    for (u32 i = strip.begin; i < strip.end; i++) {
        struct tile own = tiles[i];
        tiles[i].bytes = bytes, tiles[i].restarts = restarts;
        bytes += own.bytes, restarts += own.restarts;
    }
    if (thread_index() == 0 && count) {
        record_extent(memory, scan, total);
        scan->input_size = lesser(scan->input_size, total.marker);
    }
    build_tables(memory, scan, share, &table_space);
}

/* A marker after the last interval is harmless: it just ends the data. */
FUNCTION void record_restarts(GLOBAL u8 *memory, GLOBAL struct scan_job *scan,
                              const struct span *span, u32 bytes_before, u32 interval) {
    GLOBAL struct verdict *verdict = AT(struct verdict, memory, scan->verdict_at);
    if (interval >= scan->interval_count && span->kept)
        atomic_or(&verdict->notes, NOTE_STRAY_BYTES);
    for (u32 codes = span->marker_codes; codes; codes &= codes - 1, interval++) {
        u32 index = lowest_bit_index(codes);
        u32 start = bytes_before + popcount(span->kept & low_bits((i32)index));
        if (interval + 1 < scan->interval_count) {
            AT(u32, memory, scan->starts_at)[interval + 1] = start * 8;
            u32 code = memory[scan->input_at + (u32)span->position + index];
            if (code != 0xd0 + interval % 8) atomic_or(&verdict->trouble, TROUBLE_RESTARTS);
        } else if (interval + 1 == scan->interval_count) {
            close_stream(memory, scan, start);
            if (span->kept >> index) atomic_or(&verdict->notes, NOTE_STRAY_BYTES);
        }
    }
}

/* Every ninth word of the staging area is skipped, so that threads, which start about 32 bytes
 * apart, use different banks. Within a word, bytes go in big-endian order. */
FUNCTION u32 staged_byte(u32 index) {
    return (index ^ 3) + index / 32 * 4;
}

struct unstuff_space {
    struct scan_space scan;
    u32 staged_words[(TILE_BYTES / 32 + 1) * 9];
};

/* `tile` has the sums over the tiles before this one. Returns this one's span_counts. */
FUNCTION u32 unstuff_tile(LOCAL struct unstuff_space *space, GLOBAL u8 *memory,
                          GLOBAL struct scan_job *scan, const struct span *span, struct tile tile) {
    LOCAL u8 *staged = (LOCAL u8 *)space->staged_words;
    u32 total, before = group_sum_before(&space->scan, span_counts(span), &total);
    record_restarts(memory, scan, span, tile.bytes + (before & 0xffff),
                    tile.restarts + (before >> 16));

    /* libjpeg-turbo's result for these depends on which of its two decoders meets them. */
    if (span->filled)
        atomic_or(&AT(struct verdict, memory, scan->verdict_at)->trouble, TROUBLE_FILL_BYTES);

    u32 begin = tile.bytes & 3, end = begin + (total & 0xffff), next = begin + (before & 0xffff);
    UNROLL for (u32 i = 0; i < 32; i++) {
        if (span->kept >> i & 1)
            staged[staged_byte(next++)] = (u8)(span->words[i / 4] >> i % 4 * 8);
    }
    group_barrier();

    /* The first and last words are shared with the neighbouring tiles, so they go byte by byte. */
    GLOBAL u8 *stream = memory + scan->stream_at + (tile.bytes & ~3u);
    for (u32 word = divide_up(begin, 4) + thread_index(); word < end / 4; word += GROUP_SIZE) {
        ((GLOBAL u32 *)stream)[word] = space->staged_words[word + word / 8];
    }
    u32 thread = thread_index(), edge = thread < 4 ? thread : (end & ~3u) + thread - 4;
    bool is_edge = thread < 4 ? begin > 0 || end < 4 : thread < 8 && end >= 4;
    if (is_edge && edge >= begin && edge < end) stream[edge ^ 3] = staged[staged_byte(edge)];
    return total;
}

KERNEL(DECODE_THREADS, 8) unstuff(GLOBAL u8 *workspace, struct decode_part part) {
    SHARED struct unstuff_space space;
    await_earlier_kernel();
    GLOBAL u8 *memory = workspace + part.start;
    GLOBAL struct scan_job *scan = owner_of_tile(memory, part, group_index());
    struct tile before = AT(struct tile, memory, part.tiles_at)[group_index()];
    struct span span = read_span(memory, scan, group_index() - scan->first_tile);
    unstuff_tile(&space, memory, scan, &span, before);
}

/* The sums over the tiles before `tile`, which mean nothing if a closing marker is among them. */
FUNCTION struct tile count_earlier_tiles(LOCAL struct scan_space *space, LOCAL u32 *closing_marker,
                                         GLOBAL const u8 *memory,
                                         GLOBAL const struct scan_job *scan, u32 tile) {
    struct tile sums = {0, 0, NO_MARKER};
    u32 bytes = 0, restarts = 0;
    for (u32 i = 0; i < tile; i++) {
        struct span span = read_span(memory, scan, i);
        find_closing_marker(closing_marker, memory, scan, &span);
        bytes += popcount(span.kept), restarts += popcount(span.marker_codes);
    }
    group_sum_before(space, bytes, &sums.bytes);
    group_sum_before(space, restarts, &sums.restarts);
    return sums;
}

/* `closing_marker` starts as NO_MARKER. */
FUNCTION void count_and_unstuff(LOCAL struct unstuff_space *space, LOCAL u32 *closing_marker,
                                GLOBAL u8 *memory, GLOBAL struct scan_job *scan, u32 tile) {
    struct span span = read_span(memory, scan, tile);
    find_closing_marker(closing_marker, memory, scan, &span);
    struct tile sums = count_earlier_tiles(&space->scan, closing_marker, memory, scan, tile);
    sums.marker = *closing_marker;
    cut_span(&span, sums.marker);
    u32 own = unstuff_tile(space, memory, scan, &span, sums);
    sums.bytes += own & 0xffff, sums.restarts += own >> 16;
    u32 closing_tile = sums.marker == NO_MARKER
                           ? scan->tile_count - 1
                           : (sums.marker + (scan->input_at & 31)) / TILE_BYTES;
    if (thread_index() == 0 && tile == closing_tile) record_extent(memory, scan, sums);
}

/* A group for each tile, and then TABLE_GROUPS for each scan. */
KERNEL(DECODE_THREADS, 4) unstuff_short_scans(GLOBAL u8 *workspace, struct decode_part part) {
    SHARED struct unstuff_space space;
    SHARED struct table_space table_space;
    SHARED u32 closing_marker;
    await_earlier_kernel();
    GLOBAL u8 *memory = workspace + part.start;
    u32 group = group_index(), table_group = group - part.tile_count;
    bool has_tile = group < part.tile_count;
    /* Intel's compiler reads ahead in the branch that is not taken. So both use one job, which is
     * chosen before a barrier. */
    GLOBAL struct scan_job *scan =
        has_tile ? owner_of_tile(memory, part, group)
                 : AT(struct scan_job, memory, part.scans_at) + table_group / TABLE_GROUPS;
    if (thread_index() == 0) closing_marker = NO_MARKER;
    group_barrier();
    if (has_tile) {
        count_and_unstuff(&space, &closing_marker, memory, scan, group - scan->first_tile);
    } else {
        build_tables(memory, scan, table_group % TABLE_GROUPS, &table_space);
    }
}
