/* Checks the images that a caller describes. */
#ifndef JP_IMAGE_CHECK_H
#define JP_IMAGE_CHECK_H

#include "jetpeg.h"

/* Checks the format, the sample type and the kind of memory. */
jp_status check_layout(const jp_image *image);

/* Checks the layout and the size. */
jp_status check_shape(const jp_image *image);

/* Checks the shape and the planes, short of asking a device about them. */
jp_status check_image(const jp_image *image);

jp_status check_same_size(const jp_image *a, const jp_image *b);

/* Compares the format, the sample type, the bit depth and the subsampling. */
jp_status check_same_format(const jp_image *a, const jp_image *b);

/* Refuses half and bfloat16, which operations write but do not compute with. */
jp_status check_arithmetic_samples(const jp_image *image);

#endif
