/* The start of a lossless job, whose coefficients the decoder will write. */
#include "tile.h"

/* Makes each block blank, and sets the counts to zero. A body has as many slices as this needs. */
KERNEL(TILE_BLOCKS, 8) clear_coefficients(GLOBAL u8 *workspace, struct encode_part layout) {
    await_earlier_kernel();
    GLOBAL u8 *part = workspace + layout.start;
    GLOBAL const struct body_job *body =
        body_at(part, layout, AT(const u16, part, layout.slice_owners_at)[group_index()]);
    struct coefficient_store store = scan_at(part, layout, body->first_scan)->coefficients;
    u32 block = (group_index() - body->first_slice) * TILE_BLOCKS + thread_index();
    for (u32 i = block; i < body->counts.words; i += body->slices * TILE_BLOCKS) {
        AT(u32, part, body->counts.at)[i] = 0;
    }
    if (block >= store.blocks) return;
    uint4 zeros = {0, 0, 0, 0};
    AT(uint4, part, store.values_at)[block] = zeros;
    part[store.octets_at + block] = 0;
}
