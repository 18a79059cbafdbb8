/* Both passes of an 8-bit resize, one tile of the output to a group.
 *
 * In the first pass a thread filters four neighbouring lines of the source at once, and leaves each
 * channel's four results in one word of local memory. Such a word is four taps of the second pass,
 * which therefore needs no shuffling. A "quartet" is four such lines, starting on a multiple of
 * four.
 */
#include "quartet.h"

/* It holds little, since all of it takes registers throughout the first pass. */
struct tile {
    struct assignment work;
    LOCAL u32 *words;
    u32 x, y;
    u32 first_quartet, quartets;
};

FUNCTION u32 width_of(const struct tile *tile) {
    return lesser(tile->work.job->tile_width, tile->work.job->width - tile->x);
}

FUNCTION u32 height_of(const struct tile *tile) {
    return lesser(tile->work.job->tile_height, tile->work.job->height - tile->y);
}

/* The quads of the tile's first column, or of its first row. */
FUNCTION GLOBAL const struct quad *quads_across(const struct tile *tile) {
    return AT(const struct quad, tile->work.memory, tile->work.job->x_table_at) + tile->x;
}

FUNCTION GLOBAL const struct quad *quads_down(const struct tile *tile) {
    return AT(const struct quad, tile->work.memory, tile->work.job->y_table_at) + tile->y;
}

FUNCTION struct tile find_tile(struct assignment work, LOCAL u32 *words) {
    GLOBAL const struct resize_job *job = work.job;
    struct tile tile;
    u32 row = work.group / job->tiles_across;
    tile.work = work, tile.words = words;
    tile.x = (work.group - row * job->tiles_across) * job->tile_width;
    tile.y = row * job->tile_height;
    GLOBAL const struct quad *second = job->vertical ? quads_across(&tile) : quads_down(&tile);
    /* A flip makes the last output the one with the earliest taps. */
    struct quad a = second[0], b = second[(job->vertical ? width_of(&tile) : height_of(&tile)) - 1];
    tile.first_quartet = lesser(first_tap(a), first_tap(b)) / 4;
    tile.quartets = greater(first_tap(a) / 4 + quad_count(a), first_tap(b) / 4 + quad_count(b)) -
                    tile.first_quartet;
    return tile;
}

FUNCTION struct byte_source source_of(GLOBAL const struct resize_job *job,
                                      GLOBAL const u8 *source) {
    u32 lead = (u32)job->from.at[0] % 4;
    struct byte_source bytes = {source + (job->from.at[0] - lead), lead, job->from.pitch[0],

                                job->from_end, job->premultiply != 0};
    return bytes;
}

