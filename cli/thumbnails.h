/* What `thumbnail` does to a batch of files between reading and writing. */
#ifndef CLI_THUMBNAILS_H
#define CLI_THUMBNAILS_H

#include "picture.h"

/* Replaces the counts of a picture that has been read, since the library bounds its own memory. */
void thumbnails_measure(picture *item, const options *call);

/* Gives those that have not failed their files, one for each size, in item->thumbnails. */
void thumbnails_run(jp_stream *stream, picture *const *items, size_t count, const options *call,
                    jp_codec codec);

/* Fails the picture at the first that cannot be written. */
void thumbnails_write(picture *item, const options *call);

/* What several sizes add to the stem of a name, as "-64x64". The caller frees it. */
char *thumbnail_suffix(const options *call, size_t size);

#endif
