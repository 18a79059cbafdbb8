/* From a source of any codec, in memory, to a decoding that is ready for its route. */
#ifndef JP_CODECS_SOURCES_H
#define JP_CODECS_SOURCES_H

#include "jpeg/decoding.h"

/* Fills in all of `header` for a JPEG file, and for any other source its info and its reader. */
jp_status read_source_header(const jp_source *source, uint32_t codecs, struct header *header);

/* Reads the header and works out the crop and the turn. Gives `image` its size and subsampling. */
jp_status prepare_decoding(struct decoding *decoding, const jp_source *source,
                           const jp_decode_options *options, jp_image *image);

#endif
