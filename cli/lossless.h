/* What `lossless` does to a batch of files between reading and writing. */
#ifndef CLI_LOSSLESS_H
#define CLI_LOSSLESS_H

#include "picture.h"

/* Replaces the counts of a picture that has been read, since it will have no pixels. */
void lossless_measure(picture *item);

/* Rewrites as one batch those that have not failed, into item->encoded. */
void lossless_run(jp_stream *stream, picture *const *items, size_t count, const options *call);

#endif
