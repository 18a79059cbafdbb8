/* Reads 16 bytes from any address with the widest loads that it allows. */
#ifndef JP_KERNELS_LOAD_UNIT_H
#define JP_KERNELS_LOAD_UNIT_H

#include "dialect.h"
#include "samples.h"

/* Only the first `room` bytes from `from` exist, and the rest of the result is arbitrary. */
FUNCTION uint4 load_unit(GLOBAL const u8 *source, u64 from, u32 room) {
    if (from % UNIT == 0 && room >= UNIT) return *AT(const uint4, source, from);
    uint4 unit;
    if (room >= UNIT + 4) {
        GLOBAL const u32 *w = AT(const u32, source, from - from % 4);
        u32 shift = (u32)from * 8;
        unit.x = funnel_right(w[1], w[0], shift), unit.y = funnel_right(w[2], w[1], shift);
        unit.z = funnel_right(w[3], w[2], shift), unit.w = funnel_right(w[4], w[3], shift);
        return unit;
    }
    unit.x = unit.y = unit.z = unit.w = 0;
    NO_UNROLL for (u32 i = lesser(room, UNIT); i-- > 0;) {
        unit.w = funnel_left(unit.w, unit.z, 8), unit.z = funnel_left(unit.z, unit.y, 8);
        unit.y = funnel_left(unit.y, unit.x, 8), unit.x = unit.x << 8 | source[from + i];
    }
    return unit;
}

#endif
