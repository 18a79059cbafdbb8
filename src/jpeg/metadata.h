/* The start of a new file: SOI, JFIF and the metadata that it takes over from a source. */
#ifndef JP_JPEG_METADATA_H
#define JP_JPEG_METADATA_H

#include "jetpeg.h"
#include "jpeg/sink.h"

/* For a picture of this size. Any bytes will do as the source; the encoding's own profile has at
 * most MAX_ICC_BYTES. */
void write_metadata(struct sink *sink, const jp_encoding *encoding, uint32_t width, uint32_t height,
                    bool gray);

#endif
