/* The passes of views, and the measuring between them. steps/job.h describes both. */
#include "job_list.h"
#include "steps/gather.h"

FUNCTION struct pixel blurred_pixel(SHARED_JOB struct pass_job *job, GLOBAL const u8 *from,
                                    GLOBAL const u32 *weights, u32 x, u32 y) {
    bool across = job->gather == GATHER_ACROSS;
    u32 bytes = job->from_bytes, sums[3] = {0, 0, 0};
    for (u32 tap = 0; tap <= 2 * job->radius; tap++) {
        u32 place = tap_place(job, across ? x : y, tap, across ? job->width : job->height);
        GLOBAL const u8 *at =
            from + (u64)(across ? y : place) * job->from_pitch + (across ? place : x) * 3 * bytes;
        UNROLL for (u32 c = 0; c < 3; c++) {
            sums[c] += weights[tap] * (bytes == 1 ? at[c] : ((GLOBAL const u16 *)at)[c]);
        }
    }
    struct pixel pixel;
    UNROLL for (u32 c = 0; c < 3; c++) pixel.channels[c] = (i32)blur_result(sums[c], job->shift);
    return pixel;
}

FUNCTION struct pixel sharpened_pixel(SHARED_JOB struct pass_job *job, GLOBAL const u8 *from, u32 x,
                                      u32 y) {
    struct pixel pixel = pixel_at(job, from, x, y);
    if (x == 0 || y == 0 || x + 1 == job->width || y + 1 == job->height) return pixel;
    UNROLL for (u32 c = 0; c < 3; c++) {
        i32 around = 0;
        UNROLL for (u32 row = 0; row < 3; row++) {
            GLOBAL const u8 *at = from + (u64)(y + row - 1) * job->from_pitch + (x - 1) * 3 + c;
            around += at[0] + at[3] + at[6];
        }
        pixel.channels[c] = sharpened_level(pixel.channels[c], around, job->factor);
    }
    return pixel;
}

FUNCTION struct pixel gathered_pixel(SHARED_JOB struct pass_job *job, GLOBAL const u8 *from,
                                     GLOBAL const u32 *data, u32 x, u32 y) {
    switch (job->gather) {
    case GATHER_COPY: return pixel_at(job, from, x, y);
    case GATHER_PICKED: return picked_pixel(job, from, data, x, y);
    case GATHER_NEAREST: return moved_pixel(job, from, x, y, GATHER_NEAREST);
    case GATHER_LINEAR: return moved_pixel(job, from, x, y, GATHER_LINEAR);
    case GATHER_CUBIC: return moved_pixel(job, from, x, y, GATHER_CUBIC);
    case GATHER_ACROSS:
    case GATHER_DOWN: return blurred_pixel(job, from, data, x, y);
    case GATHER_SHARPENED: return sharpened_pixel(job, from, x, y);
    default: return fill_pixel(job);
    }
}

FUNCTION void change_tone(SHARED_JOB struct tone *tone, GLOBAL const u8 *measured,
                          struct pixel *pixel) {
    u32 kind = tone->kind;
    if (kind == TONE_SATURATION) {
        *pixel = saturated(*pixel, tone->factor);
    } else if (kind == TONE_HUE) {
        *pixel = hue_shifted(*pixel, tone->level);
    } else {
        UNROLL for (u32 c = 0; c < 3; c++) {
            i32 level = pixel->channels[c];
            pixel->channels[c] =
                kind == TONE_MEASURED
                    ? measured[c * 256 + level]
                    : toned_level(kind, tone->factor, tone->level, tone->lift, level);
        }
    }
}

