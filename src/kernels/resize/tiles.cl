/* Both passes of an 8-bit resize, one tile of the output to a group.
 *
 * In the first pass a thread filters four neighbouring lines of the source at once, and leaves each
 * channel's four results in one word of local memory. Such a word is four taps of the second pass,
 * which therefore needs no shuffling. A "band" is four such lines, starting on a multiple of four.
 */
#include "patch.h"

struct tile {
    struct assignment work;
    LOCAL u32 *words;
    u32 x, y, width, height;
    u32 first_band, bands;
    GLOBAL const struct quad *first_quads, *second_quads; /* of the tile's first outputs */
};

FUNCTION struct tile find_tile(struct assignment work, LOCAL u32 *words) {
    GLOBAL const struct resize_job *job = work.job;
    struct tile tile;
    u32 row = work.group / job->tiles_across;
    tile.work = work, tile.words = words;
    tile.x = (work.group - row * job->tiles_across) * job->tile_width;
    tile.y = row * job->tile_height;
    tile.width = lesser(job->tile_width, job->width - tile.x);
    tile.height = lesser(job->tile_height, job->height - tile.y);
    tile.first_quads =
        AT(const struct quad, work.memory, job->table_at) + (job->vertical ? tile.y : tile.x);
    tile.second_quads = AT(const struct quad, work.memory, job->second_table_at) +
                        (job->vertical ? tile.x : tile.y);
    /* A flip makes the last output the one with the earliest taps. */
    struct quad a = tile.second_quads[0];
    struct quad b = tile.second_quads[(job->vertical ? tile.width : tile.height) - 1];
    tile.first_band = lesser(first_tap(a), first_tap(b)) / 4;
    tile.bands = greater(first_tap(a) / 4 + quad_count(a), first_tap(b) / 4 + quad_count(b)) -
                 tile.first_band;
    return tile;
}

FUNCTION struct byte_source source_of(GLOBAL const struct resize_job *job,
                                      GLOBAL const u8 *source) {
    u32 lead = (u32)job->from.at[0] % 4;
    struct byte_source bytes = {source + (job->from.at[0] - lead),
                                lead,
                                job->from.pitch[0],
                                job->last_row,
                                job->from_end,
                                job->premultiply != 0};
    return bytes;
}

/* One output of the first pass, on the four lines from `line` on. Gives a word for each channel. */
FUNCTION void filter_band(const struct byte_source *source, u32 channels, bool vertical,
                          GLOBAL const struct quad *quads, u32 outputs, struct quad quad, u32 line,
                          u32 *words) {
    u32 sums[16], tap = first_tap(quad);
    UNROLL for (u32 i = 0; i < 4 * channels; i++) sums[i] = HALF_LEVEL;
    NO_UNROLL for (u32 left = quad_count(quad);; tap += 4) {
        u32 lines[16];
        struct patch patch =
            load_patch(source, channels, vertical ? line : tap, vertical ? tap : line);
        if (vertical) split_columns(&patch, channels, lines);
        if (!vertical) split_rows(&patch, channels, lines);
        UNROLL for (u32 i = 0; i < 4 * channels; i++) sums[i] = add_quad(sums[i], lines[i], quad);
        if (--left == 0) break;
        quad = *(quads += outputs);
    }
    UNROLL for (u32 c = 0; c < channels; c++) {
        words[c] =
            pack_sums(sums[c], sums[channels + c], sums[2 * channels + c], sums[3 * channels + c]);
    }
}

FUNCTION bool is_interleaved(GLOBAL const struct surface *surface) {
    return surface->step > surface->sample_bytes;
}

/* Leaves each band's words in the order of the output's samples: by pixel, or by plane. */
FUNCTION void first_pass_across(const struct tile *tile, const struct byte_source *source,
                                u32 channels) {
    GLOBAL const struct resize_job *job = tile->work.job;
    u32 side = job->tile_width, shift = popcount(side - 1), x = thread_index() & (side - 1);
    if (x >= tile->width) return;
    bool interleaved = is_interleaved(&job->to);
    LOCAL u32 *out = tile->words + (interleaved ? x * channels : x);
    u32 channel_step = interleaved ? 1 : side, outputs = job->width;
    struct quad quad = tile->first_quads[x];
    NO_UNROLL for (u32 band = thread_index() >> shift; band < tile->bands;
                   band += RESIZE_THREADS >> shift) {
        u32 words[4];
        filter_band(source, channels, false, tile->first_quads + x, outputs, quad,
                    (tile->first_band + band) * 4, words);
        UNROLL for (u32 c = 0; c < channels; c++) {
            out[band * side * channels + c * channel_step] = words[c];
        }
    }
}

