#include "jpeg/segments.h"

#include <string.h>

static bool is_restart(unsigned marker) {
    return marker >= MARKER_RST0 && marker <= MARKER_RST7;
}

/* Where the code of the next marker lies, or the file's size. */
static size_t find_marker_code(const struct segment_reader *reader, size_t from) {
    while (from < reader->size) {
        const uint8_t *found = memchr(reader->data + from, 0xff, reader->size - from);
        if (!found) break;
        from = (size_t)(found - reader->data);
        while (from < reader->size && reader->data[from] == 0xff) from++;
        if (from < reader->size && reader->data[from] != 0) return from;
    }
    return reader->size;
}

bool has_marker_ahead(const struct segment_reader *reader) {
    return find_marker_code(reader, reader->position) < reader->size;
}

bool next_segment(struct segment_reader *reader, struct segment *segment) {
    size_t code_at = find_marker_code(reader, reader->position);
    if (code_at == reader->size) return false;
    size_t fill_at = code_at; /* any number of 0xff bytes may come before a marker */
    while (fill_at > reader->position && reader->data[fill_at - 1] == 0xff) fill_at--;
    if (fill_at > reader->position) reader->skipped_junk = true;

    unsigned marker = reader->data[code_at];
    size_t at = code_at + 1, size = 0, length = 2;
    if (marker != MARKER_TEM && (marker < MARKER_RST0 || marker > MARKER_EOI)) {
        if (reader->size - at < 2) return false;
        length = big_endian_16(reader->data + at);
        at += 2, size = length < 2 ? 0 : length - 2;
        if (reader->size - at < size) return false;
    }
    *segment = (struct segment){marker, reader->data + at, size, length < 2};
    reader->position = at + size;
    return true;
}

void skip_entropy_data(struct segment_reader *reader) {
    size_t code_at = find_marker_code(reader, reader->position);
    while (code_at < reader->size && is_restart(reader->data[code_at])) {
        code_at = find_marker_code(reader, code_at + 1);
    }
    reader->position = code_at < reader->size ? code_at - 1 : reader->size;
}
