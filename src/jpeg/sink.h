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

static inline void put_bytes(struct sink *sink, const void *bytes, size_t size) {
    if (sink->data) memcpy(sink->data + sink->size, bytes, size);
    sink->size += size;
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

#endif