/* Up to four samples that follow each other in the output, made wider on the way. Their channels
 * start with `channel` and rise by `rise` each. */
FUNCTION void put_wide_samples(GLOBAL u8 *out, u32 bytes, GLOBAL const u32 *values, u32 channels,
                               u32 channel, u32 rise, u32 samples, u32 count) {
    u32 wide[4];
    UNROLL for (u32 i = 0; i < 4; i++) {
        wide[i] = values[(channel + i * rise) % channels * 256 + (samples >> 8 * i & 255)];
    }
    if (count < 4 || (u32)(size_t)out & (4 * bytes - 1)) {
        UNROLL for (u32 i = 0; i < 4; i++) {
            if (i < count) store_sample(out + i * bytes, bytes, wide[i]);
        }
    } else if (bytes == 2) {
        *(GLOBAL u64 *)out = (u64)(wide[2] | wide[3] << 16) << 32 | (wide[0] | wide[1] << 16);
    } else {
        uint4 all;
        all.x = wide[0], all.y = wide[1], all.z = wide[2], all.w = wide[3];
        *(GLOBAL uint4 *)out = all;
    }
}

FUNCTION void put_bytes(GLOBAL u8 *out, u32 samples, u32 count) {
    if (count >= 4 && (u32)(size_t)out % 4 == 0) {
        *(GLOBAL u32 *)out = samples;
        return;
    }
    UNROLL for (u32 i = 0; i < 4; i++) {
        if (i < count) out[i] = (u8)(samples >> 8 * i);
    }
}

/* One output row of the second pass, in `channels` runs of four samples, `side` words apart. */
FUNCTION void filter_runs(LOCAL const u32 *words, u32 side, u32 channels,
                          GLOBAL const struct quad *quads, u32 outputs, u32 first_band, u32 *runs) {
    struct quad quad = *quads;
    u32 sums[16];
    UNROLL for (u32 i = 0; i < 4 * channels; i++) sums[i] = HALF_LEVEL;
    words += (first_tap(quad) / 4 - first_band) * side * channels;
    NO_UNROLL for (u32 left = quad_count(quad);; words += side * channels) {
        UNROLL for (u32 c = 0; c < channels; c++) {
            uint4 taps = *(LOCAL const uint4 *)(words + c * side);
            u32 *sum = sums + 4 * c;
            sum[0] = add_quad(sum[0], taps.x, quad), sum[1] = add_quad(sum[1], taps.y, quad);
            sum[2] = add_quad(sum[2], taps.z, quad), sum[3] = add_quad(sum[3], taps.w, quad);
        }
        if (--left == 0) break;
        quad = *(quads += outputs);
    }
    UNROLL for (u32 c = 0; c < channels; c++) {
        runs[c] = pack_sums(sums[4 * c], sums[4 * c + 1], sums[4 * c + 2], sums[4 * c + 3]);
    }
}

/* A thread's runs are a tile's side apart, so that neighbouring threads store neighbouring words,
 * and so that in a planar output each run is of another plane. */
