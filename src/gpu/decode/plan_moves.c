/* Plans a lossless job, whose blocks go into a store of coefficients instead of being painted. */
#include "gpu/decode/plan.h"
#include "jpeg/lossless.h"

jp_status plan_moves(struct plan *plan) {
#define EIGHT_ONES 1, 1, 1, 1, 1, 1, 1, 1
    /* With this table the kernels leave the coefficients as they are. */
    static const uint8_t ONES[65] = {0,          EIGHT_ONES, EIGHT_ONES, EIGHT_ONES, EIGHT_ONES,
                                     EIGHT_ONES, EIGHT_ONES, EIGHT_ONES, EIGHT_ONES};
    const struct decoding *decoding = plan->decoding;
    const struct frame_spec *frame = decoding->rewritten;
    const uint8_t *quantizers[COMPONENT_SLOTS];
    for (unsigned i = 0; i < COMPONENT_SLOTS; i++) quantizers[i] = plan->components[i].quantizers;
    TRY(describe_rewritten_frame(decoding, quantizers));
    size_t store_at = claim_scratch(plan, frame->blocks * (sizeof(i16[64]) + 1));
    plan->paint_count = 0;
    plan->needs.job_bytes = round_up(plan->needs.job_bytes, _Alignof(struct paint_job));
    for (unsigned i = 0, place = 0; i < frame->components; i++) {
        struct block_plan *component = &plan->components[i];
        struct sampling own = frame->sampling[i];
        component->quantizers = ONES, component->blocks = blocks_to_move(decoding, i);
        component->move = (struct block_move){.values_at = (u32)store_at,
                                              .blocks = frame->blocks,
                                              .mcus_across = (u16)frame->mcus_across,
                                              .mcu_blocks = (u8)frame->mcu_blocks,
                                              .first_place = (u8)place,
                                              .across = own.x,
                                              .down = own.y,
                                              .turn = (u16)decoding->turn};
        plan->needs.block_groups += block_groups(plan, component->blocks);
        place += own.x * own.y;
    }
    return JP_OK;
}
