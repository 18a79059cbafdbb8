/* One pass of a resize, for any sample type and any number of taps. A thread makes one pixel. */
#include "job_access.h"

FUNCTION void filter_pixel(const struct assignment *work, GLOBAL const u8 *source,
                           GLOBAL u8 *target, u32 bytes, u32 x, u32 y) {
    GLOBAL const struct resize_job *job = work->job;
    GLOBAL const i32 *entry = AT(const i32, work->memory, job->x_table_at) +
                              (u64)(job->vertical ? y : x) * job->table_stride;
    u32 first = entry[ENTRY_FIRST], count = entry[ENTRY_COUNT], pixel = 0;
    u32 from_x = job->vertical ? x : first, from_y = job->vertical ? first : y;
    GLOBAL const struct surface *from = &job->from;
    NO_UNROLL for (u32 c = 0; c < job->channels; c++) {
        u64 at = sample_place(from, c, from_x, from_y);
        u32 step = job->vertical ? from->pitch[c] : from->step;
        bool weighted = bytes == 1 && job->premultiply && c < 3;
        u64 alpha_at = sample_place(from, 3, from_x, from_y);
        u32 alpha_step = job->vertical ? from->pitch[3] : from->step;
        struct weighted_sum sum = begin_sum(load_sample(source + at, bytes));
        for (u32 tap = 0; tap < count; tap++, at += step, alpha_at += alpha_step) {
            u32 sample = load_sample(source + at, bytes);
            if (weighted) sample = premultiplied((u32)source[alpha_at] << 24 | sample) & 255;
            add_to_sum(&sum, bytes, sample, entry[ENTRY_WEIGHTS + tap]);
        }
        u32 result = end_sum(&sum, bytes, job->maximum);
        if (bytes == 1) pixel |= result << 8 * c;
        if (bytes > 1) put_sample(work, target, c, x, y, result);
    }
    if (bytes == 1) put_pixel(work, target, job->channels, x, y, pixel);
}

JOB_KERNEL(resize_pass, RESIZE_THREADS, 4, struct resize_job) {
    await_earlier_kernel();
    struct assignment work = find_assignment(table, parameters.list);
    u32 side = work.job->tile_width, bytes = work.job->from.sample_bytes;
    u32 row = work.group / work.job->tiles_across;
    u32 x = (work.group - row * work.job->tiles_across) * side + (thread_index() & (side - 1));
    u32 y = row * work.job->tile_height + (thread_index() >> popcount(side - 1));
    if (x >= work.job->width || y >= work.job->height) return;
    if (bytes == 1) filter_pixel(&work, source, target, 1, x, y);
    if (bytes == 2) filter_pixel(&work, source, target, 2, x, y);
    if (bytes == 4) filter_pixel(&work, source, target, 4, x, y);
}
