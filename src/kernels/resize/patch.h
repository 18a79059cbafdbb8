/* Patches of 4x4 interleaved 8-bit pixels, and their dot products with quads of weights.
 * `channels` is a constant in every call. */
#ifndef JP_KERNELS_RESIZE_PATCH_H
#define JP_KERNELS_RESIZE_PATCH_H

#include "job_access.h"

struct byte_source {
    GLOBAL const u8 *bytes; /* aligned to four */
    u32 lead;               /* bytes before the first pixel */
    u32 pitch, end;
    bool premultiply;
};

/* Each row's bytes as they lie in memory. */
struct patch {
    u32 rows[4][4];
};

FUNCTION u32 pixel_place(const struct byte_source *source, u32 channels, u32 x, u32 y) {
    return source->lead + x * channels + y * source->pitch;
}

/* A patch is loaded as whole words, one more in each row than its bytes would fill. */
FUNCTION bool can_load_patch(const struct byte_source *source, u32 channels, u32 x, u32 y) {
    return pixel_place(source, channels, x + 4, y + 3) + 4 <= source->end;
}

/* Pixels beyond the image's right edge hold anything: their weights are zero. */
FUNCTION struct patch load_patch(const struct byte_source *source, u32 channels, u32 at) {
    struct patch patch;
    UNROLL for (u32 r = 0; r < 4; r++, at += source->pitch) {
        GLOBAL const u32 *row = (GLOBAL const u32 *)source->bytes + at / 4;
        UNROLL for (u32 i = 0; i < channels; i++) {
            u32 word = funnel_right(row[i + 1], row[i], at * 8);
            patch.rows[r][i] = channels == 4 && source->premultiply ? premultiplied(word) : word;
        }
    }
    return patch;
}

/* For the image's end, beyond which nothing may be touched. */
FUNCTION u32 load_pixel(const struct byte_source *source, u32 channels, u32 at) {
    u32 pixel = 0;
    GLOBAL const u8 *bytes = source->bytes + lesser(at, source->end - channels);
    UNROLL for (u32 c = 0; c < channels; c++) pixel |= (u32)bytes[c] << 8 * c;
    return channels == 4 && source->premultiply ? premultiplied(pixel) : pixel;
}

FUNCTION void transpose_bytes(u32 a, u32 b, u32 c, u32 d, u32 *out) {
    u32 ab_front = pick_bytes(a, b, 0x5140), ab_back = pick_bytes(a, b, 0x7362);
    u32 cd_front = pick_bytes(c, d, 0x5140), cd_back = pick_bytes(c, d, 0x7362);
    out[0] = pick_bytes(ab_front, cd_front, 0x5410),
    out[1] = pick_bytes(ab_front, cd_front, 0x7632);
    out[2] = pick_bytes(ab_back, cd_back, 0x5410), out[3] = pick_bytes(ab_back, cd_back, 0x7632);
}

/* lines[row * channels + channel] gets that channel's four samples along the row. */
FUNCTION void split_rows(const struct patch *patch, u32 channels, u32 *lines) {
    UNROLL for (u32 r = 0; r < 4; r++) {
        const u32 *w = patch->rows[r];
        u32 *out = lines + r * channels;
        if (channels == 1) out[0] = w[0];
        if (channels == 2)
            out[0] = pick_bytes(w[0], w[1], 0x6420), out[1] = pick_bytes(w[0], w[1], 0x7531);
        if (channels == 4) transpose_bytes(w[0], w[1], w[2], w[3], out);
        if (channels == 3) {
            u32 front = pick_bytes(w[0], w[1], 0x5241), back = pick_bytes(w[1], w[2], 0x6352);
            out[0] = pick_bytes(w[0], back, 0x5430);
            out[1] = pick_bytes(front, back, 0x7610);
            out[2] = pick_bytes(front, w[2], 0x7432);
        }
    }
}

/* lines[column * channels + channel] gets that channel's four samples down the column. */
FUNCTION void split_columns(const struct patch *patch, u32 channels, u32 *lines) {
    UNROLL for (u32 i = 0; i < channels; i++) {
        transpose_bytes(patch->rows[0][i], patch->rows[1][i], patch->rows[2][i], patch->rows[3][i],
                        lines + 4 * i);
    }
}

FUNCTION u32 add_quad(u32 sum, u32 samples, struct quad quad) {
    sum += (u32)dot_bytes_signed(samples, quad.high) << 16;
    return dot_bytes_halves(samples, quad.low_front, quad.low_back, sum);
}

FUNCTION u32 pack_sums(u32 a, u32 b, u32 c, u32 d) {
    return pack_clamped((i32)a >> BYTE_WEIGHT_BITS, (i32)b >> BYTE_WEIGHT_BITS,
                        (i32)c >> BYTE_WEIGHT_BITS, (i32)d >> BYTE_WEIGHT_BITS);
}

FUNCTION u32 first_tap(struct quad quad) {
    return quad.place >> QUAD_COUNT_BITS;
}

FUNCTION u32 quad_count(struct quad quad) {
    return quad.place & ((1 << QUAD_COUNT_BITS) - 1);
}

#endif
