#include "cpu/convert.h"

#include "cpu/avx2.h"
#include "cpu/slices.h"
#include "image/format.h"

/* As on a device, pixels are first gathered into words. A tile holds whole samples at every
 * subsampling. */
enum { TILE_WIDTH = 384, TILE_HEIGHT = 12 };

/* The job's offsets count from the first planes of the images. */
struct tile {
    struct convert_job job;
    const uint8_t *source;
    uint8_t *target;
    uint32_t left, top;
    uint32_t pixels[TILE_HEIGHT][TILE_WIDTH];
    uint32_t samples[4][TILE_WIDTH]; /* of one row of a plane, by channel */
    struct level_tables tables;
};

static inline void add_input(uint32_t *restrict pixels, const uint8_t *from, size_t count,
                             size_t step, size_t repeats) {
    for (size_t i = 0; i < count / repeats; i++) {
        for (size_t j = 0; j < repeats; j++)
            pixels[i * repeats + j] = pixels[i * repeats + j] << 8 | from[i * step];
    }
    for (size_t i = count - count % repeats; i < count; i++)
        pixels[i] = pixels[i] << 8 | from[i / repeats * step];
}

/* Constant steps let the compiler use vectors. Beyond the image, its last column and row repeat. */
static void gather_row(struct tile *tile, uint32_t row) {
    const struct convert_job *job = &tile->job;
    uint32_t *pixels = tile->pixels[row], count = lesser(TILE_WIDTH, job->width - tile->left);
    uint32_t y = lesser(tile->top + row, job->height - 1);
    for (uint32_t c = job->input_count; c-- > 0;) {
        struct input_channel in = job->inputs[c];
        const uint8_t *from =
            tile->source + (ptrdiff_t)(in.first + (u64)(y / in.subsample_y) * in.pitch +
                                       tile->left / in.subsample_x * in.step);
        switch (in.subsample_x << 4 | in.step) {
        case 0x11: add_input(pixels, from, count, 1, 1); break;
        case 0x13: add_input(pixels, from, count, 3, 1); break;
        case 0x14: add_input(pixels, from, count, 4, 1); break;
        case 0x21: add_input(pixels, from, count, 1, 2); break;
        case 0x22: add_input(pixels, from, count, 2, 2); break;
        default: add_input(pixels, from, count, in.step, in.subsample_x);
        }
    }
    /* A subsampled output's last sample may take in up to three pixels beyond the edge. */
    for (uint32_t i = count; i < lesser(count + 3, TILE_WIDTH); i++) pixels[i] = pixels[count - 1];
}

static inline void find_levels(const struct tile *tile, struct output_channel output, uint32_t row,
                               size_t stride, size_t count, uint32_t *restrict levels) {
    const uint32_t *pixels = tile->pixels[row] + output.left;
    if (output.block_x * output.block_y > 1) {
        for (size_t i = 0; i < count; i++) levels[i] = 0;
        for (uint32_t k = 0; k < output.block_x * output.block_y; k++) {
            pixels = tile->pixels[row + k / output.block_x] + k % output.block_x;
            for (size_t i = 0; i < count; i++)
                levels[i] += (u32)mix_pixel(output, pixels[i * stride]);
        }
        for (size_t i = 0; i < count; i++) levels[i] = mean_level(output, (i32)levels[i]);
    } else if (output.input < MIXED) {
        for (size_t i = 0; i < count; i++) levels[i] = pixels[i * stride] >> 8 * output.input & 255;
    } else {
        for (size_t i = 0; i < count; i++)
            levels[i] = clamp_byte(mix_pixel(output, pixels[i * stride]) >> MIX_BITS);
    }
}

