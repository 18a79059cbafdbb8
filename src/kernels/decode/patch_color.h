/* The output channels of one patch of a picture. */
#ifndef JP_KERNELS_DECODE_PATCH_COLOR_H
#define JP_KERNELS_DECODE_PATCH_COLOR_H

#include "jobs.h"
#include "upsample.h"

FUNCTION i32 byte_of(u32 word, u32 index) {
    return (i32)pick_bytes(word, 0, 0x4440 + index);
}

FUNCTION void ycbcr_to_rgb(struct patch *channels) {
    UNROLL for (u32 w = 0; w < 4; w++) {
        i32 red[4], green[4], blue[4];
        UNROLL for (u32 i = 0; i < 4; i++) {
            i32 y = byte_of(channels[0].words[w], i), cb = byte_of(channels[1].words[w], i);
            i32 cr = byte_of(channels[2].words[w], i);
            red[i] = red_of(y, cr), green[i] = green_of(y, cb, cr), blue[i] = blue_of(y, cb);
        }
        channels[0].words[w] = pack_clamped(red[0], red[1], red[2], red[3]);
        channels[1].words[w] = pack_clamped(green[0], green[1], green[2], green[3]);
        channels[2].words[w] = pack_clamped(blue[0], blue[1], blue[2], blue[3]);
    }
}

FUNCTION void shift_pixel_into(struct patch *channels, u32 pixel) {
    UNROLL for (u32 c = 0; c < 3; c++) shift_into(&channels[c], pixel >> 8 * c);
}

/* The rare conversions, a pixel at a time. */
FUNCTION void convert_pixels(struct patch *channels, struct patch black, u32 conversion,
                             bool to_luma) {
    NO_UNROLL for (u32 i = 0; i < 16; i++) {
        u32 components = pack_pixel(channels[0].words[0] & 255, channels[1].words[0] & 255,
                                    channels[2].words[0] & 255);
        u32 rgb = rgb_pixel(components | shift_out(&black) << 24, conversion);
        shift_pixel_into(channels, to_luma ? luma_of(rgb & 255, rgb >> 8 & 255, rgb >> 16) : rgb);
    }
}

FUNCTION void average_cells(struct patch *channels, GLOBAL const u8 *memory,
                            GLOBAL const struct paint_job *job, u32 x, u32 y) {
    NO_UNROLL for (u32 i = 0; i < 16; i++) {
        u32 column = x + i % 8, row = y + i / 8, mean = 0;
        if (column >= job->left && column < job->right && row >= job->top && row < job->bottom) {
            mean = cell_mean(memory, &job->picture, column, row, job->cell_width, job->cell_height);
        }
        shift_pixel_into(channels, mean >> 8 * job->first_channel);
    }
}

/* Fills three channels, of which the job may use fewer. */
FUNCTION void color_patch(struct patch *channels, GLOBAL const u8 *memory,
                          GLOBAL const struct paint_job *job, u32 x, u32 y) {
    GLOBAL const struct picture *picture = &job->picture;
    if (job->content == PAINT_CELLS) {
        average_cells(channels, memory, job, x, y);
        return;
    }
    u32 count = picture->plane_count;
    channels[0] = upsample(memory, &picture->planes[0], x, y);
    channels[1] = count > 1 ? upsample(memory, &picture->planes[1], x, y) : channels[0];
    channels[2] = count > 2 ? upsample(memory, &picture->planes[2], x, y) : channels[0];
    if (picture->conversion == FROM_YCBCR) {
        ycbcr_to_rgb(channels);
    } else if (count > 3 || job->content == PAINT_LUMA) {
        struct patch black = count > 3 ? upsample(memory, &picture->planes[3], x, y) : channels[0];
        convert_pixels(channels, black, picture->conversion, job->content == PAINT_LUMA);
    }
}

#endif
