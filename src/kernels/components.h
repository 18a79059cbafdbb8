/* A decoded picture as its components' planes, and the samples that outputs take from them.
 * Shared by the kernels and the CPU back end. */
#ifndef JP_KERNELS_COMPONENTS_H
#define JP_KERNELS_COMPONENTS_H

#include "color.h"

/* libjpeg-turbo interpolates only to double a plane, and repeats samples at other ratios. */
enum upsampling { UPSAMPLE_NONE, UPSAMPLE_ACROSS, UPSAMPLE_BOTH, UPSAMPLE_DOWN, UPSAMPLE_REPEAT };

struct component_plane {
    u32 origin; /* index of sample (0, 0), modulo 2^32: only the part that is needed exists */
    u32 pitch;
    u32 width, height; /* the true size, without block padding */
    u8 step_x, step_y; /* pixels per sample */
    u8 upsampling;
    u8 block_size; /* samples along the side of a block: 8, or fewer when scaled */
};

struct picture {
    u32 width, height;
    u32 conversion;
    u32 plane_count;
    struct component_plane planes[4];
};

FUNCTION u32 sample_at(GLOBAL const u8 *memory, GLOBAL const struct component_plane *plane, u32 x,
                       u32 y) {
    return memory[plane->origin + y * plane->pitch + x];
}

/* The sample next to the one that covers `pixel`, on the side that the pixel leans towards. */
FUNCTION u32 leaning_neighbor(u32 pixel, u32 size) {
    return pixel & 1 ? lesser(pixel / 2 + 1, size - 1) : greater(pixel / 2, 1) - 1;
}

/* The mean Y, Cb and Cr of one cell of pixels, from the stored samples that cover them. */
FUNCTION u32 cell_mean(GLOBAL const u8 *memory, GLOBAL const struct picture *picture, u32 column,
                       u32 row, u32 cell_width, u32 cell_height) {
    u32 right = lesser((column + 1) * cell_width, picture->width);
    u32 bottom = lesser((row + 1) * cell_height, picture->height);
    u32 luma = 0, blue = 0, red = 0, count = 0;
    for (u32 y = row * cell_height; y < bottom; y++) {
        for (u32 x = column * cell_width; x < right; x++, count++) {
            u32 components = 0;
            for (u32 i = 0; i < picture->plane_count; i++) {
                GLOBAL const struct component_plane *plane = &picture->planes[i];
                components |= sample_at(memory, plane, x / plane->step_x, y / plane->step_y)
                              << 8 * i;
            }
            u32 pixel = ycbcr_pixel(components, picture->conversion);
            luma += pixel & 255, blue += pixel >> 8 & 255, red += pixel >> 16 & 255;
        }
    }
    if (count == 0) return 0;
    return pack_pixel((luma + count / 2) / count, (blue + count / 2) / count,
                      (red + count / 2) / count);
}

#endif
