/* Where a file's headers are written. Without `data` it only measures them. */
#ifndef JP_JPEG_SINK_H
#define JP_JPEG_SINK_H

#include <string.h>

#include "jpeg/segments.h"

enum { MAX_SEGMENT_BYTES = 65533 }; /* after the length */

struct sink {
    uint8_t *data;
    size_t size;
};

/* Returns the copy, or null when measuring. */
static inline uint8_t *put_bytes(struct sink *sink, const void *bytes, size_t size) {
    uint8_t *copy = sink->data ? memcpy(sink->data + sink->size, bytes, size) : NULL;
    sink->size += size;
    return copy;
}

static inline void put_byte(struct sink *sink, unsigned value) {
    put_bytes(sink, &(uint8_t){(uint8_t)value}, 1);
}

static inline void put_16(struct sink *sink, size_t value) {
    put_bytes(sink, (uint8_t[]){(uint8_t)(value >> 8), (uint8_t)value}, 2);
}

static inline void begin_segment(struct sink *sink, unsigned marker, size_t size) {
    put_16(sink, 0xff00 | marker);
    put_16(sink, size + 2);
}

static inline uint8_t *put_segment(struct sink *sink, const struct segment *segment) {
    begin_segment(sink, segment->marker, segment->size);
    return put_bytes(sink, segment->data, segment->size);
}

#endif
