/* Mirrors and transposes tiles in local memory, so that both images see only wide accesses. */
#include "job_list.h"
#include "load_unit.h"
#include "orient/job.h"
#include "store_rows.h"
#include "turn.h"

/* An odd number of words a row keeps a column's bytes in different banks. In place, a tile's mirror
 * image lies from PARTNER_ROW on. */
enum {
    TILE_WORDS = ORIENT_TILE_BYTES / 4,
    TILE_PITCH = TILE_WORDS + 1,
    TILE_UNITS = ORIENT_TILE_BYTES / UNIT,
    ROWS_A_LOAD = ORIENT_THREADS / TILE_UNITS,
    LOADS = ORIENT_TILE_ROWS / ROWS_A_LOAD,
    PARTNER_ROW = ORIENT_TILE_ROWS / 2
};

struct tile {
    u32 x, y, width, height;
};

FUNCTION struct tile turn_tile(struct tile tile, const struct orient_job *job) {
    if (job->turn & FLIP_X) tile.x = job->width - tile.x - tile.width;
    if (job->turn & FLIP_Y) tile.y = job->height - tile.y - tile.height;
    struct tile transposed = {tile.y, tile.x, tile.height, tile.width};
    return job->turn & TRANSPOSE ? transposed : tile;
}

/* Where a row of local memory lies in an image. False for a row that is not in use. */
FUNCTION bool find_row(const struct orient_job *job, struct tile own, struct tile partner,
                       u32 pitch, u32 row, u64 *offset) {
    if (job->in_place && row >= PARTNER_ROW) own = partner, row -= PARTNER_ROW;
    *offset = (u64)(own.y + row) * pitch + own.x * job->pixel_bytes;
    return row < own.height;
}

/* All loads are under way before the first is used. */
FUNCTION void load_tile(GLOBAL const u8 *source, const struct orient_job *job, struct tile own,
                        struct tile partner, LOCAL u32 *words) {
    u32 at = thread_index() % TILE_UNITS * UNIT, first_row = thread_index() / TILE_UNITS;
    u32 size = own.width * job->pixel_bytes;
    uint4 units[LOADS];
    UNROLL for (u32 i = 0; i < LOADS; i++) {
        u64 from;
        bool used =
            find_row(job, own, partner, job->from_pitch, first_row + i * ROWS_A_LOAD, &from);
        u32 room = job->in_place ? size : (job->width - own.x) * job->pixel_bytes;
        units[i] = load_unit(source, job->from + from + at, used && at < size ? room - at : 0);
    }
    UNROLL for (u32 i = 0; i < LOADS; i++) {
        LOCAL u32 *to = words + (first_row + i * ROWS_A_LOAD) * TILE_PITCH + at / 4;
        to[0] = units[i].x, to[1] = units[i].y, to[2] = units[i].z, to[3] = units[i].w;
    }
}

/* A thread makes one column of words, so its four bytes' places differ by a constant each row. */
FUNCTION void turn_words(const struct orient_job *job, struct tile own, struct tile turned,
                         LOCAL const u8 *from, LOCAL u32 *to) {
    i32 across = (i32)job->pixel_bytes, down = TILE_PITCH * 4, start = 0;
    if (job->turn & FLIP_X) start += ((i32)own.width - 1) * across, across = -across;
    if (job->turn & FLIP_Y) start += ((i32)own.height - 1) * down, down = -down;
    i32 pixel_step = job->turn & TRANSPOSE ? down : across;
    i32 row_step = job->turn & TRANSPOSE ? across : down;

    u32 column = thread_index() % TILE_WORDS, last_byte = turned.width * job->pixel_bytes - 1;
    u32 reciprocal = 65536 / job->pixel_bytes + 1; /* exact for a tile's few bytes */
    i32 at[4];
    UNROLL for (u32 i = 0; i < 4; i++) {
        u32 byte = lesser(column * 4 + i, last_byte), pixel = byte * reciprocal >> 16;
        at[i] = start + (i32)pixel * pixel_step + (i32)(byte - pixel * job->pixel_bytes);
    }
    NO_UNROLL for (u32 half_start = 0; half_start <= job->in_place * PARTNER_ROW;
                   half_start += PARTNER_ROW) {
        for (u32 row = thread_index() / TILE_WORDS; row < turned.height;
             row += ORIENT_THREADS / TILE_WORDS) {
            LOCAL const u8 *bytes = from + (i32)half_start * TILE_PITCH * 4 + (i32)row * row_step;
            to[(half_start + row) * TILE_PITCH + column] = bytes[at[0]] + (bytes[at[1]] << 8) +
                                                           (bytes[at[2]] << 16) +
                                                           ((u32)bytes[at[3]] << 24);
        }
    }
}

JOB_KERNEL(orient_tiles, ORIENT_THREADS, 6, struct orient_job) {
    SHARED u32 loaded[ORIENT_TILE_ROWS * TILE_PITCH], turned_words[ORIENT_TILE_ROWS * TILE_PITCH];
    u32 group;
    struct orient_job job = THIS_JOB(struct orient_job, &group);
    struct tile own;
    own.x = group % job.tiles_across * job.tile_width;
    own.y = group / job.tiles_across * job.tile_height;
    own.width = lesser(job.tile_width, job.covered_width - own.x);
    own.height = lesser(job.tile_height, job.covered_height - own.y);
    struct tile turned = turn_tile(own, &job);

    load_tile(source, &job, own, turned, loaded);
    group_barrier();
    turn_words(&job, own, turned, (LOCAL const u8 *)loaded, turned_words);
    group_barrier();
    NO_UNROLL for (u32 row = thread_index() / ROW_THREADS; row < ORIENT_TILE_ROWS;
                   row += ORIENT_THREADS / ROW_THREADS) {
        u64 to;
        if (!find_row(&job, turned, own, job.to_pitch, row, &to)) continue;
        store_row(target, job.to + to, turned_words, row * TILE_PITCH * 4,
                  turned.width * job.pixel_bytes);
    }
}
