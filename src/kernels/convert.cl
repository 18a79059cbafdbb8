/* Converts between formats. A tile's 8-bit pixels are first gathered into words in local memory.
 * Then neighbouring threads make neighbouring samples of the target, whatever its layout. */
#include "convert/job.h"
#include "job_list.h"

enum {
    ROWS_A_PASS = CONVERT_THREADS / CONVERT_TILE_WIDTH,
    PASSES = CONVERT_TILE_HEIGHT / ROWS_A_PASS
};

struct place {
    u32 left, top;   /* of the tile, in pixels */
    u32 column, row; /* of the thread in it */
};

/* For a divisor of 1 to 4, without the cost of a division. */
FUNCTION u32 divide_small(u32 value, u32 divisor) {
    return divisor == 3 ? value / 3 : value >> divisor / 2;
}

/* Beyond the image, its last column and row repeat. */
FUNCTION void gather_pixels(SHARED_JOB struct convert_job *job, GLOBAL const u8 *source,
                            struct place place, LOCAL u32 *tile) {
    u32 pixels[PASSES], x = lesser(place.left + place.column, job->width - 1);
    UNROLL for (u32 i = 0; i < PASSES; i++) pixels[i] = 0;
    NO_UNROLL for (u32 c = job->input_count; c-- > 0;) {
        struct input_channel in = job->inputs[c];
        GLOBAL const u8 *column = source + in.first +
                                  (u64)divide_small(place.top, in.subsample_y) * in.pitch +
                                  divide_small(x, in.subsample_x) * in.step;
        if (place.top + CONVERT_TILE_HEIGHT <= job->height && in.subsample_y <= ROWS_A_PASS) {
            u32 step = in.subsample_y == 1 ? in.pitch * ROWS_A_PASS : in.pitch;
            if (in.subsample_y == 1) column += place.row * in.pitch;
            UNROLL for (u32 i = 0; i < PASSES; i++) pixels[i] =
                pixels[i] << 8 | column[(u64)step * i];
            continue;
        }
        u32 reciprocal = divide_small(1 << 16, in.subsample_y) + 1;
        UNROLL for (u32 i = 0; i < PASSES; i++) {
            u32 row = lesser(place.row + i * ROWS_A_PASS, job->height - 1 - place.top);
            pixels[i] = pixels[i] << 8 | column[(u64)(row * reciprocal >> 16) * in.pitch];
        }
    }
    UNROLL for (u32 i = 0; i < PASSES; i++) tile[i * CONVERT_THREADS + thread_index()] = pixels[i];
}

/* Every ROWS_A_PASS-th sample of one column of a plane, within the tile. */
struct column {
    GLOBAL u8 *to;
    u32 to_step, count;
    u32 x, y, y_step; /* pixels from the tile's corner */
};

FUNCTION u32 level_at(struct output_channel output, LOCAL const u32 *pixels, bool single) {
    if (single) return clamp_byte(mix_pixel(output, *pixels) >> MIX_BITS);
    i32 sum = 0;
    NO_UNROLL for (u32 j = 0; j < output.block_y; j++) {
        NO_UNROLL for (u32 i = 0; i < output.block_x; i++) sum +=
            mix_pixel(output, pixels[j * CONVERT_TILE_WIDTH + i]);
    }
    return mean_level(output, sum);
}

/* Straight-line loops for the usual cases. `bytes` is a constant. */
FUNCTION void write_column(struct output_channel output, struct column column,
                           LOCAL const u32 *tile, GLOBAL const u32 *levels, u32 bytes) {
    LOCAL const u32 *pixels = tile + column.y * CONVERT_TILE_WIDTH + column.x;
    bool single = output.block_x * output.block_y == 1;
    if (single && column.count == PASSES && column.y_step == ROWS_A_PASS) {
        u32 made[PASSES];
        if (output.input < MIXED) {
            UNROLL for (u32 i = 0; i < PASSES; i++) made[i] =
                ((LOCAL const u8 *)(pixels + i * CONVERT_THREADS))[output.input];
        } else {
            UNROLL for (u32 i = 0; i < PASSES; i++) made[i] =
                level_at(output, pixels + i * CONVERT_THREADS, true);
        }
        UNROLL for (u32 i = 0; i < PASSES && bytes > 1; i++) made[i] = levels[made[i]];
        UNROLL for (u32 i = 0; i < PASSES; i++)
            store_sample(column.to + (u64)column.to_step * i, bytes, made[i]);
        return;
    }
    NO_UNROLL for (u32 i = 0; i < column.count; i++, column.to += column.to_step) {
        u32 level = single && output.input < MIXED ? *pixels >> 8 * output.input & 255
                                                   : level_at(output, pixels, false);
        store_sample(column.to, bytes, bytes > 1 ? levels[level] : level);
        pixels += column.y_step * CONVERT_TILE_WIDTH;
    }
}

