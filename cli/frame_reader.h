/* Takes frames, raw or JPEG, from a file or a pipe as they arrive. */
#ifndef CLI_FRAME_READER_H
#define CLI_FRAME_READER_H

#include "picture.h"

#include <stdatomic.h>

typedef struct frame_reader {
    /* Set by the caller. */
    jp_stream *stream;
    const options *call;
    const output_format *format;
    const picture *model;   /* has the input, and the shape of raw frames */
    atomic_bool is_stopped; /* by any thread, to end a wait */

    bool has_ended;
    char *problem; /* why it has, unless the input simply did */

    int descriptor;
    uint64_t frames;
    picture partial; /* a raw frame, and how much of it has arrived */
    size_t filled;
    jp_splitter *splitter;
    uint8_t *piece;
    bool has_fed_all;
} frame_reader;

/* Ends at once if it cannot. */
void frame_reader_open(frame_reader *reader);

/* Gives the next frame, which may have failed: described, and its pixels or its file in memory.
 * Returns false at the end or, unless `waits`, once the input has paused. */
bool frame_reader_next(frame_reader *reader, bool waits, picture *frame);

/* Leaves `problem` for the caller to free. */
void frame_reader_close(frame_reader *reader);

#endif
