/* The cpu route of all that is not a JPEG file. Outcomes go to the decoding's or the writing's
 * result. */
#ifndef JP_CPU_OTHER_CODECS_H
#define JP_CPU_OTHER_CODECS_H

#include "jpeg/decoding.h"
#include "jpeg/writing.h"

/* `image` is the decoding's, or a stand-in for it, in host memory. */
void decode_other(const struct decoding *decoding, const jp_image *image);

/* `pixels` is the writing's image, or a copy of it, in host memory. */
void encode_other(struct writing *writing, const jp_image *pixels);

#endif
