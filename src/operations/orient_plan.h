/* A call of jp_orient, as every back end takes it. */
#ifndef JP_OPERATIONS_ORIENT_PLAN_H
#define JP_OPERATIONS_ORIENT_PLAN_H

#include "jetpeg.h"

struct orient_call {
    const jp_image *from, *to;
    const jp_orientation *orientations;
    size_t count;
};

#endif
