/* Warps and remaps. A thread gathers its pixels' taps straight from the source. 8-bit pixels are
 * collected in local memory, since stores of single bytes would take longer than all the rest.
 *
 * Such a tile is filled in three steps, so that the usual pixel pays nothing for borders: the inner
 * pixels, whose taps all lie within the source, from loads of whole words; those that are off the
 * source; and the leftovers along its edges, a tap at a time. */
#include "job_list.h"
#include "store_rows.h"
#include "warp/sample.h"

/* 32 neighbouring threads take a patch of this width. The squarer it is, the fewer rows of a turned
 * source one load touches; on an H100, 16 rotated faster than 8 or 32. */
enum {
    PATCH_WIDTH = 16,
    ROWS_A_PASS = WARP_THREADS / WARP_TILE_WIDTH,
    TILE_PITCH = WARP_TILE_WIDTH + 1
};

struct place {
    u32 left, top;   /* of the tile */
    u32 column, row; /* of the thread's first pixel in it */
};

FUNCTION struct place find_place(SHARED_JOB struct warp_job *job, u32 group) {
    u32 patch = thread_index() / 32, lane = thread_index() % 32;
    u32 patches_across = WARP_TILE_WIDTH / PATCH_WIDTH;
    struct place place = {group % job->tiles_across * WARP_TILE_WIDTH,
                          group / job->tiles_across * job->tile_height,
                          patch % patches_across * PATCH_WIDTH + lane % PATCH_WIDTH,
                          patch / patches_across * (32 / PATCH_WIDTH) + lane / PATCH_WIDTH};
    return place;
}

/* The aligned words that hold a row of taps at any address. */
FUNCTION u32 words_of_taps(u32 taps, u32 channels) {
    return (taps * channels + 6) / 4;
}

/* Adds taps 2 * pair and the next to each channel's sum. `words` starts with the first tap. */
FUNCTION void weigh_tap_pair(const u32 *words, u32 pair, u32 channels, u32 weights, i32 *sums) {
    u32 first = 2 * pair * channels, low = words[first / 4], high = words[first / 4 + 1];
    if (channels == 1) {
        sums[0] = weigh_byte_pair(weights, low, first % 4, sums[0]);
        return;
    }
    UNROLL for (u32 c = 0; c < channels; c += 2) {
        u32 selector = (first % 4 + c) * 0x1111 + channels * 0x1010 + 0x1100;
        u32 bytes = pick_bytes(low, high, selector & 0x7777);
        sums[c] = weigh_byte_pair(weights, bytes, false, sums[c]);
        if (c + 1 < channels) sums[c + 1] = weigh_byte_pair(weights, bytes, true, sums[c + 1]);
    }
}

/* What sum_within gives, from loads of whole words. */
FUNCTION void sum_words(SHARED_JOB struct warp_job *job, GLOBAL const u8 *source, u32 taps,
                        u32 channels, struct window *window) {
    u32 lead = (u32)job->from % 4;
    GLOBAL const u32 *all_words = AT(const u32, source, job->from - lead);
    u32 at = lead + (u32)window->top * job->from_pitch + (u32)window->left * channels;
    UNROLL for (u32 j = 0; j < taps; j++, at += job->from_pitch) {
        GLOBAL const u32 *aligned = all_words + at / 4;
        u32 words[MAX_TAPS + 2], count = words_of_taps(taps, channels);
        UNROLL for (u32 i = 0; i < MAX_TAPS + 2; i++) words[i] = i < count ? aligned[i] : 0;
        UNROLL for (u32 i = 0; i <= MAX_TAPS; i++) {
            if (i < count) words[i] = funnel_right(words[i + 1], words[i], at * 8);
        }
        i32 sums[4];
        UNROLL for (u32 c = 0; c < 4; c++) sums[c] = 1 << (ROW_SHIFT - 1);
        UNROLL for (u32 pair = 0; pair < taps / 2; pair++) {
            u32 weights = pick_bytes((u32)window->across[2 * pair],
                                     (u32)window->across[2 * pair + 1], 0x5410);
            weigh_tap_pair(words, pair, channels, weights, sums);
        }
        UNROLL for (u32 c = 0; c < channels; c++) {
            if (taps == 1) window->totals[c] = (i32)(words[0] >> 8 * c & 255) << TOTAL_SHIFT;
            if (taps > 1) window->totals[c] += window->down[j] * (sums[c] >> ROW_SHIFT);
        }
    }
}

struct buffers {
    GLOBAL const u8 *source, *x_map, *y_map;
    GLOBAL u8 *target;
};

