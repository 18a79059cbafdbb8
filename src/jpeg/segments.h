/* Steps through a file's marker segments (T.81, B.1.1), as tolerantly as libjpeg-turbo does. */
#ifndef JP_JPEG_SEGMENTS_H
#define JP_JPEG_SEGMENTS_H

#include "base/buffer.h"

enum marker {
    MARKER_TEM = 0x01,
    MARKER_SOF0 = 0xc0,
    MARKER_DHT = 0xc4,
    MARKER_DAC = 0xcc,
    MARKER_SOF15 = 0xcf,
    MARKER_RST0 = 0xd0,
    MARKER_RST7 = 0xd7,
    MARKER_SOI = 0xd8,
    MARKER_EOI = 0xd9,
    MARKER_SOS = 0xda,
    MARKER_DQT = 0xdb,
    MARKER_DNL = 0xdc,
    MARKER_DRI = 0xdd,
    MARKER_APP0 = 0xe0,
    MARKER_APP15 = 0xef,
    MARKER_COM = 0xfe
};

struct segment {
    unsigned marker;
    const uint8_t *data; /* after the length */
    size_t size;
    bool bad_length; /* below 2, which counts as empty */
};

struct segment_reader {
    const uint8_t *data;
    size_t size, position;
    bool skipped_junk;
};

/* Returns false when the file ends before a whole segment. */
bool next_segment(struct segment_reader *reader, struct segment *segment);

/* The same, and false from the first scan on. */
static inline bool next_header_segment(struct segment_reader *reader, struct segment *segment) {
    return next_segment(reader, segment) && segment->marker != MARKER_SOS &&
           segment->marker != MARKER_EOI;
}

bool has_marker_ahead(const struct segment_reader *reader);

/* Moves past entropy-coded data, to the marker that closes it or to the end of the file. */
void skip_entropy_data(struct segment_reader *reader);

/* `prefix` is a string literal, whose closing zero is not compared. */
#define segment_starts_with(segment, prefix)                                                       \
    ((segment)->size >= sizeof(prefix) - 1 && !memcmp((segment)->data, prefix, sizeof(prefix) - 1))

#endif
