/* Where jp_load puts a picture in its slot: the resize, the centring and the flip as one mapping.
 */
#ifndef JP_OPERATIONS_SLOT_PLAN_H
#define JP_OPERATIONS_SLOT_PLAN_H

#include "operations/axis.h"

struct slot_plan {
    struct axis x, y;
    bool vertical_first;
    jp_rect needed; /* of the picture */
    jp_rect placed; /* in the slot; the rest is padding */
};

/* Takes only the sizes from the two images. */
struct slot_plan plan_slot(const jp_image *picture, const jp_image *slot,
                           const jp_load_options *options, bool flip);

#endif
