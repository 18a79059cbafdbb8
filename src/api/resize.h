/* What jp_resize shares with jp_load. */
#ifndef JP_API_RESIZE_H
#define JP_API_RESIZE_H

#include "api/context.h"
#include "operations/resize_task.h"

jp_status check_filter_and_order(jp_filter filter, jp_pass_order order);

/* Runs the first `count` of the stream's resize_tasks. `values` is as in a resize_batch. */
jp_status run_resize_tasks(jp_stream *stream, size_t count, const uint32_t *values);

#endif