static inline void find_samples(const struct tile *tile, uint32_t channel, uint32_t row,
                                size_t stride, uint32_t count, uint32_t *restrict samples) {
    const struct convert_job *job = &tile->job;
    struct output_channel output = job->outputs[channel];
    if (job->from_bytes > 1) {
        for (uint32_t i = 0; i < count; i++)
            samples[i] = deep_sample(job, tile->source, output, tile->left + i, tile->top + row);
        return;
    }
    stride == 1 ? find_levels(tile, output, row, 1, count, samples)
                : find_levels(tile, output, row, stride, count, samples);
    for (size_t i = 0; i < count && job->to_bytes > 1; i++)
        samples[i] = tile->tables.of_output[channel][samples[i]];
}

static inline void interleave(uint8_t *restrict to, uint32_t samples[][TILE_WIDTH], size_t count,
                              size_t channels, u32 bytes) {
    for (size_t i = 0; i < count; i++) {
        for (size_t c = 0; c < channels; c++)
            store_sample(to + (i * channels + c) * bytes, bytes, samples[c][i]);
    }
}

static void write_plane(struct tile *tile, const struct output_plane *plane) {
    uint32_t(*samples)[TILE_WIDTH] = tile->samples;
    uint32_t left = tile->left / plane->subsample_x, top = tile->top / plane->subsample_y,
             bytes = tile->job.to_bytes;
    uint32_t count = lesser(TILE_WIDTH / plane->subsample_x, plane->width - left);
    for (uint32_t row = 0; row < lesser(TILE_HEIGHT / plane->subsample_y, plane->height - top);
         row++) {
        for (uint32_t c = 0; c < plane->channels; c++) {
            find_samples(tile, plane->first_channel + c, row * plane->subsample_y,
                         plane->subsample_x, count, samples[c]);
        }
        uint8_t *to = tile->target + (ptrdiff_t)(plane->first + (u64)(top + row) * plane->pitch +
                                                 left * plane->channels * bytes);
        switch (plane->channels << 4 | bytes) {
        case 0x11: interleave(to, samples, count, 1, 1); break;
        case 0x12: interleave(to, samples, count, 1, 2); break;
        case 0x14: interleave(to, samples, count, 1, 4); break;
        case 0x31: interleave(to, samples, count, 3, 1); break;
        case 0x41: interleave(to, samples, count, 4, 1); break;
        default: interleave(to, samples, count, plane->channels, bytes);
        }
    }
}

static void find_planes(const jp_image *image, uint64_t *offsets) {
    for (unsigned i = 0; i < plane_count(image); i++) {
        offsets[i] = (uintptr_t)plane_row(image, i, 0) - (uintptr_t)plane_row(image, 0, 0);
    }
}

static void gather_and_write(struct tile *tile) {
    for (uint32_t row = 0; row < TILE_HEIGHT && tile->job.from_bytes == 1; row++)
        gather_row(tile, row);
    for (uint32_t i = 0; i < tile->job.plane_count; i++) write_plane(tile, &tile->job.planes[i]);
}

ALSO_IN_AVX2(convert_tile, gather_and_write, (struct tile * tile), (tile))

static void convert_slice(const void *argument, struct slice slice) {
    const struct convert_call *call = argument;
    const jp_image *from = &call->from[slice.image], *to = &call->to[slice.image];
    uint64_t from_offsets[JP_MAX_PLANES], to_offsets[JP_MAX_PLANES];
    find_planes(from, from_offsets), find_planes(to, to_offsets);
    struct tile tile = {.job = plan_conversion(call, slice.image, from_offsets, to_offsets),
                        .source = plane_row(from, 0, 0),
                        .target = plane_row(to, 0, 0)};
    if (from->sample != to->sample) fill_level_tables(&tile.tables, &call->options, to->sample);
    struct row_range tiles = rows_of_slice(slice, divide_up(from->height, TILE_HEIGHT));
    for (tile.top = tiles.top * TILE_HEIGHT; tile.top < tiles.end * TILE_HEIGHT;
         tile.top += TILE_HEIGHT) {
        for (tile.left = 0; tile.left < from->width; tile.left += TILE_WIDTH) convert_tile(&tile);
    }
}

void convert_on_cpu(const struct convert_call *call, struct threads *threads) {
    run_slices(threads, call->from, call->count, convert_slice, call);
}
