/* One output of the first pass, on four neighbouring lines of the source: rows, or columns if
 * `vertical`. The result is a word for each channel, with a byte for each line. */
#ifndef JP_KERNELS_RESIZE_QUARTET_H
#define JP_KERNELS_RESIZE_QUARTET_H

#include "patch.h"

/* An output's quads: the first one, and where it lies. The others follow `stride` apart. */
struct taps {
    struct quad quad;
    GLOBAL const struct quad *quads;
    u32 stride;
};

FUNCTION void add_patch(const struct byte_source *source, u32 channels, bool vertical,
                        struct quad quad, u32 at, u32 *sums) {
    u32 lines[16];
    struct patch patch = load_patch(source, channels, at);
    if (vertical) split_columns(&patch, channels, lines);
    if (!vertical) split_rows(&patch, channels, lines);
    UNROLL for (u32 i = 0; i < 4 * channels; i++) sums[i] = add_quad(sums[i], lines[i], quad);
}

/* The first quad, often the only one, is faster outside the loop. The loop loads each quad a step
 * ahead, because a plain one is up to a fifth slower. */
FUNCTION void filter_patches(const struct byte_source *source, u32 channels, bool vertical,
                             struct taps taps, u32 at, u32 *words) {
    u32 sums[16], step = 4 * (vertical ? source->pitch : channels);
    UNROLL for (u32 i = 0; i < 4 * channels; i++) sums[i] = HALF_LEVEL;
    add_patch(source, channels, vertical, taps.quad, at, sums);
    u32 left = quad_count(taps.quad) - 1;
    if (left) {
        taps.quad = *(taps.quads += taps.stride);
        NO_UNROLL for (;;) {
            at += step;
            add_patch(source, channels, vertical, taps.quad, at, sums);
            if (--left == 0) break;
            taps.quad = *(taps.quads += taps.stride);
        }
    }
    UNROLL for (u32 c = 0; c < channels; c++) {
        words[c] =
            pack_sums(sums[c], sums[channels + c], sums[2 * channels + c], sums[3 * channels + c]);
    }
}

/* The same a pixel at a time, in little code and few registers. */
FUNCTION void filter_pixels(const struct byte_source *source, u32 channels, bool vertical,
                            struct taps taps, u32 at, u32 *words) {
    u32 tap_step = vertical ? source->pitch : channels,
        line_step = vertical ? channels : source->pitch;
    UNROLL for (u32 c = 0; c < channels; c++) words[c] = 0;
    NO_UNROLL for (u32 line = 0; line < 4; line++, at += line_step) {
        u32 sums[4] = {HALF_LEVEL, HALF_LEVEL, HALF_LEVEL, HALF_LEVEL};
        NO_UNROLL for (u32 tap = 0; tap < 4 * quad_count(taps.quad); tap++) {
            u32 pixel = load_pixel(source, channels, at + tap * tap_step);
            u32 weight = add_quad(0, 1u << tap % 4 * 8, taps.quads[tap / 4 * taps.stride]);
            UNROLL for (u32 c = 0; c < channels; c++) sums[c] += (pixel >> 8 * c & 255) * weight;
        }
        UNROLL for (u32 c = 0; c < channels; c++) {
            words[c] |= clamp_byte((i32)sums[c] >> BYTE_WEIGHT_BITS) << 8 * line;
        }
    }
}

FUNCTION void filter_quartet(const struct byte_source *source, u32 channels, bool vertical,
                             struct taps taps, u32 line, u32 *words) {
    u32 first = first_tap(taps.quad), last = first + 4 * (quad_count(taps.quad) - 1);
    u32 at = pixel_place(source, channels, vertical ? line : first, vertical ? first : line);
    if (can_load_patch(source, channels, vertical ? line : last, vertical ? last : line)) {
        filter_patches(source, channels, vertical, taps, at, words);
    } else {
        filter_pixels(source, channels, vertical, taps, at, words);
    }
}

#endif