FUNCTION void second_pass_down(const struct tile *tile, GLOBAL u8 *target, u32 channels) {
    GLOBAL const struct resize_job *job = tile->work.job;
    u32 side = job->tile_width, shift = popcount(side - 1) - 2;
    u32 first = thread_index() * 4 & (side - 1), bytes = job->to.sample_bytes;
    bool interleaved = is_interleaved(&job->to), unpremultiply = job->unpremultiply;
    u32 length = interleaved ? tile->width * channels : tile->width, rise = interleaved ? side : 0;
    u32 pitch = job->to.pitch[0], outputs = job->height;
    u64 run_step = interleaved ? side * bytes : job->to.at[1] - job->to.at[0];
    GLOBAL u8 *corner = target + sample_place(&job->to, 0, tile->x, tile->y) + first * bytes;
    bool plain = bytes == 1 && first + (channels - 1) * rise + 4 <= length &&
                 ((u32)(size_t)corner | pitch | (u32)run_step) % 4 == 0;
    if (first >= length) return;
    NO_UNROLL for (u32 y = thread_index() >> shift; y < tile->height;
                   y += RESIZE_THREADS >> shift) {
        u32 runs[4];
        filter_runs(tile->words + first, side, channels, tile->second_quads + y, outputs,
                    tile->first_band, runs);
        GLOBAL u8 *out = corner + (u64)y * pitch;
        UNROLL for (u32 c = 0; c < channels; c++) {
            if (channels == 4 && unpremultiply) runs[c] = unpremultiplied(runs[c]);
        }
        if (plain) {
            UNROLL for (u32 c = 0; c < channels; c++) * AT(u32, out, c * run_step) = runs[c];
            continue;
        }
        UNROLL for (u32 c = 0; c < channels; c++) {
            u32 at = first + c * rise;
            if (at < length && bytes == 1) put_bytes(out + c * run_step, runs[c], length - at);
            if (at < length && bytes > 1) {
                put_wide_samples(out + c * run_step, bytes, tile->work.values, channels,
                                 interleaved ? at : c, interleaved, runs[c], length - at);
            }
        }
    }
}

/* Leaves the words by row, then channel, then band. */
FUNCTION void first_pass_down(const struct tile *tile, const struct byte_source *source,
                              u32 channels) {
    u32 outputs = tile->work.job->height;
    NO_UNROLL for (u32 i = thread_index(); i < tile->height * tile->bands; i += RESIZE_THREADS) {
        u32 y = i / tile->bands, band = i - y * tile->bands, words[4];
        filter_band(source, channels, true, tile->first_quads + y, outputs, tile->first_quads[y],
                    (tile->first_band + band) * 4, words);
        UNROLL for (u32 c = 0; c < channels; c++) {
            tile->words[(y * channels + c) * tile->bands + band] = words[c];
        }
    }
}

FUNCTION void second_pass_across(const struct tile *tile, GLOBAL u8 *target, u32 channels) {
    u32 outputs = tile->work.job->width;
    NO_UNROLL for (u32 i = thread_index(); i < tile->height * tile->width; i += RESIZE_THREADS) {
        u32 y = i / tile->width, x = i - y * tile->width;
        GLOBAL const struct quad *quads = tile->second_quads + x;
        struct quad quad = *quads;
        LOCAL const u32 *words =
            tile->words + y * channels * tile->bands + (first_tap(quad) / 4 - tile->first_band);
        u32 sums[4] = {HALF_LEVEL, HALF_LEVEL, HALF_LEVEL, HALF_LEVEL};
        NO_UNROLL for (u32 left = quad_count(quad);; words++) {
            UNROLL for (u32 c = 0; c < channels; c++) {
                sums[c] = add_quad(sums[c], words[c * tile->bands], quad);
            }
            if (--left == 0) break;
            quad = *(quads += outputs);
        }
        put_pixel(&tile->work, target, channels, tile->x + x, tile->y + y,
                  pack_sums(sums[0], sums[1], sums[2], sums[3]));
    }
}

FUNCTION void resize_tile(struct assignment work, GLOBAL const u8 *source, GLOBAL u8 *target,
                          LOCAL u32 *words, u32 channels) {
    struct tile tile = find_tile(work, words);
    struct byte_source bytes = source_of(tile.work.job, source);
    bool vertical = tile.work.job->vertical;
    if (vertical) first_pass_down(&tile, &bytes, channels);
    if (!vertical) first_pass_across(&tile, &bytes, channels);
    group_barrier();
    if (vertical) second_pass_across(&tile, target, channels);
    if (!vertical) second_pass_down(&tile, target, channels);
}

#define TILE_KERNEL(name, channels, resident)                                                      \
    JOB_KERNEL(name, RESIZE_THREADS, resident, struct resize_job) {                                \
        SHARED u32 words[TILE_WORDS] ALIGNED(16);                                                  \
        resize_tile(find_assignment(table, parameters.list), source, target, words, channels);     \
    }

TILE_KERNEL(resize_gray_tiles, 1, 4)
TILE_KERNEL(resize_color_tiles, 3, 2)
TILE_KERNEL(resize_alpha_tiles, 4, 2)
