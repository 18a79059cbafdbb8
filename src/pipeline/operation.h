/* Requests for operations from images to images. They only queue kernels on the caller's stream, so
 * they end at once and never share a part. */
#ifndef JP_PIPELINE_OPERATION_H
#define JP_PIPELINE_OPERATION_H

#include "gpu/operation.h"
#include "pipeline/request.h"

/* How one call does its items, from `first` up to `end`. */
struct items {
    const void *call;
    size_t count;
    /* The most that an item takes of the table, as `work.device`, and of other device memory. */
    struct need (*need)(const void *call, size_t index);
    jp_status (*run)(const void *call, struct part *part, struct table *table, size_t first,
                     size_t end);
};

/* On the CPU it runs all the items at once, without a table. */
jp_status run_items(jp_stream *stream, const struct items *items);

#endif
