#include "bytes.h"

#include <stdlib.h>
#include <string.h>

#include "suite.h"

bytes bytes_copy(const void *data, size_t size) {
    bytes file = {allocate(size), size};
    memcpy(file.data, data, size);
    return file;
}

/* Replaces `removed` bytes at `at` with `added` zeros. */
static void splice(bytes *file, size_t at, size_t removed, size_t added) {
    assert_true(at + removed <= file->size);
    size_t tail = file->size - at - removed;
    bytes edited = {allocate(at + added + tail), at + added + tail};
    memcpy(edited.data, file->data, at);
    memcpy(edited.data + at + added, file->data + at + removed, tail);
    free(file->data);
    *file = edited;
}

void bytes_insert(bytes *file, size_t at, const void *data, size_t size) {
    splice(file, at, 0, size);
    memcpy(file->data + at, data, size);
}

void bytes_insert_repeated(bytes *file, size_t at, uint8_t value, size_t count) {
    splice(file, at, 0, count);
    memset(file->data + at, value, count);
}

void bytes_remove(bytes *file, size_t at, size_t size) {
    splice(file, at, size, 0);
}

void bytes_truncate(bytes *file, size_t size) {
    bytes_remove(file, size, file->size - size);
}

size_t segment_size(bytes file, size_t at) {
    uint8_t marker = file.data[at + 1];
    if (marker >= MARKER_RST0 && marker <= MARKER_EOI) return MARKER_SIZE;
    return MARKER_SIZE + (size_t)(file.data[at + 2] << 8 | file.data[at + 3]);
}

/* Searches after the segment at `at`; returns the file's size if there is no such marker. */
static size_t next_marker(bytes file, size_t at, uint8_t marker) {
    for (at += segment_size(file, at); at + 1 < file.size;) {
        uint8_t code = file.data[at + 1];
        bool is_marker = file.data[at] == 0xFF && code != 0 && code != 0xFF;
        if (is_marker && code == marker) return at;
        at += is_marker ? segment_size(file, at) : 1;
    }
    return file.size;
}

size_t marker_offset(bytes file, uint8_t marker, unsigned index) {
    size_t at = 0;
    for (unsigned i = 0; i <= index; i++) {
        at = next_marker(file, at, marker);
        assert_true(at < file.size);
    }
    return at;
}

unsigned marker_count(bytes file, uint8_t marker) {
    unsigned count = 0;
    for (size_t at = 0; (at = next_marker(file, at, marker)) < file.size;) count++;
    return count;
}

size_t scan_data_offset(bytes file, unsigned scan) {
    size_t at = marker_offset(file, MARKER_SOS, scan);
    return at + segment_size(file, at);
}

static void put_integer(uint8_t *to, uint32_t value, unsigned size, bool big_endian) {
    for (unsigned i = 0; i < size; i++) to[big_endian ? size - 1 - i : i] = value >> 8 * i & 0xFF;
}

void insert_segment(bytes *file, size_t at, uint8_t marker, const void *payload, size_t size) {
    uint8_t header[SEGMENT_HEADER_SIZE] = {0xFF, marker};
    put_integer(header + MARKER_SIZE, (uint32_t)size + 2, 2, true);
    bytes_insert(file, at, payload, size);
    bytes_insert(file, at, header, sizeof header);
}

void remove_segments(bytes *file, uint8_t marker) {
    do {
        size_t at = marker_offset(*file, marker, 0);
        bytes_remove(file, at, segment_size(*file, at));
    } while (marker_count(*file, marker));
}

static void put_short_tag(uint8_t *entry, uint16_t tag, uint32_t value, bool big_endian) {
    enum { TIFF_SHORT = 3 };
    put_integer(entry, tag, 2, big_endian);
    put_integer(entry + 2, TIFF_SHORT, 2, big_endian);
    put_integer(entry + 4, 1, 4, big_endian);
    put_integer(entry + 8, value, 2, big_endian);
}

/* Another tag comes first, so that a reader has to search. */
void insert_exif_orientation(bytes *file, unsigned orientation, bool big_endian) {
    enum { TIFF_MAGIC = 42, DIRECTORY = 8, ENTRY_SIZE = 12, COMPRESSION = 259, ORIENTATION = 274 };
    uint8_t payload[6 + DIRECTORY + 2 + 2 * ENTRY_SIZE + 4] = "Exif";
    uint8_t *tiff = payload + 6;
    tiff[0] = tiff[1] = big_endian ? 'M' : 'I';
    put_integer(tiff + 2, TIFF_MAGIC, 2, big_endian);
    put_integer(tiff + 4, DIRECTORY, 4, big_endian);
    put_integer(tiff + DIRECTORY, 2, 2, big_endian);
    put_short_tag(tiff + DIRECTORY + 2, COMPRESSION, 6, big_endian);
    put_short_tag(tiff + DIRECTORY + 2 + ENTRY_SIZE, ORIENTATION, orientation, big_endian);
    insert_segment(file, MARKER_SIZE, MARKER_APP1, payload, sizeof payload);
}

void set_frame_size(bytes file, uint8_t frame_marker, uint16_t width, uint16_t height) {
    uint8_t *frame = file.data + marker_offset(file, frame_marker, 0) + SEGMENT_HEADER_SIZE;
    put_integer(frame + 1, height, 2, true);
    put_integer(frame + 3, width, 2, true);
}
