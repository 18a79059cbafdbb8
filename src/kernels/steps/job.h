/* A view's steps run as passes. A pass gathers each pixel from a picture, changes its tones, and
 * stores it, either for the next pass or in the caller's tensor. A step that depends on the whole
 * picture has it measured first, which leaves a table of levels for the next pass. */
#ifndef JP_KERNELS_STEPS_JOB_H
#define JP_KERNELS_STEPS_JOB_H

#include "../samples.h"

enum {
    PASS_THREADS = 256,
    PASS_PIXELS = 4, /* for each thread */
    MOST_TONES = 6,
    POSITION_BITS = 40,
    NOISE_BITS = 10,
    NOISE_SAMPLES = 1 << NOISE_BITS,
    BINS = 3 * 256 /* one for each level of each channel, in a histogram or a table of levels */
};

enum gather {
    GATHER_COPY,
    GATHER_PICKED, /* the data has each column's and then each row's source, or -1 for the fill */
    GATHER_NEAREST,
    GATHER_LINEAR,
    GATHER_CUBIC,
    GATHER_ACROSS, /* the data has the weights of 2 * radius + 1 taps */
    GATHER_DOWN,
    GATHER_SHARPENED,
    GATHER_NOTHING /* the samples are zero */
};

enum measure { MEASURE_NOTHING, MEASURE_CONTRAST, MEASURE_RANGE, MEASURE_EQUALITY };

enum tone_kind {
    TONE_BRIGHTNESS,
    TONE_SOLARIZE,
    TONE_LIFT,
    TONE_MASK,
    TONE_SATURATION,
    TONE_HUE,
    TONE_MEASURED
};

struct tone {
    u32 kind;
    float factor;
    i32 level, lift;
};

struct erasure {
    u32 x, y, width, height;
    u32 samples[3];
    u32 is_noise; /* whose seed is the first sample */
};

/* Where the samples go. Steps are counted in samples; a plain image is one patch. As in jp_patches,
 * the patches of each square of merge x merge lie together, and each plane is stored `repeats`
 * times. */
struct layout {
    u32 channels, sample_bytes, blue_first;
    u32 patch_width, patch_height, merge, repeats;
    u32 pixel_step, row_step, channel_step, repeat_step, patch_step, squares_across;
};

struct pass_job {
    u64 from, to;
    u64 measures;  /* beside the source: the table of levels, then each group's histogram */
    i64 matrix[6]; /* from a pixel's column and row to its position in the source */
    u32 from_pitch, from_width, from_height;
    u32 from_channels, from_bytes; /* RGB or grey; 16-bit between the passes of a blur */
    u32 width, height;
    u32 gather, fill;
    u32 radius, reflects, shift; /* of a blur, whose edge is otherwise repeated */
    float factor;                /* of sharpness or contrast */
    u32 measure, measuring_groups;
    u32 tone_count;
    struct tone tones[MOST_TONES];
    struct layout layout;
    u32 has_values;                   /* else the levels are stored as they are */
    u32 data_at, values_at, noise_at; /* offsets of job data */
    u32 erasure_count, first_erasure; /* the latter is a word of the data */
    u32 padding;
};

/* Red, green and blue. Only storing makes them the destination's channels. */
struct pixel {
    i32 channels[3];
};

FUNCTION u32 column_place(SHARED_JOB struct layout *layout, u32 x) {
    u32 patch = x / layout->patch_width, merge = layout->merge;
    return (patch / merge * merge * merge + patch % merge) * layout->patch_step +
           (x - patch * layout->patch_width) * layout->pixel_step;
}

FUNCTION u32 row_place(SHARED_JOB struct layout *layout, u32 y) {
    u32 patch = y / layout->patch_height, merge = layout->merge;
    return (patch / merge * layout->squares_across * merge + patch % merge) * merge *
               layout->patch_step +
           (y - patch * layout->patch_height) * layout->row_step;
}

FUNCTION u32 mixed(u32 bits) {
    bits = (bits ^ bits >> 16) * 0x85EBCA6BU;
    bits = (bits ^ bits >> 13) * 0xC2B2AE35U;
    return bits ^ bits >> 16;
}

FUNCTION bool covers(GLOBAL const struct erasure *erasure, u32 x, u32 y) {
    return x - erasure->x < erasure->width && y - erasure->y < erasure->height;
}

FUNCTION u32 erased_sample(GLOBAL const struct erasure *erasure, GLOBAL const u32 *noise, u32 x,
                           u32 y, u32 channel) {
    if (!erasure->is_noise) return erasure->samples[channel];
    u32 bits = mixed(mixed(y << 16 | x) + erasure->samples[0]);
    return noise[bits >> channel * NOISE_BITS & (NOISE_SAMPLES - 1)];
}

#endif
