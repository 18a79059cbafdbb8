/* The conversion of one image, and its arithmetic, for the kernel and the host alike. */
#ifndef JP_KERNELS_CONVERT_JOB_H
#define JP_KERNELS_CONVERT_JOB_H

#include "../samples.h"

/* A tile holds whole samples at every subsampling from 1 to 4. */
enum { CONVERT_THREADS = 192, CONVERT_TILE_WIDTH = 96, CONVERT_TILE_HEIGHT = 24 };

enum { MIX_BITS = 16, MIXED = 4, CONSTANT = 5 };

/* Where one of the source's red, green, blue and alpha, or Y, Cb and Cr, lies. */
struct input_channel {
    u64 first;
    u32 pitch, step; /* bytes */
    u32 subsample_x, subsample_y;
};

/* One of the samples that an element of a destination's plane holds. */
struct output_channel {
    i32 weights[3], bias;
    u32 input;            /* the one that is copied, or MIXED, or CONSTANT for the bits in `bias` */
    u32 left;             /* its first pixel in the element: 1 for YUYV's second Y */
    u32 block_x, block_y; /* the pixels that it is the mean of */
};

struct output_plane {
    u64 first;
    u32 pitch, width, height;
    u32 subsample_x, subsample_y;
    u32 first_channel, channels;
    u32 unused;
};

struct convert_job {
    struct output_channel outputs[4];
    struct input_channel inputs[4];
    struct output_plane planes[4];
    u32 width, height, tiles_across;
    u32 input_count, plane_count;
    u32 from_bytes, to_bytes; /* of a sample */
    u32 tables;               /* of levels, one for each output, from 8-bit to wider samples */
};

/* With MIX_BITS of fraction, and half a level added. A pixel has its first input in the lowest
 * byte. */
FUNCTION i32 mix_pixel(struct output_channel output, u32 pixel) {
    return output.bias + output.weights[0] * (i32)(pixel & 255) +
           output.weights[1] * (i32)(pixel >> 8 & 255) +
           output.weights[2] * (i32)(pixel >> 16 & 255);
}

/* For a sum of mix_pixel over the output's block. */
FUNCTION u32 mean_level(struct output_channel output, i32 sum) {
    u32 count = output.block_x * output.block_y, size = (u32)(sum < 0 ? 0 : sum);
    return lesser((count == 4 ? size / 4 : count == 2 ? size / 2 : size / count) >> MIX_BITS, 255);
}

FUNCTION u32 read_deep_input(SHARED_JOB struct convert_job *job, GLOBAL const u8 *source, u32 input,
                             u32 x, u32 y) {
    SHARED_JOB struct input_channel *in = &job->inputs[input];
    return load_sample(source + (i64)(in->first + (u64)y * in->pitch + x * in->step),
                       job->from_bytes);
}

/* A 16-bit or float sample. Grey is the only mix that they have. */
FUNCTION u32 deep_sample(SHARED_JOB struct convert_job *job, GLOBAL const u8 *source,
                         struct output_channel output, u32 x, u32 y) {
    if (output.input == CONSTANT) return (u32)output.bias;
    if (output.input != MIXED) return read_deep_input(job, source, output.input, x, y);
    u32 of_words = (u32)output.bias;
    float of_floats = 0;
    UNROLL for (u32 i = 0; i < 3; i++) {
        u32 sample = read_deep_input(job, source, i, x, y);
        if (job->from_bytes == 2) of_words += (u32)output.weights[i] * sample;
        if (job->from_bytes == 4)
            of_floats +=
                (float)output.weights[i] * (1.0F / (1 << MIX_BITS)) * float_of_bits(sample);
    }
    return job->from_bytes == 2 ? of_words >> MIX_BITS : bits_of_float(of_floats);
}

#endif
