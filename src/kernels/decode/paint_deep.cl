/* Painting where the file or the output has other than 8 bits: a pixel at a time. */
#include "paint_tile.h"

FUNCTION u32 deep_sample(GLOBAL const u8 *memory, GLOBAL const struct component_plane *plane,
                         bool wide, u32 x, u32 y) {
    u32 index = plane->origin + y * plane->pitch + x;
    return wide ? ((GLOBAL const u16 *)memory)[index] : memory[index];
}

/* Every kind of upsampling is the 9, 3, 3, 1 blend with some of its four samples the same. */
FUNCTION u32 deep_upsample(GLOBAL const u8 *memory, GLOBAL const struct component_plane *plane,
                           bool wide, u32 x, u32 y) {
    u32 kind = plane->upsampling, column = x / plane->step_x, row = y / plane->step_y;
    bool across = kind == UPSAMPLE_ACROSS || kind == UPSAMPLE_BOTH;
    bool down = kind == UPSAMPLE_DOWN || kind == UPSAMPLE_BOTH;
    u32 far_column = across ? leaning_neighbor(x, plane->width) : column;
    u32 far_row = down ? leaning_neighbor(y, plane->height) : row;
    u32 bias = across && down ? 8 - x % 2 : 4 + 4 * ((across ? x : y) % 2);
    u32 near = 3 * deep_sample(memory, plane, wide, column, row) +
               deep_sample(memory, plane, wide, column, far_row);
    u32 far = 3 * deep_sample(memory, plane, wide, far_column, row) +
              deep_sample(memory, plane, wide, far_column, far_row);
    return (3 * near + far + bias) >> 4;
}

FUNCTION void deep_pixel(u32 *value, GLOBAL const u8 *memory, GLOBAL const struct paint_job *job,
                         u32 x, u32 y) {
    GLOBAL const struct picture *picture = &job->picture;
    u32 peak = job->picture_peak;
    UNROLL for (u32 c = 0; c < 4; c++) {
        value[c] = c < picture->plane_count
                       ? deep_upsample(memory, &picture->planes[c], peak > 255, x, y)
                       : 0;
    }
    if (picture->conversion != FROM_YCBCR && picture->conversion != FROM_YCCK) return;
    i32 luma = (i32)value[0], recentre = 128 - (i32)(peak + 1) / 2;
    i32 cb = (i32)value[1] + recentre, cr = (i32)value[2] + recentre;
    i32 rgb[3] = {red_of(luma, cr), green_of(luma, cb, cr), blue_of(luma, cb)};
    UNROLL for (u32 c = 0; c < 3; c++) {
        value[c] = rgb[c] < 0 ? 0 : lesser((u32)rgb[c], peak);
        if (picture->conversion == FROM_YCCK) value[c] = peak - value[c];
    }
}

FUNCTION void put_deep_pixel(GLOBAL u8 *target, GLOBAL const struct paint_job *job,
                             const u32 *value, u32 channels, u32 x, u32 y) {
    u32 across = job->turn & FLIP_X ? job->right - 1 - x : x - job->left;
    u32 down = job->turn & FLIP_Y ? job->bottom - 1 - y : y - job->top;
    u32 column = job->turn & TRANSPOSE ? down : across, row = job->turn & TRANSPOSE ? across : down;
    UNROLL for (u32 c = 0; c < 4; c++) {
        if (c >= channels) break;
        u32 plane = job->plane_count > 1 ? c : 0;
        u64 at = job->targets[plane] + row * job->pitches[plane] + column * job->pixel_bytes +
                 (c - plane) * job->sample_bytes;
        if (job->sample_bytes == 1) {
            target[at] = (u8)value[c];
        } else {
            *AT(u16, target, at) = (u16)value[c];
        }
    }
}

KERNEL(DECODE_THREADS, 3)
paint_deep_pixels(GLOBAL const u8 *workspace, GLOBAL u8 *target, struct decode_part part) {
    await_earlier_kernel();
    GLOBAL const u8 *memory = workspace + part.start;
    struct paint_tile tile = find_paint_tile(memory, target, part);
    GLOBAL const struct paint_job *job = tile.job;
    struct depth in = {job->picture.plane_count, job->picture_peak};
    struct depth out = {(u32)job->pixel_bytes / job->sample_bytes * job->plane_count,
                        job->output_peak};
    NO_UNROLL for (u32 i = thread_index(); i < PAINT_WIDTH * PAINT_HEIGHT; i += DECODE_THREADS) {
        u32 x = tile.x + i % PAINT_WIDTH, y = tile.y + i / PAINT_WIDTH, value[4];
        if (!tile.sound || x < job->left || x >= job->right || y < job->top || y >= job->bottom) {
            continue;
        }
        deep_pixel(value, memory, job, x, y);
        finish_pixel(value, in, out, job->reverse_channels);
        put_deep_pixel(target, job, value, out.channels, x, y);
    }
}
