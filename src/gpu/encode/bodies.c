/* The host's side of the entropy coder, which takes a frame and its coefficients on the device. */
#include "gpu/encode/part.h"
#include "jpeg/standard_tables.h"

/* ---- Planning ---- */

/* Two to three times what a photograph takes: 34 bytes a block at quality 90, and 88 at 100. A
 * lossless job's source may have had better tables, or been cropped. */
static size_t usual_stream_room(const struct writing *writing, size_t scans, size_t intervals) {
    enum { RESTART_BYTES = 3, USUAL_HEADER_BYTES = 64 };
    const struct frame_spec *frame = &writing->frame;
    size_t steps = 0, blocks = frame->blocks;
    for (size_t i = 0; i < 64; i++) steps += frame->quantizers[0][i];
    size_t data = writing->image ? blocks * (24 + 8192 / (64 + steps))
                                 : min_size(writing->source_bytes / 4 * 5 + blocks, blocks * 128);
    return data + intervals * RESTART_BYTES + scans * USUAL_HEADER_BYTES + KIB;
}

static enum coding_kind kind_of(const struct scan_spec *spec) {
    if (spec->band_first) return spec->previous_shift ? CODE_AC_BITS : CODE_FIRST_AC;
    if (spec->band_last) return CODE_SEQUENTIAL;
    return spec->previous_shift ? CODE_DC_BITS : CODE_FIRST_DC;
}

static u32 tables_used(const struct frame_spec *frame, const struct scan_spec *spec) {
    u32 of_slot = (has_dc_symbols(spec) ? 1 : 0) | (has_ac_symbols(spec) ? 2 : 0);
    bool has_chroma = spec->band_first ? spec->component > 0 : frame->components > 1;
    return (spec->component ? 0 : of_slot) | (has_chroma ? of_slot << 2 : 0);
}

/* T.81, A.2.2: only the blocks that cover the component's share of the picture. */
static void count_blocks_of_component(struct coding_job *scan, const struct frame_spec *frame,
                                      struct sampling own) {
    scan->blocks_across = divide_up(frame->width * own.x, 8 * frame->most_sampling.x);
    scan->blocks =
        scan->blocks_across * divide_up(frame->height * own.y, 8 * frame->most_sampling.y);
    /* A span has about the square root of the blocks, which keeps both serial walks short. */
    scan->span_shift = 1;
    while (scan->blocks >> (2 * scan->span_shift - 1)) scan->span_shift++;
    scan->spans = divide_up(scan->blocks, 1u << scan->span_shift);
}

static void place_scan(struct coding_job *scan, size_t codes_at, const struct frame_spec *frame,
                       const struct scan_spec *spec, size_t *scratch) {
    *scan = (struct coding_job){
        .kind = kind_of(spec), .blocks = frame->blocks, .codes_at = (u32)codes_at};
    u32 interval_blocks = frame->restart_interval;
    if (has_runs(scan->kind)) {
        count_blocks_of_component(scan, frame, frame->sampling[spec->component]);
        scan->runs_at = (u32)claim_area(scratch, scan->blocks * sizeof(u16));
        scan->leaps_at = (u32)claim_area(scratch, scan->blocks * sizeof(u16));
        scan->crossings_at = (u32)claim_area(scratch, scan->spans * sizeof(struct crossings));
    } else {
        interval_blocks *= frame->mcu_blocks;
    }
    scan->tiles = divide_up(scan->blocks, TILE_BLOCKS);
    scan->interval_blocks = interval_blocks ? interval_blocks : scan->blocks;
    scan->intervals = divide_up(scan->blocks, scan->interval_blocks);
    scan->offsets_at = (u32)claim_area(scratch, scan->blocks * sizeof(u32));
    scan->own_tables = frame->optimize ? tables_used(frame, spec) : 0;
    if (scan->own_tables) scan->tables_at = (u32)claim_area(scratch, SCAN_TABLES * TABLE_BYTES);
}

void place_body(struct body_job *body, struct coding_job *scans, const struct encoding_part *part,
                const struct writing *writing, struct shares *next) {
    const struct frame_spec *frame = &writing->frame;
    size_t known_room = writing->stream_room;
    struct scan_script script = script_of(frame);
    size_t scratch = part->scratch_at + next->scratch;
    *body = (struct body_job){.first_scan = (u32)next->scans,
                              .first_tile = (u32)next->tiles,
                              .first_slice = (u32)next->slices,
                              .slices = divide_up(frame->blocks, TILE_BLOCKS)};
    body->counts.words = frame->optimize ? script.count * 2 * SLOT_SYMBOLS : 0;
    body->counts.at = (u32)claim_area(&scratch, body->counts.words * sizeof(u32));
    for (u32 i = 0; i < script.count; i++) {
        size_t own_codes_at = body->counts.at + i * sizeof(u32[2][SLOT_SYMBOLS]);
        place_scan(&scans[i], frame->optimize ? own_codes_at : part->codes_at, frame,
                   &script.scans[i], &scratch);
        body->tiles += scans[i].tiles, body->intervals += scans[i].intervals;
    }
    size_t room =
        known_room ? known_room : usual_stream_room(writing, script.count, body->intervals);
    room = round_up(room, AREA_ALIGNMENT);
    body->sums_at = (u32)claim_area(&scratch, body->tiles * sizeof(u32));
    body->shifts_at = (u32)claim_area(&scratch, (body->intervals + 1) * sizeof(u32));
    body->stream_at = (u32)claim_area(&scratch, room + room / 8), body->stream_room = (u32)room;
    next->scans += script.count, next->tiles += body->tiles, next->slices += body->slices;
    next->optimized += frame->optimize, next->progressive += frame->progressive;
    /* A second try must not fail, even if every byte is stuffed. */
    next->output += known_room ? 2 * room : room;
    next->scratch = scratch - part->scratch_at;
}

