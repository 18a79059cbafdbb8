/* What all operations from images to images share: their checks, and their request. */
#ifndef JP_API_OPERATION_H
#define JP_API_OPERATION_H

#include "api/call.h"
#include "pipeline/operation.h"

enum operation_rule {
    SAME_SIZE = 1,   /* a destination has its source's width and height */
    SAME_FORMAT = 2, /* and its format, sample type, bit depth and subsampling */
    IN_PLACE = 4     /* a destination may be its own source; needs SAME_FORMAT and equal sizes */
};

/* An operation's own description of a call starts with this, and its functions cast back. */
struct operation {
    const jp_image *from, *to;
    size_t count;
    unsigned rules;
    const jp_image *maps; /* null, or two more images that are read for each destination */

    /* Checks the rest of one image's arguments, once its images are known to be sound. The index
     * is added to its message. */
    jp_status (*check)(const struct operation *operation, size_t index);

    /* Most operations make a few jobs of each image. A lone job travels with its launch. */
    size_t (*count_jobs)(const struct operation *operation, size_t index);
    size_t (*count_data)(const struct operation *operation, size_t index); /* bytes; may be null */
    jp_status (*run_on_device)(const struct operation *operation, struct table *table, size_t first,
                               size_t end);
    void (*run_on_cpu)(const struct operation *operation, struct threads *threads);
    /* Instead of those four, for one that makes its own request. */
    jp_status (*run)(const struct operation *operation, jp_stream *stream);
};

/* For `count_jobs`. */
size_t one_job_a_plane(const struct operation *operation, size_t index);

/* Checks every argument before anything is written, then runs the operation on the stream.
 * With a device, all images must be in its memory: crossing the bus takes dozens of times as long
 * as an operation, so it is left to the caller, who can do it once for a series of them. */
jp_status run_operation(jp_stream *stream, const struct operation *operation);

#endif
