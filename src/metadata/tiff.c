#include "metadata/tiff.h"

#include <math.h>

enum meaning { NO_NUMBER, UNSIGNED, SIGNED, FRACTION, SIGNED_FRACTION, REAL };

static const struct {
    uint8_t bytes, meaning;
} TYPES[] = {
    [1] = {1, NO_NUMBER}, [2] = {1, NO_NUMBER},        [3] = {2, UNSIGNED},   [4] = {4, UNSIGNED},
    [5] = {8, FRACTION},  [6] = {1, SIGNED},           [7] = {1, NO_NUMBER},  [8] = {2, SIGNED},
    [9] = {4, SIGNED},    [10] = {8, SIGNED_FRACTION}, [11] = {4, REAL},      [12] = {8, REAL},
    [13] = {4, UNSIGNED}, [16] = {8, UNSIGNED},        [129] = {1, NO_NUMBER} /* UTF-8 */
};

uint64_t tiff_number(const struct tiff *tiff, const uint8_t *at, unsigned bytes) {
    uint64_t value = 0;
    for (unsigned i = 0; i < bytes; i++)
        value = value << 8 | at[tiff->big_endian ? i : bytes - 1 - i];
    return value;
}

struct tiff open_tiff(struct view all) {
    struct tiff tiff = {all, HAS_AT(all, 0, "MM"), 0};
    if (all.size >= TIFF_HEADER_BYTES && (tiff.big_endian || HAS_AT(all, 0, "II"))) {
        tiff.first = tiff_number(&tiff, all.data + 4, 4);
    }
    return tiff;
}

size_t count_entries(const struct tiff *tiff, size_t directory) {
    struct view rest = view_after(tiff->all, directory);
    if (!directory || rest.size < 2) return 0;
    return min_size(tiff_number(tiff, rest.data, 2), (rest.size - 2) / ENTRY_BYTES);
}

bool read_entry(const struct tiff *tiff, size_t directory, size_t index, struct entry *entry) {
    const uint8_t *at = tiff->all.data + directory + 2 + index * ENTRY_BYTES;
    *entry = (struct entry){.tag = (uint16_t)tiff_number(tiff, at, 2),
                            .type = (uint16_t)tiff_number(tiff, at + 2, 2),
                            .count = (uint32_t)tiff_number(tiff, at + 4, 4)};
    size_t size =
        entry->type < COUNT_OF(TYPES) ? (size_t)TYPES[entry->type].bytes * entry->count : 0;
    struct view rest =
        size > 4 ? view_after(tiff->all, tiff_number(tiff, at + 8, 4)) : (struct view){at + 8, 4};
    entry->value = (struct view){rest.data, size};
    return size && size <= rest.size;
}

struct entry find_entry(const struct tiff *tiff, size_t directory, unsigned tag) {
    struct entry entry;
    for (size_t i = count_entries(tiff, directory); i-- > 0;) {
        const uint8_t *at = tiff->all.data + directory + 2 + i * ENTRY_BYTES;
        if (tiff_number(tiff, at, 2) == tag && read_entry(tiff, directory, i, &entry)) return entry;
    }
    return (struct entry){0};
}

static double signed_number(const struct tiff *tiff, const uint8_t *at, unsigned bytes) {
    double value = (double)tiff_number(tiff, at, bytes), range = ldexp(1, 8 * (int)bytes);
    return value < range / 2 ? value : value - range;
}

static double real_number(uint64_t bits, unsigned bytes) {
    union {
        uint32_t bits;
        float value;
    } single = {(uint32_t)bits};
    union {
        uint64_t bits;
        double value;
    } twice = {bits};
    return bytes == 4 ? single.value : twice.value;
}

static double fraction(double above, double below) {
    return below != 0 ? above / below : NAN;
}

double number_in(const struct tiff *tiff, const struct entry *entry) {
    const uint8_t *at = entry->value.data;
    unsigned bytes = TYPES[entry->type].bytes;
    switch (entry->count ? TYPES[entry->type].meaning : NO_NUMBER) {
    case UNSIGNED: return (double)tiff_number(tiff, at, bytes);
    case SIGNED: return signed_number(tiff, at, bytes);
    case FRACTION:
        return fraction((double)tiff_number(tiff, at, 4), (double)tiff_number(tiff, at + 4, 4));
    case SIGNED_FRACTION:
        return fraction(signed_number(tiff, at, 4), signed_number(tiff, at + 4, 4));
    case REAL: return real_number(tiff_number(tiff, at, bytes), bytes);
    default: return NAN;
    }
}
