/* Tables apart from their files: those of abbreviated files, as in TIFF, and those to copy. */
#include <string.h>

#include "jpeg/segments.h"
#include "nvjpeg/objects.h"

enum { MARKER_SOF2 = MARKER_SOF0 + 2, MARKER_SIZE = 2, SLOTS = 4 };

static struct segment_reader reader_of(const uint8_t *data, size_t size) {
    return (struct segment_reader){.data = data, .size = size, .position = MARKER_SIZE};
}

bool reaches_a_scan(const uint8_t *data, size_t size) {
    struct segment_reader reader = reader_of(data, size);
    struct segment segment = {0};
    while (next_header_segment(&reader, &segment)) continue;
    return segment.marker == MARKER_SOS;
}

nvjpegStatus_t keep_tables(struct bytes_held *tables, const uint8_t *data, size_t size) {
    if (size < MARKER_SIZE || data[0] != 0xFF || data[1] != MARKER_SOI ||
        reaches_a_scan(data, size))
        return NVJPEG_STATUS_BAD_JPEG;
    struct segment_reader reader = reader_of(data, size);
    size_t end = MARKER_SIZE;
    for (struct segment segment; next_header_segment(&reader, &segment);) end = reader.position;
    return bytes_assign(tables, data + MARKER_SIZE, end - MARKER_SIZE);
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
    for (const uint8_t *at = segment.data, *end = at + segment.size; at < end;) {
        bool wide = *at >> 4;
        if (end - at <= BLOCK_SAMPLES << wide) return;
        at = read_table(at + 1, wide, slots[*at % SLOTS]);
    }
}

/* Notes the steps in each slot, and the slot of each of the first three components (T.81, B.2.2).
 * A component that the frame lacks takes the slot of the one before it. */
bool read_quantizers(const uint8_t *data, size_t size, uint8_t quantizers[2][BLOCK_SAMPLES]) {
    enum { FIRST_SLOT_AT = 8, COMPONENT_SIZE = 3 };
    uint8_t slots[SLOTS][BLOCK_SAMPLES] = {0}, slot_of[3] = {0};
    struct segment_reader reader = reader_of(data, size);
    for (struct segment segment; next_header_segment(&reader, &segment);) {
        if (segment.marker == MARKER_DQT) read_tables(segment, slots);
        unsigned process = segment.marker & ~8U; /* the bit for arithmetic coding */
        if (process < MARKER_SOF0 || process > MARKER_SOF2) continue;
        for (size_t i = 0, at = FIRST_SLOT_AT; i < 3 && at < segment.size;
             i++, at += COMPONENT_SIZE) {
            memset(slot_of + i, segment.data[at] % SLOTS, 3 - i);
        }
    }
    memcpy(quantizers[0], slots[slot_of[0]], BLOCK_SAMPLES);
    memcpy(quantizers[1], slots[slot_of[1]], BLOCK_SAMPLES);
    return !memchr(quantizers, 0, 2 * sizeof *quantizers) &&
           memcmp(quantizers[1], slots[slot_of[2]], BLOCK_SAMPLES) == 0;
}
