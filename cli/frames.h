/* Converts files and pipes of raw or JPEG frames, of any length, in bounded memory. */
#ifndef CLI_FRAMES_H
#define CLI_FRAMES_H

#include "journal.h"
#include "output_names.h"

/* Records every input in the open journal, in order. */
void frames_convert(jp_stream *stream, const options *call, const input_list *inputs,
                    const destination *to, journal *log);

#endif
