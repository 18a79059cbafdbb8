/* thumbnail.c checks a call, and thumbnail_rounds.c carries it out with the library's other calls.
 */
#ifndef JP_API_THUMBNAIL_H
#define JP_API_THUMBNAIL_H

#include "api/call.h"

struct thumbnail_call {
    jp_stream *stream;
    const jp_source *sources;
    jp_result *results;
    size_t count, size_count;
    const jp_thumbnail_size *sizes;
    jp_file *files;
    jp_thumbnail_options options;
    jp_encoding encoding;
    const atomic_bool *cancelled; /* null for a blocking call */
};

jp_status make_thumbnails(const struct thumbnail_call *call);

#endif
