/* Resizing on any back end, for jp_resize and jp_load. */
#ifndef JP_PIPELINE_RESIZE_H
#define JP_PIPELINE_RESIZE_H

#include "operations/resize_task.h"
#include "pipeline/operation.h"

/* A request of its own. */
jp_status resize_on_stream(jp_stream *stream, struct resize_task *tasks, size_t count);

/* Within a part. `middles` is as for gpu_resize. */
jp_status run_resizes(struct part *part, struct table *table, struct resize_task *tasks,
                      size_t count, jp_plane middles);

/* Unless it is in use. */
void drop_kept_table(jp_stream *stream);

#endif