/* ---- Staging ---- */

/* T.81, annex C. */
static void derive_codes(u32 *codes, const uint8_t *table) {
    const uint8_t *symbol = table + 16;
    for (u32 length = 1, code = 0; length <= 16; length++, code <<= 1) {
        for (unsigned i = 0; i < table[length - 1]; i++, symbol++) {
            codes[*symbol] = code_entry(*symbol, code++, length);
        }
    }
}

static void stage_standard_codes(const struct encoding_part *part) {
    for (size_t slot = 0; slot < 2; slot++) {
        u32 *codes = (u32 *)(part->workspace->staging + part->codes_at) + slot * SLOT_SYMBOLS;
        derive_codes(codes + DC_SYMBOLS_AT, STANDARD_HUFFMAN[0][slot]);
        derive_codes(codes, STANDARD_HUFFMAN[1][slot]);
    }
}

static void describe_mcu(struct coding_job *scan, const struct frame_spec *frame, u32 component) {
    scan->mcu_blocks = frame->mcu_blocks, scan->mcus_across = frame->mcus_across;
    scan->sampling_x = frame->sampling[component].x,
    scan->sampling_y = frame->sampling[component].y;
    for (u32 i = 0, place = 0; i < frame->components; i++) {
        u32 blocks = frame->sampling[i].x * frame->sampling[i].y;
        if (i == component) scan->first_place = place;
        for (u32 own = 0; own < blocks; own++, place++) {
            scan->backs |= (u64)(own ? 1 : frame->mcu_blocks - blocks + 1) << 4 * place;
            scan->chroma_places |= (u32)(i > 0) << place;
        }
    }
}

void stage_body(const struct encoding_part *part, size_t index,
                struct coefficient_store coefficients, struct shares *next) {
    const struct frame_spec *frame = &part->writings[index]->frame;
    struct body_job *body = &staged_bodies(part)[index];
    place_body(body, &staged_scans(part)[next->scans], part, part->writings[index], next);
    struct scan_script script = script_of(frame);
    own_groups(part, part->layout.slice_owners_at, body->first_slice, body->slices, index);
    for (u32 i = 0, tiles = 0, intervals = 0; i < script.count; i++) {
        struct coding_job *scan = &staged_scans(part)[body->first_scan + i];
        const struct scan_spec *spec = &script.scans[i];
        struct sink header = {scan->header, 0};
        write_scan_header(&header, frame, i);
        describe_mcu(scan, frame, spec->component);
        scan->header_size = (u16)header.size, scan->coefficients = coefficients;
        scan->body = (u32)index, scan->is_last = i + 1 == script.count;
        scan->band_first = spec->band_first, scan->band_last = spec->band_last;
        u64 band = (~0ULL << spec->band_first) & (~0ULL >> (63 - spec->band_last));
        for (unsigned octet = 0; octet < 8; octet++) scan->band[octet] = (u8)(band >> 8 * octet);
        scan->shift = spec->shift, scan->first_tile = body->first_tile + tiles;
        scan->sums_at = body->sums_at + tiles * sizeof(u32);
        scan->shifts_at = body->shifts_at + intervals * sizeof(u32);
        own_groups(part, part->layout.tile_owners_at, scan->first_tile, scan->tiles,
                   body->first_scan + i);
        tiles += scan->tiles, intervals += scan->intervals;
    }
}

/* ---- Launching ---- */

jp_status upload_encoding_jobs(struct encoding_part *part) {
    const struct workspace *workspace = part->workspace;
    part->layout.start = part_address(part, 0).offset;
    *(u32 *)workspace->staging = 0;
    stage_standard_codes(part);
    return queue_upload(workspace->lane, part_address(part, 0), workspace->staging,
                        part->layout.coded_at);
}

jp_status launch_encoding_step(const struct encoding_part *part, enum kernel kernel,
                               size_t groups) {
    struct launch launch = {
        kernel, (u32)groups,   TILE_BLOCKS,        {part_address(part, 0).buffer},
        1,      &part->layout, sizeof part->layout};
    return queue_launch(part->workspace->lane, &launch);
}

jp_status submit_entropy_coding(const struct encoding_part *part) {
    size_t bodies = part->count, scans = part->total.scans, tiles = part->total.tiles;
    bool optimizes = part->total.optimized, any_kind = part->total.progressive;
    const struct {
        enum kernel kernel;
        size_t groups;
    } steps[] = {
        {any_kind ? KERNEL_count_any_symbols : KERNEL_count_symbols, optimizes ? tiles : 0},
        {KERNEL_sum_weights, any_kind ? scans : 0},
        {KERNEL_cut_runs, any_kind ? tiles : 0},
        {KERNEL_carry_runs, any_kind ? scans : 0},
        {KERNEL_build_tables, optimizes ? SCAN_TABLES * scans : 0},
        {any_kind ? KERNEL_measure_any_blocks : KERNEL_measure_blocks, tiles},
        {KERNEL_place_blocks, bodies},
        {any_kind ? KERNEL_write_any_blocks : KERNEL_write_blocks, tiles},
        {KERNEL_measure_stuffing, part->total.slices},
        {KERNEL_place_bodies, bodies},
        {KERNEL_stuff_bodies, part->total.slices},
    };
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        TRY(launch_encoding_step(part, steps[i].kernel, steps[i].groups));
    }
    size_t at = part->layout.coded_at;
    return queue_download(part->workspace->lane, part->workspace->staging + at,
                          part_address(part, at), bodies * sizeof(struct coded_body));
}
