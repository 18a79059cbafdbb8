/* What decoding must give in any format, crop and orientation, worked out from the reference. */
#ifndef TESTS_EXPECTED_H
#define TESTS_EXPECTED_H

#include <jetpeg.h>

#include "bytes.h"

/* Takes the format, sample type, bit depth and subsampling from `layout`. A crop of zeros is the
 * whole picture. The result is for pixels_free. */
jp_image expected_pixels(bytes file, const jp_image *layout, jp_rect crop, unsigned orientation);

/* `blocky` repeats the chroma samples for RGB, where libjpeg-turbo would interpolate. */
jp_image expected_scaled_pixels(bytes file, const jp_image *layout, jp_rect crop,
                                unsigned orientation, unsigned scale, bool blocky);

/* Maps a sample between bit depths, to the nearest value. */
unsigned rescale(unsigned value, unsigned from_depth, unsigned to_depth);

#endif
