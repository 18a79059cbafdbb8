#include "cpu/place.h"

#include <string.h>

#include "image/format.h"
#include "image/turn.h"

struct run {
    size_t count, from_step;
    ptrdiff_t to_step;
};

static inline void copy_pixels(uint8_t *to, const uint8_t *from, struct run run, size_t bytes) {
    for (size_t i = 0; i < run.count; i++) {
        memcpy(to + (ptrdiff_t)i * run.to_step, from + i * run.from_step, bytes);
    }
}

/* Constant sizes turn each memcpy into a move or two. */
static void copy_run(uint8_t *to, const uint8_t *from, struct run run, size_t bytes) {
    if (run.from_step == bytes && run.to_step == (ptrdiff_t)bytes) {
        memcpy(to, from, run.count * bytes);
        return;
    }
    switch (bytes) {
    case 1: copy_pixels(to, from, run, 1); break;
    case 3: copy_pixels(to, from, run, 3); break;
    case 4: copy_pixels(to, from, run, 4); break;
    default: copy_pixels(to, from, run, bytes);
    }
}

void place_rows(const jp_image *image, unsigned plane, unsigned turn, struct stored_rows rows) {
    struct plane_shape shape = plane_shape(image, plane);
    jp_rect stored = transposed_if((jp_rect){0, 0, shape.width, shape.height}, turn);
    ptrdiff_t pitch = (ptrdiff_t)image->planes[plane].pitch, bytes = shape.pixel_bytes;
    ptrdiff_t across = turn & TRANSPOSE ? pitch : bytes, down = turn & TRANSPOSE ? bytes : pitch;
    uint8_t *to = plane_row(image, plane, 0);
    if (turn & FLIP_X) to += (stored.width - 1) * across, across = -across;
    if (turn & FLIP_Y) to += (stored.height - 1) * down, down = -down;
    to += rows.top * down;

    /* The inner loop follows the output's rows. */
    if (turn & TRANSPOSE) {
        struct run column = {rows.count, rows.pitch, down};
        for (uint32_t x = 0; x < stored.width; x++) {
            copy_run(to + x * across, rows.first + x * rows.pixel_step, column, shape.pixel_bytes);
        }
    } else {
        struct run row = {stored.width, rows.pixel_step, across};
        for (uint32_t y = 0; y < rows.count; y++) {
            copy_run(to + y * down, rows.first + y * rows.pitch, row, shape.pixel_bytes);
        }
    }
}
