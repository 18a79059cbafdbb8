/* Lays a part out in the workspace. */
#include "gpu/encode/part.h"
#include "image/format.h"

enum { AREA_ALIGNMENT = 128 };

static size_t claim(size_t *end, size_t size) {
    size_t at = *end;
    *end += round_up(size, AREA_ALIGNMENT);
    return at;
}

/* Two to three times what a photograph takes: 34 bytes a block at quality 90, and 88 at 100. */
static size_t usual_scan_room(const struct order *order) {
    size_t steps = 0;
    for (size_t i = 0; i < 64; i++) steps += order->quantizers[0][i];
    return (size_t)order->blocks * (24 + 8192 / (64 + steps)) + KIB;
}

static void place_entropy_coding(struct encode_job *job, const struct encoding_part *part,
                                 const struct order *order, struct shares *next, size_t *scratch) {
    size_t room = order->scan_room ? order->scan_room : usual_scan_room(order);
    uint32_t interval = order->encoding->restart_interval;
    room = round_up(room, AREA_ALIGNMENT);
    job->first_tile = (u32)next->tiles, job->tiles = divide_up(order->blocks, TILE_BLOCKS);
    job->interval_blocks = interval ? interval * order->mcu_blocks : order->blocks;
    job->intervals = divide_up(order->blocks, job->interval_blocks);
    job->offsets_at = (u32)claim(scratch, order->blocks * sizeof(u32));
    job->sums_at = (u32)claim(scratch, job->tiles * sizeof(u32));
    job->shifts_at = (u32)claim(scratch, job->intervals * sizeof(u32));
    job->stream_at = (u32)claim(scratch, room + room / 8), job->stream_room = (u32)room;
    job->codes_at = (u32)part->codes_at;
    if (order->encoding->optimize) {
        job->counts_at = (u32)claim(scratch, sizeof(u32[2][SLOT_SYMBOLS]));
        job->codes_at = (u32)claim(scratch, sizeof(u32[2][SLOT_SYMBOLS]));
        job->tables_at = (u32)(part->tables_at + claim(&next->tables, 4 * TABLE_BYTES));
    }
    next->tiles += job->tiles;
    /* A second try must not fail, even if every byte is stuffed. */
    next->output += order->scan_room ? 2 * room : room;
    if (order->file->memory == JP_MEMORY_DEVICE) {
        next->headers += order->metadata_size + MAX_BASELINE_HEADER_BYTES;
    }
}

size_t place_job(struct encode_job *job, const struct encoding_part *part,
                 const struct order *order, struct shares *next) {
    size_t scratch = part->scratch_at + next->scratch;
    size_t coefficient_bytes = order->blocks * sizeof(i16[64]);
    job->first_patch = (u32)next->patches;
    next->patches += divide_up(order->mcus, PATCH_THREADS / order->mcu_blocks);
    job->octets_at = (u32)claim(&scratch, order->blocks);
    if (part->route == JP_ROUTE_HYBRID) {
        job->coefficients_at =
            part->layout.output_at + (u32)claim(&next->output, coefficient_bytes);
    } else {
        job->coefficients_at = (u32)claim(&scratch, coefficient_bytes);
        place_entropy_coding(job, part, order, next, &scratch);
    }
    bool uploaded = order->image->memory != JP_MEMORY_DEVICE;
    size_t pixels_at = claim(&scratch, uploaded ? packed_size(order->image) : 0);
    next->scratch = scratch - part->scratch_at;
    return pixels_at;
}

static void lay_out(struct encoding_part *part) {
    struct encode_part *layout = &part->layout;
    size_t end = 0, count = part->count;
    claim(&end, sizeof(u32));
    part->codes_at = claim(&end, sizeof(u32[2][SLOT_SYMBOLS]));
    layout->jobs_at = (u32)claim(&end, count * sizeof(struct encode_job));
    layout->patch_owners_at = (u32)claim(&end, part->total.patches * sizeof(u16));
    layout->tile_owners_at = (u32)claim(&end, part->total.tiles * sizeof(u16));
    layout->scans_at = (u32)claim(&end, count * sizeof(struct coded_scan));
    part->tables_at = claim(&end, part->total.tables);
    layout->output_at = (u32)claim(&end, part->total.output);
    layout->output_room = (u32)part->total.output;
    part->headers_at = claim(&end, part->total.headers);
    part->scratch_at = claim(&end, part->total.scratch);
    part->room =
        (struct room){round_up(end, ROOM_ALIGNMENT), round_up(part->scratch_at, ROOM_ALIGNMENT)};
}

void lay_out_encoding(struct encoding_part *part, const struct workspace *workspace,
                      struct order **orders, size_t count, jp_route route) {
    *part = (struct encoding_part){
        .workspace = workspace, .orders = orders, .count = count, .route = route};
    struct encode_job unused;
    for (size_t i = 0; i < count; i++) place_job(&unused, part, orders[i], &part->total);
    lay_out(part);
}

struct room room_for_order(struct order *order, jp_route route) {
    struct encoding_part part;
    lay_out_encoding(&part, NULL, &order, 1, route);
    return part.room;
}
