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

/* Past the plane's true width its last sample repeats. */
FUNCTION struct lanes read_lanes(GLOBAL const u8 *memory, u32 row_at, u32 x, u32 width) {
    u32 left = memory[row_at + greater(x, 1) - 1],
        right = memory[row_at + lesser(x + 4, width - 1)];
    u32 inside = low_bits((i32)(width - x) * 8);
    u32 word = (*AT(const u32, memory, row_at + x) & inside) | (right * 0x01010101 & ~inside);
    struct lanes lanes = {pick_bytes(word, left, 0x5154), word & 0x00ff00ff,
                          pick_bytes(word, 0, 0x4341), pick_bytes(word, right, 0x5452)};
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

/* `x` is a multiple of 8 and `y` of 2. */
FUNCTION struct patch upsample(GLOBAL const u8 *memory, GLOBAL const struct component_plane *plane,
                               u32 x, u32 y) {
    struct patch patch = {{0, 0, 0, 0}};
    u32 origin = plane->origin, pitch = plane->pitch, upsampling = plane->upsampling;
    if (upsampling == UPSAMPLE_NONE) {
        UNROLL for (u32 row = 0; row < 2; row++) {
            uint2 bytes = *AT(const uint2, memory, origin + (y + row) * pitch + x);
            patch.words[2 * row] = bytes.x, patch.words[2 * row + 1] = bytes.y;
        }
    } else if (upsampling == UPSAMPLE_BOTH) {
        struct lanes near = read_lanes(memory, origin + y / 2 * pitch, x / 2, plane->width);
        UNROLL for (u32 row = 0; row < 2; row++) {
            u32 far_at = origin + leaning_neighbor(y + row, plane->height) * pitch;
            struct lanes far = read_lanes(memory, far_at, x / 2, plane->width);
            blend_row(patch.words + 2 * row, &near, &far, 8, 7);
        }
    } else if (upsampling == UPSAMPLE_ACROSS) {
        UNROLL for (u32 row = 0; row < 2; row++) {
            struct lanes own = read_lanes(memory, origin + (y + row) * pitch, x / 2, plane->width);
            blend_row(patch.words + 2 * row, &own, &own, 4, 8);
        }
    } else {
        NO_UNROLL for (u32 i = 0; i < 16; i++) {
            shift_into(&patch, rare_sample(memory, plane, x + i % 8, y + i / 8));
        }
    }
    return patch;
}

#endif
