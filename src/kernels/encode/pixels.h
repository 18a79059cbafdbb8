/* From the caller's pixels to the samples of blocks, as libjpeg-turbo converts, pads and
 * downsamples them. A strip is eight pixels wide, and as high as a chroma sample. */
#ifndef JP_KERNELS_ENCODE_PIXELS_H
#define JP_KERNELS_ENCODE_PIXELS_H

#include "../dialect.h"
#include "jobs.h"

/* Row r of a block is words 2r and 2r + 1. */
struct patch_samples {
    u32 words[16][PATCH_THREADS + 1];
};

/* The aligned words around `count` words at any address: up to three bytes more on either side. */
FUNCTION void load_around(u32 *words, u32 count, GLOBAL const u8 *source, u64 at) {
    GLOBAL const u32 *aligned = AT(const u32, source, at - at % 4);
    UNROLL for (u32 i = 0; i < count; i++) words[i] = aligned[i];
    words[count] = at % 4 ? aligned[count] : 0;
}

FUNCTION void realign(u32 *words, u32 count, u64 at) {
    UNROLL for (u32 i = 0; i < count; i++) {
        words[i] = funnel_right(words[i + 1], words[i], (u32)at * 8);
    }
}

/* Asks for both rows before it looks at either, so that their waits overlap. A pixel starts one
 * byte before its second channel, whether red or blue comes first. */
FUNCTION void load_interleaved(u32 pixels[2][8], GLOBAL const u8 *source,
                               GLOBAL const struct encode_job *job, u32 x, const u32 *ys,
                               u32 step) {
    u32 words[2][9], selector = job->blue_first ? 0x012 : 0x210;
    u64 at[2];
    UNROLL for (u32 row = 0; row < 2; row++) {
        at[row] = job->channels[1].origin - 1 + (u64)ys[row] * job->channels[1].pitch + x * step;
        load_around(words[row], 2 * step, source, at[row]);
    }
    UNROLL for (u32 row = 0; row < 2; row++) {
        realign(words[row], 2 * step, at[row]);
        UNROLL for (u32 i = 0; i < 8; i++) {
            u32 word = i * step / 4, byte = i * step % 4;
            pixels[row][i] =
                pick_bytes(words[row][word], words[row][word + 1], selector + byte * 0x111);
        }
    }
}

FUNCTION void load_planar(u32 *pixels, GLOBAL const u8 *source, GLOBAL const struct encode_job *job,
                          u32 x, u32 y) {
    u32 words[3][3];
    UNROLL for (u32 c = 0; c < 3; c++) {
        u64 at = job->channels[c].origin + (u64)y * job->channels[c].pitch + x;
        load_around(words[c], 2, source, at);
        realign(words[c], 2, at);
    }
    UNROLL for (u32 i = 0; i < 8; i++) {
        u32 two = pick_bytes(words[0][i / 4], words[1][i / 4], 0x40 + i % 4 * 0x11);
        pixels[i] = pick_bytes(two, words[2][i / 4], 0x410 + i % 4 * 0x100);
    }
}

/* Repeats the last pixel of the row. */
FUNCTION void load_bytewise(u32 *pixels, GLOBAL const u8 *source,
                            GLOBAL const struct encode_job *job, u32 x, u32 y) {
    UNROLL for (u32 i = 0; i < 8; i++) pixels[i] = 0;
    NO_UNROLL for (u32 c = 3; c-- > 0;) {
        struct source_channel channel = job->channels[c];
        /* Subsampling is by 1 to 4, and this divides any coordinate by that. */
        u32 third = channel.subsample_x == 3, scale = third ? 43691 : 1;
        u32 shift = third ? 17 : channel.subsample_x / 2;
        GLOBAL const u8 *row =
            source + channel.origin + (u64)(y / channel.subsample_y) * channel.pitch;
        UNROLL for (u32 i = 0; i < 8; i++) {
            u32 column = lesser(x + i, job->width - 1) * scale >> shift;
            pixels[i] = pixels[i] << 8 | row[column * channel.step];
        }
    }
}

/* Whether the aligned words around a strip hold nothing but the image's own bytes. */
FUNCTION bool has_whole_words(GLOBAL const struct encode_job *job, u32 x, const u32 *ys) {
    bool has_before = x || (job->rows_adjoin && ys[0]);
    bool has_after = x + 11 <= job->width || (job->rows_adjoin && ys[1] + 1 < job->height);
    return x + 8 <= job->width && (job->rows_are_aligned || (has_before && has_after));
}

/* Eight pixels of each of the rows `ys`, with their three channels from the lowest byte up. The
 * second row is only needed if `down` is 2. */
FUNCTION void load_pixels(u32 pixels[2][8], GLOBAL const u8 *source,
                          GLOBAL const struct encode_job *job, u32 x, const u32 *ys, u32 down) {
    u32 layout = has_whole_words(job, x, ys) ? job->layout : OTHER_PIXELS;
    if (layout == THREE_BYTE_PIXELS) {
        load_interleaved(pixels, source, job, x, ys, 3);
    } else if (layout == FOUR_BYTE_PIXELS) {
        load_interleaved(pixels, source, job, x, ys, 4);
    } else if (layout == FULL_PLANES) {
        load_planar(pixels[0], source, job, x, ys[0]);
        if (down == 2) load_planar(pixels[1], source, job, x, ys[1]);
    } else {
        load_bytewise(pixels[0], source, job, x, ys[0]);
        if (down == 2) load_bytewise(pixels[1], source, job, x, ys[1]);
    }
}

