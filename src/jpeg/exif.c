#include "jpeg/exif.h"

#include <stdbool.h>

enum { TAG_ORIENTATION = 0x0112, TYPE_SHORT = 3, TYPE_LONG = 4, ENTRY_BYTES = 12 };

struct tiff {
    const uint8_t *data;
    size_t size;
    bool big_endian;
};

/* Zero for a number that lies outside the data. */
static uint32_t read_number(const struct tiff *tiff, size_t at, unsigned bytes) {
    if (at > tiff->size || tiff->size - at < bytes) return 0;
    uint32_t value = 0;
    for (unsigned i = 0; i < bytes; i++) {
        value = value << 8 | tiff->data[at + (tiff->big_endian ? i : bytes - 1 - i)];
    }
    return value;
}

unsigned exif_orientation(const uint8_t *data, size_t size) {
    if (size < 8 || data[0] != data[1] || (data[0] != 'M' && data[0] != 'I')) return 0;
    struct tiff tiff = {data, size, data[0] == 'M'};
    size_t directory = read_number(&tiff, 4, 4), entry = directory + 2;
    for (uint32_t left = read_number(&tiff, directory, 2); left && entry < size; left--) {
        uint32_t type = read_number(&tiff, entry + 2, 2);
        if (read_number(&tiff, entry, 2) == TAG_ORIENTATION &&
            (type == TYPE_SHORT || type == TYPE_LONG)) {
            uint32_t value = read_number(&tiff, entry + 8, type == TYPE_SHORT ? 2 : 4);
            return value <= 8 ? value : 0;
        }
        entry += ENTRY_BYTES;
    }
    return 0;
}
