/* Upsamples, converts, crops, orients and writes the caller's layout. A group makes a tile at a
 * time: its threads lay their patches out in local memory as the output has them, then copy whole
 * rows. */
#include "../group.h"
#include "../store_rows.h"
#include "paint_tile.h"
#include "patch_color.h"

/* Rows have an odd number of words, to spread over the banks. A transposed tile is the largest. */
enum { CANVAS_WORDS = PAINT_WIDTH * (PAINT_HEIGHT + 1) + 1 };

struct canvas {
    LOCAL u32 *words;
    u32 row_words, plane_words;
    u32 pixel_bytes, plane_count;
};

FUNCTION void flip_patch(struct patch *patch, u32 turn) {
    u32 *w = patch->words;
    if (turn & FLIP_X) {
        struct patch flipped = {{pick_bytes(w[1], 0, 0x0123), pick_bytes(w[0], 0, 0x0123),
                                 pick_bytes(w[3], 0, 0x0123), pick_bytes(w[2], 0, 0x0123)}};
        *patch = flipped;
    }
    if (turn & FLIP_Y) {
        struct patch flipped = {{w[2], w[3], w[0], w[1]}};
        *patch = flipped;
    }
}

/* Four pixels, given as one word of each channel. */
FUNCTION void put_four(const struct canvas *canvas, LOCAL u32 *out, u32 a, u32 b, u32 c) {
    u32 front = pick_bytes(a, b, 0x5140), back = pick_bytes(a, b, 0x7362);
    if (canvas->pixel_bytes == 3) {
        out[0] = pick_bytes(front, c, 0x2410);
        out[1] = pick_bytes(pick_bytes(front, c, 0x0053), back, 0x5410);
        out[2] = pick_bytes(back, c, 0x7326);
    } else if (canvas->pixel_bytes == 4) {
        out[0] = pick_bytes(front, c, 0x0410) | 0xff000000;
        out[1] = pick_bytes(front, c, 0x0532) | 0xff000000;
        out[2] = pick_bytes(back, c, 0x0610) | 0xff000000;
        out[3] = pick_bytes(back, c, 0x0732) | 0xff000000;
    } else if (canvas->pixel_bytes == 2) {
        out[0] = front, out[1] = back;
    } else {
        out[0] = a;
        if (canvas->plane_count == 3)
            out[canvas->plane_words] = b, out[2 * canvas->plane_words] = c;
    }
}

FUNCTION void put_upright(const struct canvas *canvas, const struct patch *channels, u32 x, u32 y) {
    UNROLL for (u32 w = 0; w < 4; w++) {
        u32 at = (y + w / 2) * canvas->row_words + (x / 4 + w % 2) * canvas->pixel_bytes;
        put_four(canvas, canvas->words + at, channels[0].words[w], channels[1].words[w],
                 channels[2].words[w]);
    }
}

FUNCTION void put_transposed(const struct canvas *canvas, struct patch *channels, u32 x, u32 y) {
    u32 count = canvas->pixel_bytes * canvas->plane_count;
    u32 channel_step = canvas->plane_count == 1 ? 1 : canvas->plane_words * 4;
    NO_UNROLL for (u32 i = 0; i < 16; i++) {
        LOCAL u8 *out = (LOCAL u8 *)(canvas->words + (x + i % 8) * canvas->row_words) +
                        (y + i / 8) * canvas->pixel_bytes;
        UNROLL for (u32 c = 0; c < 3; c++) {
            if (c < count) out[c * channel_step] = (u8)shift_out(&channels[c]);
        }
        if (count == 4) out[3] = 255;
    }
}

/* Where a tile meets the job's rectangle along one axis, once that axis is flipped or not. */
struct overlap {
    u32 in_tile, in_output, length;
};

FUNCTION struct overlap find_overlap(u32 tile, u32 tile_size, u32 low, u32 high, bool flipped) {
    u32 begin = greater(tile, low), end = lesser(tile + tile_size, high);
    struct overlap overlap = {flipped ? tile + tile_size - end : begin - tile,
                              flipped ? high - end : begin - low, end - begin};
    return overlap;
}

