/* How a group finds its job, and how a finished sample is stored. */
#ifndef JP_KERNELS_RESIZE_JOB_ACCESS_H
#define JP_KERNELS_RESIZE_JOB_ACCESS_H

#include "../job_list.h"
#include "jobs.h"
#include "weighted_sum.h"

struct assignment {
    GLOBAL const u8 *memory;
    GLOBAL const struct resize_job *job;
    u32 group; /* within the job */
};

/* Every job comes with weights, so even a lone one is in the table. It is read from there, since a
 * copy whose arrays are indexed by channel would not stay in registers. */
FUNCTION struct assignment find_assignment(GLOBAL const u8 *table, struct job_list list) {
    struct assignment work;
    work.job =
        AT(const struct resize_job, table, list.jobs) + job_of_group(table, list, &work.group);
    work.memory = table + list.data;
    return work;
}

FUNCTION GLOBAL const u32 *values_of(const struct assignment *work) {
    return AT(const u32, work->memory, work->job->values_at);
}

FUNCTION bool is_interleaved(GLOBAL const struct surface *surface, u32 channels) {
    return surface->step == channels * surface->sample_bytes;
}

FUNCTION u64 sample_place(GLOBAL const struct surface *surface, u32 channel, u32 x, u32 y) {
    return surface->at[channel] + (u64)y * surface->pitch[channel] + x * surface->step;
}

FUNCTION void put_sample(const struct assignment *work, GLOBAL u8 *target, u32 channel, u32 x,
                         u32 y, u32 sample) {
    GLOBAL const struct surface *to = &work->job->to;
    if (to->sample_bytes > work->job->from.sample_bytes) {
        sample = values_of(work)[channel * 256 + sample];
    }
    store_sample(target + sample_place(to, channel, x, y), to->sample_bytes, sample);
}

/* An 8-bit pixel, with its first channel in the lowest byte. */
FUNCTION void put_pixel(const struct assignment *work, GLOBAL u8 *target, u32 channels, u32 x,
                        u32 y, u32 pixel) {
    if (channels == 4 && work->job->unpremultiply) pixel = unpremultiplied(pixel);
    UNROLL for (u32 c = 0; c < 4; c++) {
        if (c < channels) put_sample(work, target, c, x, y, pixel >> 8 * c & 255);
    }
}

#endif