FUNCTION void store_pixel(SHARED_JOB struct pass_job *job, GLOBAL const u8 *job_data, GLOBAL u8 *to,
                          const struct pixel *pixel, u32 x, u32 y) {
    SHARED_JOB struct layout *layout = &job->layout;
    GLOBAL const struct erasure *erasures =
        AT(const struct erasure, job_data, job->data_at + 4 * job->first_erasure);
    u32 erased = job->erasure_count, bytes = layout->sample_bytes;
    while (erased && !covers(&erasures[erased - 1], x, y)) erased--;
    u32 place = row_place(layout, y) + column_place(layout, x);
    UNROLL for (u32 c = 0; c < 3; c++) {
        if (c >= layout->channels) continue;
        u32 sample = (u32)(layout->channels == 1 ? gray_of(*pixel)
                           : layout->blue_first  ? pixel->channels[2 - c]
                                                 : pixel->channels[c]);
        if (job->has_values) sample = AT(const u32, job_data, job->values_at)[c * 256 + sample];
        if (erased) {
            sample = erased_sample(&erasures[erased - 1], AT(const u32, job_data, job->noise_at), x,
                                   y, c);
        }
        NO_UNROLL for (u32 repeat = 0; repeat < layout->repeats; repeat++) {
            u32 at = place + c * layout->channel_step + repeat * layout->repeat_step;
            store_sample(to + (u64)at * bytes, bytes, sample);
        }
    }
}

JOB_KERNEL(run_pass, PASS_THREADS, 3, struct pass_job) {
    SHARED struct pass_job job ALIGNED(16);
    u32 group;
    SHARE_THIS_JOB(job, &group);
    NO_UNROLL for (u32 i = 0; i < PASS_PIXELS; i++) {
        read_again();
        u32 index = (group * PASS_PIXELS + i) * PASS_THREADS + thread_index();
        u32 y = index / job.width, x = index - y * job.width;
        if (y >= job.height) continue;
        struct pixel pixel =
            gathered_pixel(&job, source + job.from, JOB_DATA(u32, job.data_at), x, y);
        NO_UNROLL for (u32 tone = 0; tone < job.tone_count; tone++) {
            change_tone(&job.tones[tone], source + job.measures, &pixel);
        }
        store_pixel(&job, JOB_DATA(u8, 0), target + job.to, &pixel, x, y);
    }
}

/* Each group leaves a histogram of its own, so nothing has to be cleared beforehand. */
JOB_KERNEL(count_levels, PASS_THREADS, 6, struct pass_job) {
    SHARED struct pass_job job ALIGNED(16);
    SHARED u32 histogram[BINS];
    u32 group;
    for (u32 bin = thread_index(); bin < BINS; bin += PASS_THREADS) histogram[bin] = 0;
    SHARE_THIS_JOB(job, &group);
    u32 count = job.width * job.height, stride = job.measuring_groups * PASS_THREADS;
    for (u32 index = group * PASS_THREADS + thread_index(); index < count; index += stride) {
        u32 y = index / job.width;
        struct pixel pixel = pixel_at(&job, source + job.from, index - y * job.width, y);
        if (job.measure == MEASURE_CONTRAST) {
            atomic_add(&histogram[gray_of(pixel)], 1U);
        } else {
            UNROLL for (u32 c = 0; c < 3; c++)
                atomic_add(&histogram[c * 256 + pixel.channels[c]], 1U);
        }
    }
    group_barrier();
    GLOBAL u32 *own = AT(u32, target, job.measures + BINS) + group * BINS;
    for (u32 bin = thread_index(); bin < BINS; bin += PASS_THREADS) own[bin] = histogram[bin];
}

/* A group for each channel, and a thread for each level. */
JOB_KERNEL(tabulate_levels, PASS_THREADS, 4, struct pass_job) {
    SHARED struct pass_job job ALIGNED(16);
    SHARED u32 histogram[256];
    u32 channel, level = thread_index(), count = 0, darker = 0;
    SHARE_THIS_JOB(job, &channel);
    GLOBAL const u32 *counts = AT(const u32, source, job.measures + BINS) +
                               (job.measure == MEASURE_CONTRAST ? 0 : channel * 256);
    for (u32 i = 0; i < job.measuring_groups; i++) count += counts[i * BINS + level];
    histogram[level] = count;
    group_barrier();
    struct summary summary;
    summarize(histogram, &summary);
    for (u32 i = 0; i < level; i++) darker += histogram[i];
    target[job.measures + channel * 256 + level] =
        (u8)measured_level(job.measure, job.factor, &summary, level, darker);
}
