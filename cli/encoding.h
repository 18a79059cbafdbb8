/* The last step before a file is written. */
#ifndef CLI_ENCODING_H
#define CLI_ENCODING_H

#include "picture.h"

/* Encodes as one batch those that have not failed, into item->encoded, and frees their pixels. */
void pictures_encode(jp_stream *stream, picture *const *items, size_t count, const options *call,
                     jp_codec codec);

/* Without the metadata of any one picture. */
jp_encoding encoding_for(const options *call, jp_codec codec);

#endif