FUNCTION struct map_entry map_entry_at(SHARED_JOB struct warp_job *job, struct buffers in, u32 x,
                                       u32 y) {
    return read_maps(job, in.x_map + job->x_map, in.y_map + job->y_map, x, y);
}

FUNCTION struct position position_at(SHARED_JOB struct warp_job *job, struct buffers in, u32 x,
                                     u32 y) {
    return pixel_position(job, in.x_map + job->x_map, in.y_map + job->y_map, x, y);
}

FUNCTION LOCAL u8 *tile_pixel(LOCAL u32 *tile, u32 column, u32 row, u32 channels) {
    return (LOCAL u8 *)(tile + row * TILE_PITCH) + column * channels;
}

/* How many pixels a thread has under way at once, to cover the wait for memory. Measured on an
 * H100; elsewhere a short kernel compiles sooner, and Mesa 25 gets more than one wrong. */
enum { MOST_AT_ONCE = 4 };

FUNCTION u32 pixels_at_once(u32 taps) {
#ifdef USE_PTX
    return taps <= 2 ? 4 : taps == 4 ? 2 : 1;
#else
    return 1;
#endif
}

/* Of `count` passes from row `y` on. Beyond the destination, its last row repeats. */
FUNCTION void find_positions(SHARED_JOB struct warp_job *job, struct buffers in, u32 x, u32 y,
                             u32 count, struct position *at) {
    u32 rows[MOST_AT_ONCE];
    UNROLL for (u32 i = 0; i < count; i++) rows[i] = lesser(y + i * ROWS_A_PASS, job->height - 1);
    if (job->mapping == MAPPING_MAPS) {
        UNROLL for (u32 i = 0; i < count; i++) at[i] =
            mapped_position(job, map_entry_at(job, in, x, rows[i]));
    } else if (job->mapping == MAPPING_AFFINE) {
        UNROLL for (u32 i = 0; i < count; i++) at[i] = affine_position(job, x, rows[i]);
    } else {
        UNROLL for (u32 i = 0; i < count; i++) at[i] = usual_perspective_position(job, x, rows[i]);
    }
    if (!job->windowed) return;
    UNROLL for (u32 i = 0; i < count; i++) at[i] = through_window(job, at[i]);
}

/* What has become of a thread's pixels, with a bit for each pass. */
struct progress {
    u32 made, off_source;
};

/* Near a perspective's horizon, only the exact position can tell. */
FUNCTION bool is_surely_off_source(SHARED_JOB struct warp_job *job, struct position at) {
    return is_off_source(job, at) && (job->mapping != MAPPING_PERSPECTIVE || at.x != nowhere().x);
}

/* Makes those pixels whose windows, with the spare bytes of their words, lie within the source. The
 * others read the source's corner, so that no branch parts the loads. */
FUNCTION struct progress warp_inner_pixels(SHARED_JOB struct warp_job *job, GLOBAL const u8 *source,
                                           const struct position *at, u32 taps, u32 channels,
                                           LOCAL u8 *pixel) {
    u32 spare = divide_up(4 * words_of_taps(taps, channels), channels) - taps;
    struct progress done = {0, 0};
    struct window windows[MOST_AT_ONCE];
    UNROLL for (u32 i = 0; i < pixels_at_once(taps); i++) {
        open_window(job, at[i], taps, &windows[i]);
        bool within = is_inner(job, windows[i].left, windows[i].top, taps, spare);
        if (within) done.made |= 1 << i;
        if (!within) windows[i].left = windows[i].top = 0;
    }
    if (done.made != low_bits((i32)pixels_at_once(taps))) {
        UNROLL for (u32 i = 0; i < pixels_at_once(taps); i++) done.off_source |=
            (u32)is_surely_off_source(job, at[i]) << i;
        if (!done.made) return done;
    }
    UNROLL for (u32 i = 0; i < pixels_at_once(taps); i++)
        sum_words(job, source, taps, channels, &windows[i]);
    UNROLL for (u32 i = 0; i < pixels_at_once(taps); i++, pixel += ROWS_A_PASS * TILE_PITCH * 4) {
        UNROLL for (u32 c = 0; c < channels; c++) pixel[c] =
            (u8)window_level(job, &windows[i], taps, c);
    }
    return done;
}