/* Gives two words of luma, and adds each pixel's Cb and Cr to the halves of a word of `chroma`.
 * The weights are color.h's. A negative one is applied, positive, to the inverted channel. */
FUNCTION void convert_pixels(const u32 *pixels, bool is_rgb, u32 *luma, u32 *chroma) {
    u32 y[8]; /* in the third byte */
    if (is_rgb) {
        UNROLL for (u32 i = 0; i < 8; i++) {
            u32 cb = dot_bytes_halves(pixels[i] ^ 0x00ffff, 21709 << 16 | 11059, 32768, 65535);
            u32 cr = dot_bytes_halves(pixels[i] ^ 0xffff00, 27439 << 16 | 32768, 5329, 65535);
            y[i] = dot_bytes_halves(pixels[i], 38470u << 16 | 19595, 7471, 32768);
            chroma[i] += pick_bytes(cb, cr, 0x7632);
        }
    } else {
        UNROLL for (u32 i = 0; i < 8; i++) {
            y[i] = pixels[i] << 16;
            chroma[i] += pick_bytes(pixels[i], 0, 0x4241);
        }
    }
    UNROLL for (u32 i = 0; i < 2; i++) {
        luma[i] = pick_bytes(pick_bytes(y[4 * i], y[4 * i + 1], 0x62),
                             pick_bytes(y[4 * i + 2], y[4 * i + 3], 0x62), 0x5410);
    }
}

/* Leaves 8 / across means at the start of `chroma`. */
FUNCTION void downsample(u32 *chroma, u32 across, u32 down) {
    if (across > 1) {
        UNROLL for (u32 i = 0; i < 4; i++) chroma[i] = chroma[2 * i] + chroma[2 * i + 1];
    }
    if (across > 2) {
        UNROLL for (u32 i = 0; i < 2; i++) chroma[i] = chroma[2 * i] + chroma[2 * i + 1];
    }
    /* Where it halves the width, libjpeg-turbo rounds halves down and up alternately. */
    u32 odd_bias = across * down / 2, even_bias = odd_bias - (across == 2);
    UNROLL for (u32 i = 0; i < 8; i++) {
        chroma[i] =
            (chroma[i] + (i % 2 ? odd_bias : even_bias) * 0x10001) >> (across / 2 + down / 2);
    }
}

/* `block` is the MCU's Cb block, and `strip` counts across the MCU. */
FUNCTION void store_chroma(LOCAL struct patch_samples *samples, const u32 *chroma, u32 block,
                           u32 row, u32 strip, u32 across) {
    u32 pairs[4];
    UNROLL for (u32 i = 0; i < 4; i++) {
        pairs[i] = pick_bytes(chroma[2 * i], chroma[2 * i + 1], 0x6240);
    }
    UNROLL for (u32 c = 0; c < 2; c++) {
        u32 selector = c ? 0x7632 : 0x5410, left = pick_bytes(pairs[0], pairs[1], selector);
        LOCAL u32 *word = &samples->words[2 * row + (across == 4 ? strip / 2 : strip)][block + c];
        if (across == 4) {
            ((LOCAL u16 *)word)[strip % 2] = (u16)left;
        } else {
            *word = left;
        }
        if (across == 1) word[PATCH_THREADS + 1] = pick_bytes(pairs[2], pairs[3], selector);
    }
}

/* The strip at `x` that gives row `row` of the chroma blocks of an MCU, whose top is `top` and
 * whose first block in the patch is `block`. */
FUNCTION void sample_strip(LOCAL struct patch_samples *samples, GLOBAL const u8 *source,
                           GLOBAL const struct encode_job *job, u32 x, u32 top, u32 row,
                           u32 block) {
    u32 across = job->sampling_x, down = job->sampling_y, strip = x / 8 & (across - 1);
    /* Below the picture, chroma repeats its last downsampled row, and luma its last row. */
    u32 last = job->height - 1, y = lesser(top + row * down, last & ~(down - 1));
    u32 pixels[2][8], luma[2][2], chroma[8] = {0};
    u32 ys[2] = {y, lesser(y + down - 1, last)};
    load_pixels(pixels, source, job, x, ys, down);
    convert_pixels(pixels[0], job->is_rgb, luma[0], chroma);
    if (down == 2) {
        convert_pixels(pixels[1], job->is_rgb, luma[1], chroma);
        if (top + row * down > last) luma[0][0] = luma[1][0], luma[0][1] = luma[1][1];
    }
    UNROLL for (u32 i = 0; i < 2; i++) {
        if (i == down) break;
        u32 line = row * down + i, own = block + line / 8 * across + strip;
        samples->words[line % 8 * 2][own] = luma[i][0];
        samples->words[line % 8 * 2 + 1][own] = luma[i][1];
    }
    if (job->mcu_blocks == 1) return;
    downsample(chroma, across, down);
    store_chroma(samples, chroma, block + across * down, row, strip, across);
}

#endif
