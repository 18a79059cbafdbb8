/* Finds the segments of one kind among a file's headers. */
#ifndef JP_JPEG_METADATA_SEGMENTS_H
#define JP_JPEG_METADATA_SEGMENTS_H

#include <string.h>

#include "jpeg/segments.h"

struct segment_kind {
    unsigned marker;
    const char *prefix;
    size_t prefix_size;
};

/* The name's closing zero is part of the prefix. */
#define NAMED_SEGMENT(number, name)                                                                \
    { MARKER_APP0 + (number), name, sizeof(name) }

/* Anything but a JPEG file reads as one without segments. */
static inline struct segment_reader read_headers_of(const uint8_t *file, size_t size) {
    bool is_jpeg = file && size >= 2 && file[0] == 0xff && file[1] == MARKER_SOI;
    return (struct segment_reader){.data = file, .size = is_jpeg ? size : 0};
}

/* Returns false from the first scan on. */
static inline bool next_of_kind(struct segment_reader *reader, const struct segment_kind *kind,
                                struct segment *segment) {
    while (next_segment(reader, segment) && segment->marker != MARKER_SOS &&
           segment->marker != MARKER_EOI) {
        if (segment->marker == kind->marker && segment->size >= kind->prefix_size &&
            !memcmp(segment->data, kind->prefix, kind->prefix_size)) {
            return true;
        }
    }
    reader->position = reader->size;
    return false;
}

#endif
