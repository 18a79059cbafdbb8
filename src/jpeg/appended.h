/* What follows a JPEG file's end marker: parts of the same picture, or the next frame of a stream.
 */
#ifndef JP_JPEG_APPENDED_H
#define JP_JPEG_APPENDED_H

#include "base/buffer.h"

enum { FRAME_START_BYTES = 4, MOST_APPENDED_PICTURES = 16 };

/* What a file's headers claim as their own. */
struct appended {
    uint64_t bytes;                          /* straight after its end: a gain map or a video */
    uint64_t starts[MOST_APPENDED_PICTURES]; /* from the file's start: MPF's further pictures */
    unsigned count;
    bool has_exif;
};

struct appended find_appended(struct view file);

/* The place of the first SOI that a usual marker follows, from `from` on and before `end`; else
 * `end`. It may look at bytes beyond that. */
size_t find_frame_start(struct view bytes, size_t from, size_t end);

#define FURTHER_FRAMES "only the first of the file's JPEG frames is read"

/* `end` is just past the end marker. */
bool is_followed_by_frame(struct view file, size_t end);

#endif
