/* Warps in double precision, straight from the filters' definitions. */
#ifndef TESTS_WARP_REFERENCE_H
#define TESTS_WARP_REFERENCE_H

#include <jetpeg.h>

typedef struct point {
    double x, y;
} point;

point apply_matrix(const jp_matrix *matrix, point at);

/* The value of a plane's channel at a position of the source, not yet rounded or clamped. `old` is
 * what the destination held. The border values must be levels that the samples can hold. */
double warped_value(const jp_image *from, unsigned plane, unsigned channel, point at,
                    const jp_warp_options *options, double old);

#endif
