/* Reads the TIFF structure that EXIF and MPF have: directories of tagged entries. */
#ifndef JP_METADATA_TIFF_H
#define JP_METADATA_TIFF_H

#include "base/buffer.h"

enum { TIFF_HEADER_BYTES = 8, ENTRY_BYTES = 12 };

enum { TYPE_SHORT = 3, TYPE_LONG = 4, TYPE_RATIONAL = 5 };

struct tiff {
    struct view all; /* from the byte-order mark on */
    bool big_endian;
    size_t first; /* directory; 0 if there is none */
};

struct entry {
    uint16_t tag, type;
    uint32_t count;
    struct view value;
};

struct tiff open_tiff(struct view all);

/* Of 1 to 8 bytes. */
uint64_t tiff_number(const struct tiff *tiff, const uint8_t *at, unsigned bytes);

/* Those that lie inside the data. The directory at 0 has none. */
size_t count_entries(const struct tiff *tiff, size_t directory);

/* False for one of an unknown type, without a value, or whose value lies outside the data. */
bool read_entry(const struct tiff *tiff, size_t directory, size_t index, struct entry *entry);

/* The last of that tag, as Pillow takes it. Its count is 0 if there is none. */
struct entry find_entry(const struct tiff *tiff, size_t directory, unsigned tag);

/* An entry's first value, in any type of number. NaN for bytes, text or a missing entry. */
double number_in(const struct tiff *tiff, const struct entry *entry);

#endif