FUNCTION void store_canvas(const struct canvas *canvas, GLOBAL u8 *target,
                           GLOBAL const struct paint_job *job, struct overlap columns,
                           struct overlap rows) {
    for (u32 plane = 0; plane < canvas->plane_count; plane++) {
        u64 corner = job->targets[plane] + columns.in_output * canvas->pixel_bytes;
        for (u32 row = thread_index() / ROW_THREADS; row < rows.length;
             row += GROUP_SIZE / ROW_THREADS) {
            u32 from = plane * canvas->plane_words + (rows.in_tile + row) * canvas->row_words;
            store_row(target, corner + (rows.in_output + row) * job->pitches[plane],
                      canvas->words + from, columns.in_tile * canvas->pixel_bytes,
                      columns.length * canvas->pixel_bytes);
        }
    }
}

FUNCTION void draw_patch(const struct canvas *canvas, GLOBAL const u8 *memory,
                         GLOBAL const struct paint_job *job, u32 tile_x, u32 tile_y) {
    u32 x = thread_index() % (PAINT_WIDTH / 8) * 8, y = thread_index() / (PAINT_WIDTH / 8) * 2;
    if (tile_x + x >= job->right || tile_y + y >= job->bottom) return;
    struct patch channels[3] = {{{0, 0, 0, 0}}, {{0, 0, 0, 0}}, {{0, 0, 0, 0}}};
    color_patch(channels, memory, job, tile_x + x, tile_y + y);
    if (job->reverse_channels) {
        struct patch first = channels[0];
        channels[0] = channels[2], channels[2] = first;
    }
    u32 turn = job->turn;
    if (turn) {
        UNROLL for (u32 c = 0; c < 3; c++) flip_patch(&channels[c], turn);
        if (turn & FLIP_X) x = PAINT_WIDTH - 8 - x;
        if (turn & FLIP_Y) y = PAINT_HEIGHT - 2 - y;
    }
    if (turn & TRANSPOSE) {
        put_transposed(canvas, channels, x, y);
    } else {
        put_upright(canvas, channels, x, y);
    }
}

/* The samples of the tile below come from memory while this one is painted. */
FUNCTION void prefetch_tile(GLOBAL const u8 *memory, GLOBAL const struct paint_job *job, u32 x,
                            u32 y) {
    enum { HALVES = 2, PLANE_THREADS = HALVES * PAINT_HEIGHT };
    u32 thread = thread_index(), index = thread / PLANE_THREADS;
    x += thread % HALVES * (PAINT_WIDTH / HALVES), y += thread % PLANE_THREADS / HALVES;
    if (index >= job->picture.plane_count || x >= job->right || y >= job->bottom) return;
    GLOBAL const struct component_plane *plane = &job->picture.planes[index];
    prefetch_to_cache(memory + (plane->origin + (y >> plane->step_y / 2) * plane->pitch +
                                (x >> plane->step_x / 2)));
}

FUNCTION void paint_one_tile(LOCAL u32 *words, GLOBAL const u8 *memory, GLOBAL u8 *target,
                             struct paint_tile tile) {
    GLOBAL const struct paint_job *job = tile.job;
    bool transposed = job->turn & TRANSPOSE;
    struct canvas canvas = {words, 0, 0, job->pixel_bytes, job->plane_count};
    canvas.row_words = (transposed ? PAINT_HEIGHT : PAINT_WIDTH) / 4 * canvas.pixel_bytes + 1;
    canvas.plane_words = (transposed ? PAINT_WIDTH : PAINT_HEIGHT) * canvas.row_words;
    draw_patch(&canvas, memory, job, tile.x, tile.y);
    group_barrier();
    struct overlap x = find_overlap(tile.x, PAINT_WIDTH, job->left, job->right, job->turn & FLIP_X);
    struct overlap y =
        find_overlap(tile.y, PAINT_HEIGHT, job->top, job->bottom, job->turn & FLIP_Y);
    if (tile.sound) store_canvas(&canvas, target, job, transposed ? y : x, transposed ? x : y);
}

KERNEL(DECODE_THREADS, 4)
paint_pixels(GLOBAL const u8 *workspace, GLOBAL u8 *target, struct decode_part part) {
    SHARED u32 words[CANVAS_WORDS];
    await_earlier_kernel();
    GLOBAL const u8 *memory = workspace + part.start;
    struct paint_tile tile = find_paint_tile(memory, target, part);
    u32 end = lesser(tile.y + tile.job->tiles_a_group * PAINT_HEIGHT, tile.job->bottom);
    NO_UNROLL for (; tile.y < end; tile.y += PAINT_HEIGHT) {
        read_again();
        if (tile.y + PAINT_HEIGHT < end)
            prefetch_tile(memory, tile.job, tile.x, tile.y + PAINT_HEIGHT);
        paint_one_tile(words, memory, target, tile);
        group_barrier();
    }
}
