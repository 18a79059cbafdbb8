/* Colours to sRGB by curves and a matrix, for the kernel and the host alike. */
#ifndef JP_KERNELS_COLOR_JOB_H
#define JP_KERNELS_COLOR_JOB_H

#include "../portable.h"

enum { COLOR_THREADS = 256, COLOR_ROWS = 8 /* that a thread takes, one below the other */ };

/* Linear light and the matrix both have this many bits of fraction, as in Little CMS. */
enum { LIGHT_BITS = 14, FULL_LIGHT = 1 << LIGHT_BITS };

struct color_tables {
    i32 light[3][256];
    i32 matrix[3][3];          /* no row's magnitudes add up to 8, so its sum fits */
    u8 levels[FULL_LIGHT + 4]; /* sRGB's, by light */
};

/* Converts 8-bit pixels in place. */
struct color_job {
    u64 at[3]; /* of red, green and blue */
    u32 pitch[3];
    u32 step, width, height, tiles_across;
    u32 tables_at;
};

FUNCTION i32 mixed_light(i32 red, i32 green, i32 blue, i32 by_red, i32 by_green, i32 by_blue) {
    i32 light = (red * by_red + green * by_green + blue * by_blue + FULL_LIGHT / 2) >> LIGHT_BITS;
    light = light < 0 ? 0 : light;
    return light > FULL_LIGHT ? FULL_LIGHT : light;
}

#endif
