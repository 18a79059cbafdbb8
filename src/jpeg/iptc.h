/* IPTC, which is one of the Photoshop resources that run through a file's APP13 segments. */
#ifndef JP_JPEG_IPTC_H
#define JP_JPEG_IPTC_H

#include "jpeg/sink.h"

/* Copies the resources up to the first malformed one, except thumbnails and copies of the other
 * kinds of metadata. */
void copy_iptc(struct sink *sink, const uint8_t *file, size_t size);

#endif
