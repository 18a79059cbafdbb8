/* Copies rows between any two pitches. The drivers' own calls restrict them within a device. */
#include "copy/job.h"
#include "dialect.h"

KERNEL(COPY_THREADS, 8)
copy_rows(GLOBAL const u8 *source, GLOBAL u8 *target, struct copy_job job) {
    await_earlier_kernel();
    u32 unit = group_index() * COPY_THREADS + thread_index(), row = unit / job.row_units;
    if (row >= job.rows) return;
    u64 from = job.from + row * job.from_pitch, to = job.to + row * job.to_pitch;
    i32 at = (i32)((unit - row * job.row_units) * COPY_UNIT) - (i32)(to % COPY_UNIT);
    /* One load, which matters where the source is across the bus. */
    if (at >= 0 && at + COPY_UNIT <= (i32)job.row_bytes && (from + (u32)at) % COPY_UNIT == 0) {
        *AT(uint4, target, to + (u32)at) = *AT(const uint4, source, from + (u32)at);
        return;
    }
    /* Whole source words reach up to three bytes before the unit and four after it. */
    if (at < 3 || at + COPY_UNIT + 4 > (i32)job.row_bytes) {
        for (i32 i = at < 0 ? 0 : at; i < at + COPY_UNIT && i < (i32)job.row_bytes; i++) {
            target[to + (u32)i] = source[from + (u32)i];
        }
        return;
    }
    from += (u32)at;
    GLOBAL const u32 *w = AT(const u32, source, from - from % 4);
    u32 shift = (u32)from * 8;
    uint4 out;
    out.x = funnel_right(w[1], w[0], shift), out.y = funnel_right(w[2], w[1], shift);
    out.z = funnel_right(w[3], w[2], shift), out.w = funnel_right(w[4], w[3], shift);
    *AT(uint4, target, to + (u32)at) = out;
}
