#include "cpu/orient.h"

#include <string.h>

#include "cpu/place.h"
#include "cpu/slices.h"
#include "image/format.h"
#include "image/turn.h"
#include "kernels/portable.h"

enum { STRIP_ROWS = 32, MAX_PIXEL_BYTES = 16 };

/* Pixel i of `a` changes places with the pixel i steps from `b`. */
static inline void swap_pixels(uint8_t *a, uint8_t *b, ptrdiff_t step, size_t count, size_t bytes) {
    for (size_t i = 0; i < count; i++) {
        uint8_t kept[MAX_PIXEL_BYTES];
        memcpy(kept, a + i * bytes, bytes);
        memcpy(a + i * bytes, b + (ptrdiff_t)i * step, bytes);
        memcpy(b + (ptrdiff_t)i * step, kept, bytes);
    }
}

/* The rows may be the same one. Constant sizes turn each memcpy into a move or two. */
static void swap_rows(uint8_t *a, uint8_t *b, struct plane_shape shape, bool reversed) {
    size_t bytes = shape.pixel_bytes, count = a != b ? shape.width : shape.width / 2;
    if (!reversed) {
        if (a != b) swap_pixels(a, b, 1, count * bytes, 1);
        return;
    }
    b += (shape.width - 1) * bytes;
    switch (bytes) {
    case 1: swap_pixels(a, b, -1, count, 1); break;
    case 3: swap_pixels(a, b, -3, count, 3); break;
    case 4: swap_pixels(a, b, -4, count, 4); break;
    default: swap_pixels(a, b, -(ptrdiff_t)bytes, count, bytes);
    }
}

static void mirror_in_place(const jp_image *image, unsigned plane, unsigned turn,
                            struct slice slice) {
    struct plane_shape shape = plane_shape(image, plane);
    struct row_range rows =
        rows_of_slice(slice, turn & FLIP_Y ? (shape.height + 1) / 2 : shape.height);
    for (uint32_t y = rows.top; y < rows.end; y++) {
        uint32_t partner = turn & FLIP_Y ? shape.height - 1 - y : y;
        swap_rows(plane_row(image, plane, y), plane_row(image, plane, partner), shape,
                  turn & FLIP_X);
    }
}

static void orient_slice(const void *argument, struct slice slice) {
    const struct orient_call *call = argument;
    const jp_image *from = &call->from[slice.image], *to = &call->to[slice.image];
    unsigned turn = turn_of(call->orientations[slice.image]);
    for (unsigned plane = 0; plane < plane_count(from); plane++) {
        if (plane_row(from, plane, 0) == plane_row(to, plane, 0)) {
            mirror_in_place(to, plane, turn, slice);
            continue;
        }
        struct plane_shape shape = plane_shape(from, plane);
        struct row_range rows = rows_of_slice(slice, shape.height);
        for (uint32_t top = rows.top; top < rows.end; top += STRIP_ROWS) {
            place_rows(to, plane, turn,
                       (struct stored_rows){plane_row(from, plane, top), shape.pixel_bytes,
                                            from->planes[plane].pitch, top,
                                            lesser(STRIP_ROWS, rows.end - top)});
        }
    }
}

void orient_on_cpu(const struct orient_call *call, struct threads *threads) {
    run_slices(threads, call->from, call->count, orient_slice, call);
}
