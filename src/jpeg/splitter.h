/* Finds the frames of a stream by walking their segments and scans, so that a thumbnail inside one
 * is no frame. After damage it looks for the start of the next. */
#ifndef JP_JPEG_SPLITTER_H
#define JP_JPEG_SPLITTER_H

#include "jpeg/appended.h"

/* Zeroed, with `max_frame_bytes` set, it is ready. */
struct jp_splitter {
    uint64_t max_frame_bytes;
    struct buffer pending;
    uint64_t dropped; /* bytes of the stream before those */
    bool has_ended;

    size_t at; /* in `pending`, as are the other places */
    uint64_t next_index;
    bool is_in_frame;

    /* Within a frame. */
    size_t start;
    size_t unchecked; /* the latest segment, if the marker after it has yet to confirm its length */
    bool has_scan, is_appended;

    /* Between frames. */
    struct appended appended; /* of the latest, with its starts as places in the stream */
    uint64_t resume_at;       /* in the stream, after the bytes that it claims */
    bool is_in_lost_frame;
};

/* As jp_splitter_feed and jp_splitter_next, with checked arguments. */
jp_status feed_splitter(jp_splitter *splitter, struct view bytes);
jp_status next_frame(jp_splitter *splitter, jp_frame *frame);

#endif
