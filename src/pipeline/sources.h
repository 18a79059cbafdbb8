/* Sources that are given by their paths. */
#ifndef JP_PIPELINE_SOURCES_H
#define JP_PIPELINE_SOURCES_H

#include "jetpeg.h"

/* For loops on the host's threads. A header takes about a microsecond, and a file several more. */
enum { HEADERS_A_GRAIN = 32, FILES_A_GRAIN = 4 };

jp_status measure_path(const char *path, size_t *size);

/* `size` comes back smaller if the file has shrunk. */
jp_status read_path(const char *path, void *data, size_t *size);

/* Gives a source in memory that has all that probing needs, if the file has that: the headers of a
 * JPEG, or the whole of a file of another of these codecs. `*buffer` is to be freed in any case. A
 * source that is in memory already is only copied. */
jp_status read_source_start(const jp_source *source, uint32_t codecs, jp_source *start,
                            void **buffer);

/* Refuses a path's file from its start, if that shows it to be of none of these codecs, or a JPEG
 * that is bad or has too many pixels. */
jp_status look_at_start(const jp_context *context, const jp_source *source, uint32_t codecs);

#endif
