/* How the entropy coder's groups find their work. */
#ifndef JP_KERNELS_ENCODE_TILE_H
#define JP_KERNELS_ENCODE_TILE_H

#include "../group.h"
#include "jobs.h"

struct tile {
    GLOBAL u8 *part;
    GLOBAL const struct coding_job *scan;
    u32 index; /* in the scan */
    u32 kind;
};

FUNCTION GLOBAL const struct coding_job *scan_at(GLOBAL const u8 *part, struct encode_part layout,
                                                 u32 index) {
    return AT(const struct coding_job, part, layout.scans_at) + index;
}

FUNCTION GLOBAL const struct body_job *body_at(GLOBAL const u8 *part, struct encode_part layout,
                                               u32 index) {
    return AT(const struct body_job, part, layout.bodies_at) + index;
}

FUNCTION GLOBAL struct coded_body *coded_at(GLOBAL u8 *part, struct encode_part layout, u32 body) {
    return AT(struct coded_body, part, layout.coded_at) + body;
}

/* The kernels that code blocks are compiled twice. For a part without progressive files, the kind
 * is then a constant, which saves the registers that the other kinds need. */
FUNCTION struct tile this_tile(GLOBAL u8 *workspace, struct encode_part layout, bool any_kind) {
    struct tile tile;
    tile.part = workspace + layout.start;
    u32 owner = AT(const u16, tile.part, layout.tile_owners_at)[group_index()];
    tile.scan = scan_at(tile.part, layout, owner);
    tile.index = group_index() - tile.scan->first_tile;
    tile.kind = any_kind ? tile.scan->kind : CODE_SEQUENTIAL;
    return tile;
}

/* It may lie beyond the scan. */
FUNCTION u32 this_block(struct tile tile) {
    return tile.index * TILE_BLOCKS + thread_index();
}

#endif