FUNCTION struct progress warp_inner_passes(SHARED_JOB struct warp_job *job, struct buffers in,
                                           struct place place, u32 passes, u32 taps,
                                           LOCAL u32 *tile) {
    u32 x = place.left + place.column;
    struct progress all = {0, 0};
    NO_UNROLL for (u32 pass = 0; pass < passes; pass += pixels_at_once(taps)) {
        read_again();
        u32 y = place.top + place.row + pass * ROWS_A_PASS;
        struct position at[MOST_AT_ONCE];
        find_positions(job, in, x, y, pixels_at_once(taps), at);
        LOCAL u8 *pixel = tile_pixel(tile, place.column, y - place.top, job->channels);
        struct progress done =
            job->channels == 3   ? warp_inner_pixels(job, in.source, at, taps, 3, pixel)
            : job->channels == 1 ? warp_inner_pixels(job, in.source, at, taps, 1, pixel)
                                 : warp_inner_pixels(job, in.source, at, taps, 4, pixel);
        all.made |= done.made << pass, all.off_source |= done.off_source << pass;
    }
    return all;
}

FUNCTION u32 level_off_source(SHARED_JOB struct warp_job *job, struct buffers in, u32 x, u32 y,
                              u32 channel) {
    GLOBAL const u8 *old = in.target + job->to + (u64)y * job->to_pitch + x * job->channels;
    return job->border == BORDER_UNTOUCHED && channel < job->channels ? old[channel]
                                                                      : job->border_value[channel];
}

/* `passes` has a bit for each. All the loads of a channel come before its first store. */
FUNCTION void fill_off_source(SHARED_JOB struct warp_job *job, struct buffers in,
                              struct place place, u32 passes, LOCAL u32 *tile) {
    enum { PASSES = WARP_TILE_HEIGHT / ROWS_A_PASS };
    NO_UNROLL for (u32 c = 0; passes && c < job->channels; c++) {
        u32 levels[PASSES];
        UNROLL for (u32 i = 0; i < PASSES; i++) {
            u32 y = lesser(place.top + place.row + i * ROWS_A_PASS, job->height - 1);
            levels[i] =
                passes >> i & 1 ? level_off_source(job, in, place.left + place.column, y, c) : 0;
        }
        UNROLL for (u32 i = 0; i < PASSES; i++) {
            if (passes >> i & 1)
                tile_pixel(tile, place.column, place.row + i * ROWS_A_PASS, job->channels)[c] =
                    (u8)levels[i];
        }
    }
}

FUNCTION void warp_outer_pixel(SHARED_JOB struct warp_job *job, struct buffers in, u32 x, u32 y,
                               u32 taps, u32 *levels) {
    struct position at = position_at(job, in, x, y);
    if (is_off_source(job, at)) {
        UNROLL for (u32 c = 0; c < 4; c++) levels[c] = level_off_source(job, in, x, y, c);
        return;
    }
    struct window window;
    open_window(job, at, taps, &window);
    sum_at_border(job, in.source + job->from, taps, &window);
    UNROLL for (u32 c = 0; c < 4; c++) levels[c] = window_level(job, &window, taps, c);
}

/* The pixels that the inner passes have left. They lie along the source's edges, where a few
 * threads would each have a whole column of them, so they are listed and dealt out anew. */
struct leftovers {
    u32 count;
    u16 pixels[WARP_TILE_WIDTH * WARP_TILE_HEIGHT]; /* numbered by rows */
};

FUNCTION void list_leftovers(LOCAL struct leftovers *list, struct place place, u32 left_over) {
    u32 next = left_over ? atomic_add(&list->count, popcount(left_over)) : 0;
    NO_UNROLL for (; left_over; left_over &= left_over - 1) {
        u32 row = place.row + lowest_bit_index(left_over) * ROWS_A_PASS;
        list->pixels[next++] = (u16)(row * WARP_TILE_WIDTH + place.column);
    }
}

FUNCTION void warp_leftovers(SHARED_JOB struct warp_job *job, struct buffers in, struct place place,
                             LOCAL const struct leftovers *list, u32 taps, LOCAL u32 *tile) {
    NO_UNROLL for (u32 i = thread_index(); i < list->count; i += WARP_THREADS) {
        read_again();
        u32 x = place.left + list->pixels[i] % WARP_TILE_WIDTH, levels[4];
        u32 y = place.top + list->pixels[i] / WARP_TILE_WIDTH;
        warp_outer_pixel(job, in, x, y, taps, levels);
        LOCAL u8 *pixel = tile_pixel(tile, x - place.left, y - place.top, job->channels);
        UNROLL for (u32 c = 0; c < 4; c++) {
            if (c < job->channels) pixel[c] = (u8)levels[c];
        }
    }
}

FUNCTION bool misses(i64 centre, u32 spread, u32 size) {
    i32 index = (i32)(centre >> POSITION_BITS);
    return index < -(i32)spread || index > (i32)(size + spread);
}

