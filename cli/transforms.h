/* The steps that change pixels. */
#ifndef CLI_TRANSFORMS_H
#define CLI_TRANSFORMS_H

#include "picture.h"

/* The pictures that a step applies to, as the parallel arrays that the library takes. */
typedef struct step_batch {
    jp_stream *stream; /* null while steps are only measured */
    const options *call;
    const output_format *format;
    picture **items;
    jp_image *from, *to;
    size_t count;
} step_batch;

typedef struct step {
    /* Turns `to`, which starts as the picture's shape, into the result's. Returns false if the step
     * has nothing to do for this picture. */
    bool (*shape)(const step_batch *work, const picture *item, jp_image *to);
    jp_status (*run)(const step_batch *work);
} step;

extern const step resize_step, rotate_step, quarter_turn_step, mirror_step, threshold_step;

bool has_transforms(const options *call);

#endif
