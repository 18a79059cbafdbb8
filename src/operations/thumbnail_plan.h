/* What of a picture a thumbnail shows, how large that becomes, and how far decoding may shrink. */
#ifndef JP_OPERATIONS_THUMBNAIL_PLAN_H
#define JP_OPERATIONS_THUMBNAIL_PLAN_H

#include "jetpeg.h"

struct thumbnail_plan {
    double box[4];          /* the left, top, right and bottom, in the upright picture */
    jp_rect placed;         /* where that lands */
    uint32_t width, height; /* of the file */
};

struct thumbnail_plan plan_thumbnail(uint32_t width, uint32_t height, const jp_thumbnail_size *size,
                                     bool enlarges);

/* For a picture that is to shrink by these factors: the largest scale of decoding that still
 * leaves twice the result's size. */
uint32_t scale_on_load(const jp_info *info, double shrinks_across, double shrinks_down);

/* Moves the box to the picture that decoding at `scale` gives. */
void scale_box(double box[4], uint32_t width, uint32_t height, jp_orientation orientation,
               uint32_t scale);

#endif
