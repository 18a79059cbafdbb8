/* What `convert` does to a batch of pictures between decoding and writing. */
#ifndef CLI_STEPS_H
#define CLI_STEPS_H

#include "picture.h"

/* Where pixels should be when the steps begin. */
jp_memory steps_memory(const options *call, const output_format *format);

/* What of a picture is to reach the output: HOLDS_GRAY and the like. */
unsigned steps_holds(const options *call, const output_format *format);

/* Adds the memory that the steps will take to the picture's counts, or fails a picture that they
 * would make too large. */
void steps_measure(picture *item, const options *call, const output_format *format);

/* Takes decoded files, and raw frames in pinned memory. On return those that have not failed
 * are ready to be written. */
void steps_run(jp_stream *stream, picture *const *items, size_t count, const options *call,
               const output_format *format);

#endif
