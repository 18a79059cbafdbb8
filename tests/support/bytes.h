/* A file in memory, and edits to a JPEG file's segments. */
#ifndef TESTS_BYTES_H
#define TESTS_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* `data` comes from malloc and has no spare room, so that AddressSanitizer sees an over-read. */
typedef struct bytes {
    uint8_t *data;
    size_t size;
} bytes;

bytes bytes_copy(const void *data, size_t size);
void bytes_insert(bytes *file, size_t at, const void *data, size_t size);
void bytes_insert_repeated(bytes *file, size_t at, uint8_t value, size_t count);
void bytes_remove(bytes *file, size_t at, size_t size);
void bytes_truncate(bytes *file, size_t size);

enum {
    MARKER_SOF0 = 0xC0,
    MARKER_SOF1 = 0xC1,
    MARKER_SOF2 = 0xC2,
    MARKER_SOF3 = 0xC3,
    MARKER_DHT = 0xC4,
    MARKER_RST0 = 0xD0,
    MARKER_EOI = 0xD9,
    MARKER_SOS = 0xDA,
    MARKER_DQT = 0xDB,
    MARKER_APP0 = 0xE0,
    MARKER_APP1 = 0xE1,
    MARKER_APP2 = 0xE2,
    MARKER_APP13 = 0xED,
    MARKER_APP14 = 0xEE,
    MARKER_COM = 0xFE
};

enum { MARKER_SIZE = 2, SEGMENT_HEADER_SIZE = 4 };

/* The offset of a marker's occurrence number `index` in a sound file. It must exist. */
size_t marker_offset(bytes file, uint8_t marker, unsigned index);
unsigned marker_count(bytes file, uint8_t marker);

/* The marker, the length field and the payload of the segment at `at`. */
size_t segment_size(bytes file, size_t at);

/* The offset of a scan's first byte of entropy-coded data. */
size_t scan_data_offset(bytes file, unsigned scan);

void insert_segment(bytes *file, size_t at, uint8_t marker, const void *payload, size_t size);
void remove_segments(bytes *file, uint8_t marker);
void insert_exif_orientation(bytes *file, unsigned orientation, bool big_endian);
void set_frame_size(bytes file, uint8_t frame_marker, uint16_t width, uint16_t height);

#endif
