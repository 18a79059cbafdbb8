/* Tables apart from their files: those of abbreviated files, as in TIFF, and those to copy. */
#include <string.h>

#include "nvjpeg/objects.h"

enum { SOF0 = 0xC0, SOF2 = 0xC2, SOI = 0xD8, SOS = 0xDA, DQT = 0xDB, MARKER_SIZE = 2, SLOTS = 4 };

struct segment {
    uint8_t marker;
    const uint8_t *payload, *end;
};

/* Moves on to the segment after this one. False at the first scan, or where the segments stop. */
static bool next_segment(struct segment *segment, const uint8_t *file_end) {
    const uint8_t *at = segment->end;
    while (file_end - at >= 4 && (at[0] != 0xFF || at[1] == 0xFF || at[1] == 0)) at++;
    if (file_end - at < 4) return false;
    ptrdiff_t length = at[2] << 8 | at[3];
    if (length < 2 || length > file_end - at - MARKER_SIZE) return false;
    *segment = (struct segment){at[1], at + 4, at + MARKER_SIZE + length};
    return at[1] != SOS;
}

bool reaches_a_scan(const uint8_t *data, size_t size) {
    struct segment segment = {.end = data + MARKER_SIZE};
    while (next_segment(&segment, data + size)) continue;
    return segment.marker == SOS;
}

nvjpegStatus_t keep_tables(struct bytes_held *tables, const uint8_t *data, size_t size) {
    if (size < MARKER_SIZE || data[0] != 0xFF || data[1] != SOI) return NVJPEG_STATUS_BAD_JPEG;
    struct segment segment = {.end = data + MARKER_SIZE};
    while (next_segment(&segment, data + size)) continue;
    if (segment.marker == SOS) return NVJPEG_STATUS_BAD_JPEG;
    return bytes_assign(tables, data + MARKER_SIZE, (size_t)(segment.end - data) - MARKER_SIZE);
}

void prepend_tables(uint8_t *to, const struct bytes_held *tables) {
    if (!tables->size) return;
    memmove(to, to + tables->size, MARKER_SIZE);
    memcpy(to + MARKER_SIZE, tables->data, tables->size);
}

/* Reads steps in zig-zag order into rows. One that does not fit a byte becomes 0. */
static const uint8_t *read_table(const uint8_t *at, bool wide, uint8_t *table) {
    for (int diagonal = 0; diagonal < 15; diagonal++) {
        for (int i = 0; i <= diagonal; i++) {
            int row = diagonal % 2 ? i : diagonal - i, column = diagonal - row;
            if (row >= 8 || column >= 8) continue;
            table[row * 8 + column] = wide && at[0] ? 0 : at[wide];
            at += 1 + wide;
        }
    }
    return at;
}

static void read_tables(struct segment segment, uint8_t slots[SLOTS][BLOCK_SAMPLES]) {
    for (const uint8_t *at = segment.payload; at < segment.end;) {
        bool wide = *at >> 4;
        if (segment.end - at <= BLOCK_SAMPLES << wide) return;
        at = read_table(at + 1, wide, slots[*at % SLOTS]);
    }
}

bool read_quantizers(const uint8_t *data, size_t size, uint8_t quantizers[2][BLOCK_SAMPLES]) {
    enum { FIRST_SLOT_AT = 8, COMPONENT_SIZE = 3 };
    uint8_t slots[SLOTS][BLOCK_SAMPLES] = {0}, slot_of[3] = {0};
    struct segment segment = {.end = data + MARKER_SIZE};
    while (next_segment(&segment, data + size)) {
        if (segment.marker == DQT) read_tables(segment, slots);
        int process = segment.marker & ~8; /* the bit for arithmetic coding */
        if (process < SOF0 || process > SOF2) continue;
        for (ptrdiff_t i = 0, at = FIRST_SLOT_AT; i < 3 && at < segment.end - segment.payload;
             i++, at += COMPONENT_SIZE) {
            memset(slot_of + i, segment.payload[at] % SLOTS, (size_t)(3 - i));
        }
    }
    memcpy(quantizers[0], slots[slot_of[0]], BLOCK_SAMPLES);
    memcpy(quantizers[1], slots[slot_of[1]], BLOCK_SAMPLES);
    return !memchr(quantizers, 0, 2 * sizeof *quantizers) &&
           memcmp(quantizers[1], slots[slot_of[2]], BLOCK_SAMPLES) == 0;
}
