/* Lays a part out in the workspace. */
#include "gpu/encode/part.h"
#include "image/format.h"

size_t place_job(struct encode_job *job, const struct encoding_part *part,
                 const struct writing *writing, struct shares *next) {
    const struct frame_spec *frame = &writing->frame;
    struct coefficient_store *store = &job->coefficients;
    size_t scratch = part->scratch_at + next->scratch;
    size_t coefficient_bytes = frame->blocks * sizeof(i16[64]);
    job->first_patch = (u32)next->patches;
    next->patches += divide_up(frame->mcus, PATCH_THREADS / frame->mcu_blocks);
    store->blocks = frame->blocks, store->octets_at = (u32)claim_area(&scratch, frame->blocks);
    if (part->route == JP_ROUTE_HYBRID) {
        store->values_at =
            part->layout.output_at + (u32)claim_area(&next->output, coefficient_bytes);
    } else {
        store->values_at = (u32)claim_area(&scratch, coefficient_bytes);
        if (writing->file->memory == JP_MEMORY_DEVICE) {
            next->headers += writing->metadata_size + MAX_HEADER_BYTES;
        }
    }
    bool uploaded = writing->image->memory != JP_MEMORY_DEVICE;
    size_t pixels_at = claim_area(&scratch, uploaded ? packed_size(writing->image) : 0);
    next->scratch = scratch - part->scratch_at;
    return pixels_at;
}

static void lay_out(struct encoding_part *part) {
    struct encode_part *layout = &part->layout;
    size_t end = 0, count = part->count;
    claim_area(&end, sizeof(u32)); /* the kernels' count of the output's bytes */
    part->codes_at = claim_area(&end, sizeof(u32[2][SLOT_SYMBOLS]));
    layout->jobs_at = (u32)claim_area(&end, count * sizeof(struct encode_job));
    layout->bodies_at = (u32)claim_area(&end, count * sizeof(struct body_job));
    layout->scans_at = (u32)claim_area(&end, part->total.scans * sizeof(struct coding_job));
    layout->patch_owners_at = (u32)claim_area(&end, part->total.patches * sizeof(u16));
    layout->tile_owners_at = (u32)claim_area(&end, part->total.tiles * sizeof(u16));
    layout->slice_owners_at = (u32)claim_area(&end, part->total.slices * sizeof(u16));
    layout->coded_at = (u32)claim_area(&end, count * sizeof(struct coded_body));
    layout->output_at = (u32)claim_area(&end, part->total.output);
    layout->output_room = (u32)part->total.output;
    part->headers_at = claim_area(&end, part->total.headers);
    part->scratch_at = claim_area(&end, part->total.scratch);
    part->room =
        (struct room){round_up(end, ROOM_ALIGNMENT), round_up(part->scratch_at, ROOM_ALIGNMENT)};
}

void lay_out_encoding(struct encoding_part *part, const struct workspace *workspace,
                      struct writing **writings, size_t count, jp_route route) {
    *part = (struct encoding_part){
        .workspace = workspace, .writings = writings, .count = count, .route = route};
    for (size_t i = 0; i < count; i++) {
        struct encode_job job;
        struct body_job body;
        struct coding_job scans[MOST_WRITTEN_SCANS];
        if (writings[i]->image) place_job(&job, part, writings[i], &part->total);
        if (route == JP_ROUTE_HYBRID) continue;
        place_body(&body, scans, part, writings[i], &part->total);
    }
    lay_out(part);
}

struct room room_for_writing(struct writing *writing, jp_route route) {
    struct encoding_part part;
    lay_out_encoding(&part, NULL, &writing, 1, route);
    return part.room;
}
