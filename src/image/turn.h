/* Between a stored picture and its upright form. */
#ifndef JP_IMAGE_TURN_H
#define JP_IMAGE_TURN_H

#include "jetpeg.h"
#include "kernels/turn.h"

/* What makes a picture with EXIF orientation 1 to 8 upright. */
static inline unsigned turn_of(unsigned orientation) {
    static const uint8_t turns[] = {0,
                                    FLIP_X,
                                    FLIP_X | FLIP_Y,
                                    FLIP_Y,
                                    TRANSPOSE,
                                    FLIP_Y | TRANSPOSE,
                                    FLIP_X | FLIP_Y | TRANSPOSE,
                                    FLIP_X | TRANSPOSE};
    return turns[orientation - 1];
}

static inline unsigned with_flips_swapped(unsigned turn) {
    return (turn & TRANSPOSE) | (turn & FLIP_X ? FLIP_Y : 0) | (turn & FLIP_Y ? FLIP_X : 0);
}

static inline unsigned turn_then(unsigned first, unsigned second) {
    return first ^ (first & TRANSPOSE ? with_flips_swapped(second) : second);
}

static inline unsigned undoing_turn(unsigned turn) {
    return turn & TRANSPOSE ? with_flips_swapped(turn) : turn;
}

static inline jp_rect transposed_if(jp_rect rect, unsigned turn) {
    return turn & TRANSPOSE ? (jp_rect){rect.y, rect.x, rect.height, rect.width} : rect;
}

/* Where an upright rectangle lies in a stored picture of the given size. */
static inline jp_rect stored_rect(jp_rect upright, unsigned turn, uint32_t width, uint32_t height) {
    jp_rect rect = transposed_if(upright, turn);
    if (turn & FLIP_X) rect.x = width - rect.x - rect.width;
    if (turn & FLIP_Y) rect.y = height - rect.y - rect.height;
    return rect;
}

static inline bool rect_fits(jp_rect rect, uint32_t width, uint32_t height) {
    return rect.width && rect.height && (uint64_t)rect.x + rect.width <= width &&
           (uint64_t)rect.y + rect.height <= height;
}

#endif