FUNCTION void write_deep_column(SHARED_JOB struct convert_job *job, GLOBAL const u8 *source,
                                struct output_channel output, struct place place,
                                struct column column) {
    NO_UNROLL for (u32 i = 0; i < column.count; i++, column.to += column.to_step) {
        store_sample(column.to, job->to_bytes,
                     deep_sample(job, source, output, place.left + column.x,
                                 place.top + column.y + i * column.y_step));
    }
}

/* Whether the tile is of whole and aligned words of three interleaved channels. */
FUNCTION bool suits_quads(SHARED_JOB struct convert_job *job, struct place place) {
    SHARED_JOB struct output_plane *plane = &job->planes[0];
    return job->from_bytes * job->to_bytes == 1 && plane->channels == 3 &&
           ((u32)plane->first | plane->pitch) % 4 == 0 &&
           place.left + CONVERT_TILE_WIDTH <= job->width;
}

/* A thread makes four pixels at a time, and stores three words. */
FUNCTION void write_quads(SHARED_JOB struct convert_job *job, GLOBAL u8 *target, struct place place,
                          LOCAL const u32 *tile) {
    enum { QUADS_ACROSS = CONVERT_TILE_WIDTH / 4 };
    u32 x = thread_index() % QUADS_ACROSS * 4,
        rows = lesser(CONVERT_TILE_HEIGHT, job->height - place.top);
    NO_UNROLL for (u32 y = thread_index() / QUADS_ACROSS; y < rows;
                   y += CONVERT_THREADS / QUADS_ACROSS) {
        uint4 quad = *(LOCAL const uint4 *)(tile + y * CONVERT_TILE_WIDTH + x);
        const u32 pixels[4] = {quad.x, quad.y, quad.z, quad.w};
        i32 v[12];
        UNROLL for (u32 i = 0; i < 12; i++) v[i] =
            mix_pixel(job->outputs[i % 3], pixels[i / 3]) >> MIX_BITS;
        GLOBAL u32 *out = AT(u32, target,
                             job->planes[0].first + (u64)(place.top + y) * job->planes[0].pitch +
                                 (place.left + x) * 3);
        UNROLL for (u32 i = 0; i < 3; i++) out[i] =
            pack_clamped(v[4 * i], v[4 * i + 1], v[4 * i + 2], v[4 * i + 3]);
    }
}

FUNCTION void write_plane(SHARED_JOB struct convert_job *job, SHARED_JOB struct output_plane *plane,
                          GLOBAL const u8 *source, GLOBAL u8 *target, GLOBAL const u32 *tables,
                          struct place place, LOCAL const u32 *tile) {
    u32 left = divide_small(place.left, plane->subsample_x),
        top = divide_small(place.top, plane->subsample_y);
    u32 width = lesser(divide_small(CONVERT_TILE_WIDTH, plane->subsample_x), plane->width - left);
    u32 rows = lesser(divide_small(CONVERT_TILE_HEIGHT, plane->subsample_y), plane->height - top);
    NO_UNROLL for (u32 i = place.column; i < width * plane->channels; i += CONVERT_TILE_WIDTH) {
        read_again();
        u32 element = divide_small(i, plane->channels);
        u32 channel = plane->first_channel + i - element * plane->channels;
        struct output_channel output = job->outputs[channel];
        struct column column = {target + plane->first + (u64)(top + place.row) * plane->pitch +
                                    (left * plane->channels + i) * job->to_bytes,
                                plane->pitch * ROWS_A_PASS,
                                divide_up(rows - place.row, ROWS_A_PASS),
                                element * plane->subsample_x + output.left,
                                place.row * plane->subsample_y,
                                ROWS_A_PASS * plane->subsample_y};
        if (job->from_bytes > 1) {
            write_deep_column(job, source, output, place, column);
        } else if (job->to_bytes == 1) {
            write_column(output, column, tile, tables, 1);
        } else if (job->to_bytes == 2) {
            write_column(output, column, tile, tables + channel * 256, 2);
        } else {
            write_column(output, column, tile, tables + channel * 256, 4);
        }
    }
}

JOB_KERNEL(convert_tiles, CONVERT_THREADS, 6, struct convert_job) {
    SHARED struct convert_job job ALIGNED(16);
    SHARED u32 tile[CONVERT_TILE_WIDTH * CONVERT_TILE_HEIGHT] ALIGNED(16);
    u32 group;
    SHARE_THIS_JOB(job, &group);
    struct place place = {group % job.tiles_across * CONVERT_TILE_WIDTH,
                          group / job.tiles_across * CONVERT_TILE_HEIGHT,
                          thread_index() % CONVERT_TILE_WIDTH, thread_index() / CONVERT_TILE_WIDTH};
    if (job.from_bytes == 1) gather_pixels(&job, source, place, tile);
    group_barrier();
    if (suits_quads(&job, place)) {
        write_quads(&job, target, place, tile);
        return;
    }
    NO_UNROLL for (u32 i = 0; i < job.plane_count; i++) {
        write_plane(&job, &job.planes[i], source, target, JOB_DATA(u32, job.tables), place, tile);
    }
}
