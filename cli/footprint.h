/* What a batch counts for against --memory. Beside the pixels there is scratch: the coefficients of
 * a whole picture, which libjpeg-turbo holds while it makes several passes, whatever the scale or
 * crop; or the whole picture in another codec. */
#ifndef CLI_FOOTPRINT_H
#define CLI_FOOTPRINT_H

#include "picture.h"

/* Zeroed, it is an empty batch's. */
typedef struct footprint {
    size_t pixel_bytes;
    size_t scratch_bytes, most_scratch_bytes; /* of all its pictures, and of any one */
} footprint;

footprint footprint_with(footprint batch, const picture *item);

/* Whether the batch can be worked on beside `other_bytes`. Always, without --memory. */
bool footprint_fits(footprint batch, size_t other_bytes, const options *call);

/* At most, for any subsampling; 0 if the image is encoded in one pass. */
size_t scratch_to_encode(const jp_image *image, const jp_encoding *encoding);

#endif
