/* The rows that move or change pixels one by one. */
#include "primitive.h"

static int copy(const workload *work) {
    int status = 0;
    for (size_t i = 0; i < work->count && status >= 0; i++) {
        status = jp_image_copy(work->stream, &work->from[i], &work->to[i]);
    }
    return status;
}

const primitive pixel_primitives[] = {
    {"copy, a call for each image", FULL_HD(RGB, U8), FULL_HD(RGB, U8), .run = copy},
    {0},
};
