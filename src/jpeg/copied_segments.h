/* The start of a lossless job's file: its source's comments and application segments, in the order
 * and the form that `jpegtran -copy all` gives them, but for what would no longer be true. */
#ifndef JP_JPEG_COPIED_SEGMENTS_H
#define JP_JPEG_COPIED_SEGMENTS_H

#include "jpeg/decoding.h"

struct copying {
    const struct decoding *decoding;
    uint32_t strip;
    bool is_upright; /* the turn includes the file's orientation */
    size_t scan_end; /* of the first scan's data, if that is known; else 0 */
};

/* Adds all up to the new file's DQT. The status may be a warning about what is lost. */
jp_status copy_segments(const struct copying *job, struct buffer *start);

#endif