/* True only if the whole tile is left alone. */
FUNCTION bool is_untouched(SHARED_JOB struct warp_job *job, struct place place) {
    if (job->border != BORDER_UNTOUCHED || job->mapping != MAPPING_AFFINE) return false;
    struct position centre =
        affine_position(job, lesser(place.left + WARP_TILE_WIDTH / 2, job->width),
                        lesser(place.top + job->tile_height / 2, job->height));
    return misses(centre.x, job->spread_x, job->from_width) ||
           misses(centre.y, job->spread_y, job->from_height);
}

FUNCTION void warp_tile(SHARED_JOB struct warp_job *job, struct buffers in, u32 group, u32 taps,
                        LOCAL u32 *tile, LOCAL struct leftovers *leftovers) {
    struct place place = find_place(job, group);
    u32 rows = is_untouched(job, place) ? 0 : lesser(job->tile_height, job->height - place.top);
    u32 passes =
        place.left + place.column < job->width ? divide_up(rows - place.row, ROWS_A_PASS) : 0;
    struct progress done = warp_inner_passes(job, in, place, passes, taps, tile);
    u32 wanted = low_bits((i32)passes);
    fill_off_source(job, in, place, wanted & done.off_source, tile);
    list_leftovers(leftovers, place, wanted & ~done.made & ~done.off_source);
    group_barrier();
    warp_leftovers(job, in, place, leftovers, taps, tile);
    group_barrier();
    u32 size = lesser(WARP_TILE_WIDTH, job->width - place.left) * job->channels;
    NO_UNROLL for (u32 row = thread_index() / ROW_THREADS; row < rows;
                   row += WARP_THREADS / ROW_THREADS) {
        u64 to = job->to + (u64)(place.top + row) * job->to_pitch + place.left * job->channels;
        store_row(in.target, to, tile, row * TILE_PITCH * 4, size);
    }
}

#define WARP_KERNEL(name, resident, taps)                                                          \
    JOB_KERNEL(name, WARP_THREADS, resident, struct warp_job) {                                    \
        SHARED struct warp_job job ALIGNED(16);                                                    \
        SHARED u32 tile[WARP_TILE_HEIGHT * TILE_PITCH];                                            \
        SHARED struct leftovers leftovers;                                                         \
        if (thread_index() == 0) leftovers.count = 0;                                              \
        u32 group;                                                                                 \
        SHARE_THIS_JOB(job, &group);                                                               \
        struct buffers in = {source, other, another, target};                                      \
        warp_tile(&job, in, group, taps, tile, &leftovers);                                        \
    }

WARP_KERNEL(warp_nearest, 4, 1)
WARP_KERNEL(warp_linear, 4, 2)
WARP_KERNEL(warp_cubic, 4, 4)
WARP_KERNEL(warp_lanczos, 3, 6)

/* Subsampled planes, which have too few samples to repay a tile in local memory. */
JOB_KERNEL(warp_chroma, WARP_THREADS, 2, struct warp_job) {
    SHARED struct warp_job job ALIGNED(16);
    u32 group;
    SHARE_THIS_JOB(job, &group);
    struct place place = find_place(&job, group);
    u32 x = place.left + place.column;
    u32 end = x < job.width ? lesser(place.top + job.tile_height, job.height) : 0;
    NO_UNROLL for (u32 y = place.top + place.row; y < end; y += ROWS_A_PASS) {
        struct position at = chroma_position(&job, other + job.x_map, another + job.y_map, x, y);
        GLOBAL u8 *pixel = target + job.to + (u64)y * job.to_pitch + x * job.channels;
        if (job.taps == 1) warp_any_pixel(&job, source + job.from, at, 1, pixel);
        if (job.taps == 2) warp_any_pixel(&job, source + job.from, at, 2, pixel);
        if (job.taps == 4) warp_any_pixel(&job, source + job.from, at, 4, pixel);
        if (job.taps == 6) warp_any_pixel(&job, source + job.from, at, 6, pixel);
    }
}

JOB_KERNEL(warp_deep, WARP_THREADS, 2, struct warp_job) {
    SHARED struct warp_job job ALIGNED(16);
    u32 group;
    SHARE_THIS_JOB(job, &group);
    struct place place = find_place(&job, group);
    struct buffers in = {source, other, another, target};
    u32 x = place.left + place.column;
    u32 end = x < job.width ? lesser(place.top + WARP_TILE_HEIGHT, job.height) : 0;
    NO_UNROLL for (u32 y = place.top + place.row; y < end; y += ROWS_A_PASS) {
        struct position at = position_at(&job, in, x, y);
        warp_deep_pixel(&job, source + job.from, at,
                        target + job.to + (u64)y * job.to_pitch +
                            x * job.channels * job.sample_bytes);
    }
}