/* Leaves each quartet's words in the order of the output's samples: by pixel, or by plane. */
FUNCTION void first_pass_across(const struct tile *tile, const struct byte_source *source,
                                u32 channels) {
    GLOBAL const struct resize_job *job = tile->work.job;
    u32 side = job->tile_width, shift = popcount(side - 1), x = thread_index() & (side - 1);
    if (x >= width_of(tile)) return;
    bool interleaved = is_interleaved(&job->to, channels);
    LOCAL u32 *out = tile->words + (interleaved ? x * channels : x);
    u32 channel_step = interleaved ? 1 : side;
    struct taps taps = {quads_across(tile)[x], quads_across(tile) + x, job->width};
    NO_UNROLL for (u32 quartet = thread_index() >> shift; quartet < tile->quartets;
                   quartet += RESIZE_THREADS >> shift) {
        u32 words[4];
        filter_quartet(source, channels, false, taps, (tile->first_quartet + quartet) * 4, words);
        UNROLL for (u32 c = 0; c < channels; c++) {
            out[quartet * side * channels + c * channel_step] = words[c];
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

/* One output row of the second pass, in `count` runs of four samples, `side` words apart. */
FUNCTION void filter_runs(const struct tile *tile, LOCAL const u32 *words, u32 side, u32 channels,
                          struct taps taps, u32 count, u32 *runs) {
    u32 sums[16];
    UNROLL for (u32 i = 0; i < 4 * count; i++) sums[i] = HALF_LEVEL;
    words += (first_tap(taps.quad) / 4 - tile->first_quartet) * side * channels;
    NO_UNROLL for (u32 left = quad_count(taps.quad);; words += side * channels) {
        UNROLL for (u32 c = 0; c < count; c++) {
            uint4 four = *(LOCAL const uint4 *)(words + c * side);
            u32 *sum = sums + 4 * c;
            sum[0] = add_quad(sum[0], four.x, taps.quad),
            sum[1] = add_quad(sum[1], four.y, taps.quad);
            sum[2] = add_quad(sum[2], four.z, taps.quad),
            sum[3] = add_quad(sum[3], four.w, taps.quad);
        }
        if (--left == 0) break;
        taps.quad = *(taps.quads += taps.stride);
    }
    UNROLL for (u32 c = 0; c < count; c++) {
        runs[c] = pack_sums(sums[4 * c], sums[4 * c + 1], sums[4 * c + 2], sums[4 * c + 3]);
        if (channels == 4 && tile->work.job->unpremultiply) runs[c] = unpremultiplied(runs[c]);
    }
}

/* A thread's share of the second pass: a run of four samples for each channel, in every `y_step`th
 * row. Its runs are a tile's side apart, so that neighbouring threads store neighbouring words, and
 * so that in a planar output each run is of another plane. */
struct share {
    u32 side, first, length; /* in samples */
    u32 y, y_step, height;
    bool interleaved;
};

/* The usual case: interleaved bytes, in whole and aligned words. */
FUNCTION void put_words_down(const struct tile *tile, struct share share, GLOBAL u8 *corner,
                             u32 channels) {
    u32 pitch = tile->work.job->to.pitch[0], outputs = tile->work.job->height;
    GLOBAL const struct quad *quads = quads_down(tile);
    NO_UNROLL for (u32 y = share.y; y < share.height; y += share.y_step) {
        u32 runs[4];
        struct taps taps = {quads[y], quads + y, outputs};
        filter_runs(tile, tile->words + share.first, share.side, channels, taps, channels, runs);
        UNROLL for (u32 c = 0; c < channels; c++) {
            if (share.first + c * share.side < share.length)
                *AT(u32, corner, (u64)y * pitch + c * share.side) = runs[c];
        }
    }
}

FUNCTION void put_run_down(const struct tile *tile, struct share share, GLOBAL u8 *target,
                           u32 channels, u32 run) {
    GLOBAL const struct resize_job *job = tile->work.job;
    u32 at = share.first + (share.interleaved ? run * share.side : 0), bytes = job->to.sample_bytes;
    u32 plane = share.interleaved ? 0 : run, pitch = job->to.pitch[plane], outputs = job->height;
    GLOBAL u8 *corner = target + sample_place(&job->to, plane, tile->x, tile->y) + at * bytes;
    GLOBAL const struct quad *quads = quads_down(tile);
    GLOBAL const u32 *values = values_of(&tile->work);
    NO_UNROLL for (u32 y = share.y; y < share.height && at < share.length; y += share.y_step) {
        u32 samples;
        struct taps taps = {quads[y], quads + y, outputs};
        filter_runs(tile, tile->words + share.first + run * share.side, share.side, channels, taps,
                    1, &samples);
        GLOBAL u8 *out = corner + (u64)y * pitch;
        if (bytes == 1) put_bytes(out, samples, share.length - at);
        if (bytes > 1 && channels < 4) {
            put_wide_samples(out, bytes, values, channels, share.interleaved ? at : run,
                             share.interleaved, samples, share.length - at);
        }
    }
}

FUNCTION void second_pass_down(const struct tile *tile, GLOBAL u8 *target, u32 channels) {
    GLOBAL const struct resize_job *job = tile->work.job;
    struct share share;
    u32 shift = popcount(job->tile_width - 1) - 2;
    share.interleaved = is_interleaved(&job->to, channels);
    share.side = job->tile_width, share.first = thread_index() * 4 & (share.side - 1);
    share.length = width_of(tile) * (share.interleaved ? channels : 1);
    share.y = thread_index() >> shift, share.y_step = RESIZE_THREADS >> shift;
    share.height = height_of(tile);
    u64 corner = sample_place(&job->to, 0, tile->x, tile->y) + share.first;
    if (job->to.sample_bytes == 1 && share.interleaved &&
        ((u32)corner | job->to.pitch[0] | share.length) % 4 == 0) {
        put_words_down(tile, share, target + corner, channels);
        return;
    }
    NO_UNROLL for (u32 run = 0; run < channels; run++)
        put_run_down(tile, share, target, channels, run);
}

/* Leaves the words by row, then channel, then quartet. */
FUNCTION void first_pass_down(const struct tile *tile, const struct byte_source *source,
                              u32 channels) {
    u32 outputs = tile->work.job->height, height = height_of(tile);
    GLOBAL const struct quad *quads = quads_down(tile);
    NO_UNROLL for (u32 i = thread_index(); i < height * tile->quartets; i += RESIZE_THREADS) {
        u32 y = i / tile->quartets, quartet = i - y * tile->quartets, words[4];
        struct taps taps = {quads[y], quads + y, outputs};
        filter_quartet(source, channels, true, taps, (tile->first_quartet + quartet) * 4, words);
        UNROLL for (u32 c = 0; c < channels; c++) {
            tile->words[(y * channels + c) * tile->quartets + quartet] = words[c];
        }
    }
}

FUNCTION void second_pass_across(const struct tile *tile, GLOBAL u8 *target, u32 channels) {
    u32 outputs = tile->work.job->width, width = width_of(tile), height = height_of(tile);
    NO_UNROLL for (u32 i = thread_index(); i < height * width; i += RESIZE_THREADS) {
        u32 y = i / width, x = i - y * width;
        GLOBAL const struct quad *quads = quads_across(tile) + x;
        struct quad quad = *quads;
        LOCAL const u32 *words = tile->words + y * channels * tile->quartets +
                                 (first_tap(quad) / 4 - tile->first_quartet);
        u32 sums[4] = {HALF_LEVEL, HALF_LEVEL, HALF_LEVEL, HALF_LEVEL};
        NO_UNROLL for (u32 left = quad_count(quad);; words++) {
            UNROLL for (u32 c = 0; c < channels; c++) {
                sums[c] = add_quad(sums[c], words[c * tile->quartets], quad);
            }
            if (--left == 0) break;
            quad = *(quads += outputs);
        }
        put_pixel(&tile->work, target, channels, tile->x + x, tile->y + y,
                  pack_sums(sums[0], sums[1], sums[2], sums[3]));
    }
}

/* Asks for the tile's whole source at once, two threads to a row. The first pass alone has too few
 * loads under way to keep memory busy. */
FUNCTION void prefetch_rows(const struct tile *tile, const struct byte_source *source,
                            u32 channels) {
    enum { SECTOR = 64 };
    u32 a = first_tap(quads_across(tile)[0]), b = first_tap(quads_across(tile)[width_of(tile) - 1]);
    u32 size = (greater(a, b) - lesser(a, b) + 4) * channels;
    for (u32 row = thread_index() / 2; row < 4 * tile->quartets; row += RESIZE_THREADS / 2) {
        u32 at = pixel_place(source, channels, lesser(a, b), 4 * tile->first_quartet + row);
        u32 end = lesser(at + size, source->end);
        NO_UNROLL for (at += thread_index() % 2 * SECTOR; at < end; at += 2 * SECTOR) {
            prefetch_to_cache(source->bytes + at);
        }
    }
}

FUNCTION void resize_tile(struct assignment work, GLOBAL const u8 *source, GLOBAL u8 *target,
                          LOCAL u32 *words, u32 channels) {
    struct tile tile = find_tile(work, words);
    struct byte_source bytes = source_of(tile.work.job, source);
    bool vertical = tile.work.job->vertical;
    if (!vertical) prefetch_rows(&tile, &bytes, channels);
    await_earlier_kernel(); /* only now, since no kernel writes jobs or weights */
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

TILE_KERNEL(resize_gray_tiles, 1, 5)
TILE_KERNEL(resize_pair_tiles, 2, 4)
TILE_KERNEL(resize_color_tiles, 3, 4)
TILE_KERNEL(resize_alpha_tiles, 4, 3)
