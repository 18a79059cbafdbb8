#include "gpu/lossless.h"

void lay_out_lossless(struct lossless_part *part, const struct workspace *workspace,
                      struct plan **plans, struct writing **writings, size_t count) {
    lay_out_encoding(&part->encoding, workspace, writings, count, JP_ROUTE_GPU);
    part->behind = *workspace;
    part->behind.offset += part->encoding.room.device;
    part->behind.staging += part->encoding.room.pinned;
    lay_out_part(&part->decoding, &part->behind, plans, count);
}

static struct coefficient_store store_of(const struct lossless_part *part, size_t index) {
    const struct plan *plan = part->decoding.plans[index];
    struct block_move move = plan->components[0].move;
    size_t at = part->encoding.room.device + part->decoding.scratch_at + plan->at.scratch_bytes +
                move.values_at;
    return (struct coefficient_store){move.blocks, (u32)at,
                                      (u32)(at + move.blocks * sizeof(i16[64]))};
}

jp_status submit_lossless(struct lossless_part *part, const struct tuning *tuning, unsigned crowd) {
    struct encoding_part *encoding = &part->encoding;
    const struct decoding_part *decoding = &part->decoding;
    struct shares next = {0};
    for (size_t i = 0; i < encoding->count; i++) stage_body(encoding, i, store_of(part, i), &next);
    TRY(upload_encoding_jobs(encoding));
    TRY(launch_encoding_step(encoding, KERNEL_clear_coefficients, encoding->total.slices));
    TRY(submit_planes(decoding, tuning, crowd));
    TRY(submit_entropy_coding(encoding));
    return queue_download(part->behind.lane, staged_verdicts(decoding),
                          workspace_address(&part->behind, 0),
                          decoding->count * sizeof(struct verdict));
}
