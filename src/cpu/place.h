/* Writes stored rows into a plane of an upright image. */
#ifndef JP_CPU_PLACE_H
#define JP_CPU_PLACE_H

#include "jetpeg.h"

/* Rows of stored pixels, each as wide as the stored picture that the image shows. */
struct stored_rows {
    const uint8_t *first;
    size_t pixel_step, pitch;
    uint32_t top, count;
};

void place_rows(const jp_image *image, unsigned plane, unsigned turn, struct stored_rows rows);

#endif
