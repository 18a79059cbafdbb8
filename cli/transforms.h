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
    /* Whether the options ask for it. Null for a step that any call may need. */
    bool (*is_asked)(const options *call);
    /* Gives `to`, which starts as the picture's shape, the result's. Returns false if the step has
     * nothing to do for this picture. Null for a step that keeps the shape and always runs. */
    bool (*shape)(const step_batch *work, const picture *item, jp_image *to);
    jp_status (*run)(const step_batch *work);
} step;

/* In the order in which they run. */
extern const step transforms[];
extern const size_t transform_count;

bool has_transforms(const options *call);

/* Whether all that are asked for work on frames of this layout of YUV. */
bool can_transform_yuv(const options *call, jp_format layout);

#endif
