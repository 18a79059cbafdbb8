/* What the calls on a stream share. */
#ifndef JP_API_CALL_H
#define JP_API_CALL_H

#include "base/options.h"
#include "image/overlap.h"
#include "pipeline/context.h"

/* A call that may use the device runs between these. `name` is for profilers. */
void call_begin(jp_context *context, const char *name);

/* Returns the status. */
jp_status call_end(jp_context *context, jp_status status);

/* For a submission: clears the place for the request, which must be there. */
jp_status check_ending(struct ending ending);

jp_status check_decoding_route(jp_route route);
jp_status check_colors(jp_colors colors);
jp_status read_decode_options(jp_decode_options *options, const jp_decode_options *given);
jp_status check_filter_and_order(jp_filter filter, jp_pass_order order);

/* Adds the planes of a sound image to a list for find_overlap. */
jp_status add_footprints(struct array *list, size_t *count, const struct device *device,
                         const jp_image *image, bool written, size_t owner);

#endif
