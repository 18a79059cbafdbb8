/* The steps by which jp_load puts a picture in its slot: the resize, the centring and the flip. */
#ifndef JP_OPERATIONS_SLOT_PLAN_H
#define JP_OPERATIONS_SLOT_PLAN_H

#include "jetpeg.h"

/* A side of the resize, which is the first step, stops at this. */
#define TOO_LONG UINT32_MAX

enum { SLOT_STEPS = 3 };

/* Takes only the sizes from the picture and the slot. Returns how many steps there are. */
size_t plan_slot(const jp_image *picture, const jp_tensor *slot, const jp_load_options *options,
                 bool flip, jp_step steps[SLOT_STEPS]);

#endif
