/* The output channels of one patch of a picture. */
#ifndef JP_KERNELS_DECODE_PATCH_COLOR_H
#define JP_KERNELS_DECODE_PATCH_COLOR_H

#include "jobs.h"
#include "upsample.h"

/* What red_of, green_of and blue_of give, in four dot products of Y with Cb or with Cr. Their
 * factors are halved to fit 16 bits. Red's is odd, but rounding it down changes no result. Green's
 * are signed, which cannot hold Y's, so each of its products has half of that. */
enum {
    COLOR_BITS = 15,
    Y_FACTOR = 1 << COLOR_BITS,
    CR_RED = 91881 / 2,
    CB_BLUE = 116130 / 2,
    CB_GREEN = -22554 / 2,
    CR_GREEN = -46802 / 2
};

FUNCTION i32 red_or_blue(u32 factor, u32 pairs, bool second) {
    u32 bias = Y_FACTOR / 2 - 128 * factor;
    return (i32)weigh_byte_pair_unsigned(factor << 16 | Y_FACTOR, pairs, second, bias) >>
           COLOR_BITS;
}

FUNCTION i32 green_of_pairs(u32 with_cb, u32 with_cr, bool second) {
    i32 sum = Y_FACTOR / 2 - 128 * (CB_GREEN + CR_GREEN);
    sum = weigh_byte_pair((u32)CB_GREEN << 16 | Y_FACTOR / 2, with_cb, second, sum);
    return weigh_byte_pair((u32)CR_GREEN << 16 | Y_FACTOR / 2, with_cr, second, sum) >> COLOR_BITS;
}

FUNCTION void ycbcr_to_rgb(struct patch *channels) {
    UNROLL for (u32 w = 0; w < 4; w++) {
        i32 red[4], green[4], blue[4];
        UNROLL for (u32 i = 0; i < 4; i++) {
            u32 selector = i < 2 ? 0x5140 : 0x7362;
            u32 with_cb = pick_bytes(channels[0].words[w], channels[1].words[w], selector);
            u32 with_cr = pick_bytes(channels[0].words[w], channels[2].words[w], selector);
            red[i] = red_or_blue(CR_RED, with_cr, i % 2);
            green[i] = green_of_pairs(with_cb, with_cr, i % 2);
            blue[i] = red_or_blue(CB_BLUE, with_cb, i % 2);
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

/* The usual samplings have no branch between their planes, so all their loads wait together. */
FUNCTION void upsample_three(struct patch *channels, GLOBAL const u8 *memory,
                             GLOBAL const struct picture *picture, u32 x, u32 y) {
    GLOBAL const struct component_plane *planes = picture->planes;
    u32 count = picture->plane_count, chroma = planes[1].upsampling;
    bool is_usual =
        (count == 3) & (planes[0].upsampling == UPSAMPLE_NONE) & (planes[2].upsampling == chroma);
    if (is_usual && chroma == UPSAMPLE_BOTH) {
        struct columns columns = columns_from(x / 2, planes[1].width);
        channels[0] = read_patch(memory, &planes[0], x, y);
        UNROLL for (u32 c = 1; c < 3; c++) {
            channels[c] = double_both_ways(memory, &planes[c], &columns, y, planes[1].height);
        }
    } else if (is_usual && chroma == UPSAMPLE_NONE) {
        /* Mesa 25's compiler gets this wrong as a loop. */
        channels[0] = read_patch(memory, &planes[0], x, y);
        channels[1] = read_patch(memory, &planes[1], x, y);
        channels[2] = read_patch(memory, &planes[2], x, y);
    } else {
        channels[0] = upsample(memory, &planes[0], x, y);
        channels[1] = count > 1 ? upsample(memory, &planes[1], x, y) : channels[0];
        channels[2] = count > 2 ? upsample(memory, &planes[2], x, y) : channels[0];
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
    upsample_three(channels, memory, picture, x, y);
    if (picture->conversion == FROM_YCBCR) {
        ycbcr_to_rgb(channels);
    } else if (count > 3 || job->content == PAINT_LUMA) {
        struct patch black = count > 3 ? upsample(memory, &picture->planes[3], x, y) : channels[0];
        convert_pixels(channels, black, picture->conversion, job->content == PAINT_LUMA);
    }
}

#endif
