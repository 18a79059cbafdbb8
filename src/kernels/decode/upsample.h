/* Brings one component to full resolution as libjpeg-turbo does, a patch of 8x2 pixels at a time.
 */
#ifndef JP_KERNELS_DECODE_UPSAMPLE_H
#define JP_KERNELS_DECODE_UPSAMPLE_H

#include "../components.h"
#include "../dialect.h"

/* One channel of 8x2 pixels, a byte each: two words of the upper row, then two of the lower. */
struct patch {
    u32 words[4];
};

/* Samples a b c d and their neighbours l and r, as pairs of 16-bit lanes. */
struct lanes {
    u32 l_b, a_c, b_d, c_r;
};

/* Where a patch's samples lie in a row of the plane. Past its ends, the outermost sample repeats.
 */
struct columns {
    u32 first;
    bool has_left, has_right;
    struct lanes selectors; /* for pick_bytes, from the four samples and a neighbour */
};

FUNCTION struct columns columns_from(u32 x, u32 width) {
    enum { NEIGHBOR = 4, ZEROS = 0x5050 };
    u32 last = width - 1 - x, b = lesser(last, 1), c = lesser(last, 2), d = lesser(last, 3);
    struct columns columns = {x,
                              x > 0,
                              last > 3,
                              {ZEROS | b << 8 | (x > 0 ? NEIGHBOR : 0), ZEROS | c << 8,
                               ZEROS | d << 8 | b, ZEROS | lesser(last, NEIGHBOR) << 8 | c}};
    return columns;
}

FUNCTION struct lanes read_lanes(GLOBAL const u8 *memory, u32 row_at,
                                 const struct columns *columns) {
    GLOBAL const u8 *samples = memory + (row_at + columns->first);
    u32 word = *(GLOBAL const u32 *)samples;
    u32 left = columns->has_left ? samples[-1] : 0, right = columns->has_right ? samples[4] : 0;
    struct lanes lanes = {pick_bytes(word, left, columns->selectors.l_b),
                          pick_bytes(word, 0, columns->selectors.a_c),
                          pick_bytes(word, 0, columns->selectors.b_d),
                          pick_bytes(word, right, columns->selectors.c_r)};
    return lanes;
}

/* Weights 9, 3, 3, 1. Sums are scaled by 16, which puts each result in the top byte of a lane.
 * Mesa 25's compiler gets the structs wrong if they are passed by value. */
FUNCTION void blend_row(u32 *words, const struct lanes *near, const struct lanes *far,
                        u32 even_bias, u32 odd_bias) {
    u32 l_b = 3 * near->l_b + far->l_b, a_c = 3 * near->a_c + far->a_c;
    u32 b_d = 3 * near->b_d + far->b_d, c_r = 3 * near->c_r + far->c_r;
    u32 even = even_bias * 0x00100010, odd = odd_bias * 0x00100010;
    u32 of_a_c = pick_bytes(48 * a_c + 16 * l_b + even, 48 * a_c + 16 * b_d + odd, 0x7351);
    u32 of_b_d = pick_bytes(48 * b_d + 16 * a_c + even, 48 * b_d + 16 * c_r + odd, 0x7351);
    words[0] = pick_bytes(of_a_c, of_b_d, 0x5410);
    words[1] = pick_bytes(of_a_c, of_b_d, 0x7632);
}

FUNCTION u32 rare_sample(GLOBAL const u8 *memory, GLOBAL const struct component_plane *plane, u32 x,
                         u32 y) {
    u32 column = lesser(x / plane->step_x, plane->width - 1);
    u32 near = sample_at(memory, plane, column, lesser(y / plane->step_y, plane->height - 1));
    if (plane->upsampling == UPSAMPLE_REPEAT) return near;
    u32 far = sample_at(memory, plane, column, leaning_neighbor(y, plane->height));
    return (3 * near + far + 1 + (y & 1)) >> 2;
}

/* Takes in one more pixel at the patch's end, for loops that cannot index registers. */
FUNCTION void shift_into(struct patch *patch, u32 byte) {
    UNROLL for (u32 i = 0; i < 3; i++) {
        patch->words[i] = funnel_right(patch->words[i + 1], patch->words[i], 8);
    }
    patch->words[3] = funnel_right(byte, patch->words[3], 8);
}

/* Drops the patch's first pixel and returns it. */
FUNCTION u32 shift_out(struct patch *patch) {
    u32 byte = patch->words[0] & 255;
    shift_into(patch, 0);
    return byte;
}

/* In all of these, `x` is a multiple of 8 and `y` of 2. */
FUNCTION struct patch read_patch(GLOBAL const u8 *memory,
                                 GLOBAL const struct component_plane *plane, u32 x, u32 y) {
    struct patch patch;
    UNROLL for (u32 row = 0; row < 2; row++) {
        uint2 bytes = *AT(const uint2, memory, plane->origin + (y + row) * plane->pitch + x);
        patch.words[2 * row] = bytes.x, patch.words[2 * row + 1] = bytes.y;
    }
    return patch;
}

/* Planes of one size can share their `columns` and their `height`. */
FUNCTION struct patch double_both_ways(GLOBAL const u8 *memory,
                                       GLOBAL const struct component_plane *plane,
                                       const struct columns *columns, u32 y, u32 height) {
    struct patch patch;
    struct lanes near = read_lanes(memory, plane->origin + y / 2 * plane->pitch, columns);
    UNROLL for (u32 row = 0; row < 2; row++) {
        u32 far_at = plane->origin + leaning_neighbor(y + row, height) * plane->pitch;
        struct lanes far = read_lanes(memory, far_at, columns);
        blend_row(patch.words + 2 * row, &near, &far, 8, 7);
    }
    return patch;
}

FUNCTION struct patch upsample(GLOBAL const u8 *memory, GLOBAL const struct component_plane *plane,
                               u32 x, u32 y) {
    if (plane->upsampling == UPSAMPLE_NONE) return read_patch(memory, plane, x, y);
    struct columns columns = columns_from(x / 2, plane->width);
    if (plane->upsampling == UPSAMPLE_BOTH)
        return double_both_ways(memory, plane, &columns, y, plane->height);
    struct patch patch = {{0, 0, 0, 0}};
    if (plane->upsampling == UPSAMPLE_ACROSS) {
        UNROLL for (u32 row = 0; row < 2; row++) {
            struct lanes own =
                read_lanes(memory, plane->origin + (y + row) * plane->pitch, &columns);
            blend_row(patch.words + 2 * row, &own, &own, 4, 8);
        }
        return patch;
    }
    NO_UNROLL for (u32 i = 0; i < 16; i++) {
        shift_into(&patch, rare_sample(memory, plane, x + i % 8, y + i / 8));
    }
    return patch;
}

#endif
