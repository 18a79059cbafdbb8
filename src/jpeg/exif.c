#include "jpeg/exif.h"

#include <string.h>

#include "base/sizes.h"
#include "jpeg/segments.h"

enum { TYPE_SHORT = 3, TYPE_LONG = 4, HEADER_BYTES = 8, ENTRY_BYTES = 12 };

enum tag {
    TAG_IMAGE_WIDTH = 0x0100,
    TAG_IMAGE_HEIGHT = 0x0101,
    TAG_STRIP_OFFSETS = 0x0111,
    TAG_ORIENTATION = 0x0112,
    TAG_STRIP_SIZES = 0x0117,
    TAG_THUMBNAIL_OFFSET = 0x0201,
    TAG_THUMBNAIL_SIZE = 0x0202,
    TAG_EXIF_DIRECTORY = 0x8769,
    TAG_PIXEL_WIDTH = 0xa002,
    TAG_PIXEL_HEIGHT = 0xa003
};

struct tiff {
    const uint8_t *data;
    size_t size;
    bool big_endian;
};

/* An entry's integers. A count of 0 stands for an entry that is missing. */
struct field {
    size_t at, count;
    unsigned bytes;
};

static bool lies_inside(const struct tiff *tiff, size_t at, size_t bytes) {
    return at <= tiff->size && tiff->size - at >= bytes;
}

/* Zero for a number that lies outside the data. */
static uint32_t read_number(const struct tiff *tiff, size_t at, unsigned bytes) {
    if (!lies_inside(tiff, at, bytes)) return 0;
    uint32_t value = 0;
    for (unsigned i = 0; i < bytes; i++) {
        value = value << 8 | tiff->data[at + (tiff->big_endian ? i : bytes - 1 - i)];
    }
    return value;
}

/* Returns the first directory's place, or 0. */
static size_t open_tiff(struct tiff *tiff, const uint8_t *data, size_t size) {
    if (size < HEADER_BYTES || data[0] != data[1] || (data[0] != 'M' && data[0] != 'I')) return 0;
    *tiff = (struct tiff){data, size, data[0] == 'M'};
    size_t directory = read_number(tiff, 4, 4);
    return lies_inside(tiff, directory, 2) ? directory : 0;
}

/* Where the offset of the next directory lies. */
static size_t link_of(const struct tiff *tiff, size_t directory) {
    return directory + 2 + (size_t)read_number(tiff, directory, 2) * ENTRY_BYTES;
}

static struct field find_field(const struct tiff *tiff, size_t directory, enum tag tag) {
    size_t end = directory ? min_size(link_of(tiff, directory), tiff->size) : 0;
    for (size_t entry = directory + 2; entry < end; entry += ENTRY_BYTES) {
        uint32_t type = read_number(tiff, entry + 2, 2);
        if (read_number(tiff, entry, 2) != tag || (type != TYPE_SHORT && type != TYPE_LONG)) {
            continue;
        }
        struct field field = {entry + 8, 1, type == TYPE_SHORT ? 2 : 4};
        /* Other tags have one value, whatever their count says. */
        if (tag == TAG_STRIP_OFFSETS || tag == TAG_STRIP_SIZES) {
            field.count = min_size(read_number(tiff, entry + 4, 4), tiff->size);
        }
        if (field.count * field.bytes > 4) field.at = read_number(tiff, field.at, 4);
        return field;
    }
    return (struct field){0};
}

static uint32_t read_item(const struct tiff *tiff, struct field field, size_t index) {
    return index < field.count ? read_number(tiff, field.at + index * field.bytes, field.bytes) : 0;
}

static uint32_t read_tag(const struct tiff *tiff, size_t directory, enum tag tag) {
    return read_item(tiff, find_field(tiff, directory, tag), 0);
}

unsigned exif_orientation(const uint8_t *data, size_t size) {
    struct tiff tiff;
    size_t directory = open_tiff(&tiff, data, size);
    uint32_t value = directory ? read_tag(&tiff, directory, TAG_ORIENTATION) : 0;
    return value <= 8 ? value : 0;
}

/* Returns the size of a JPEG file at `at`, which may be cut short by the end of the data, or 0.
 * `searched` gets how far that took, so that a search stays linear. */
static size_t embedded_jpeg_size(const struct tiff *tiff, size_t at, size_t *searched) {
    *searched = 1;
    if (!lies_inside(tiff, at, 3) || memcmp(tiff->data + at, "\xff\xd8\xff", 3) != 0) return 0;
    struct segment_reader reader = {tiff->data + at, tiff->size - at, 2, false};
    struct segment segment = {0};
    bool scanned = false;
    while (reader.size - reader.position >= 2 && reader.data[reader.position] == 0xff &&
           reader.data[reader.position + 1] >= MARKER_SOF0 &&
           reader.data[reader.position + 1] != 0xff && segment.marker != MARKER_EOI &&
           next_segment(&reader, &segment)) {
        if (segment.marker != MARKER_SOS) continue;
        scanned = true;
        skip_entropy_data(&reader);
    }
    *searched = reader.position;
    return scanned ? reader.position : 0;
}

size_t exif_size_to_keep(const uint8_t *data, size_t size) {
    struct tiff tiff;
    size_t first = open_tiff(&tiff, data, size), searched;
    if (!first) return 0;
    size_t second = read_number(&tiff, link_of(&tiff, first), 4);
    size_t at = read_tag(&tiff, second, TAG_THUMBNAIL_OFFSET);
    size_t end = at + embedded_jpeg_size(&tiff, at, &searched);
    if (end == at || at < max_size(link_of(&tiff, first), link_of(&tiff, second)) + 4) return size;
    while (end < size && (data[end] == 0 || data[end] == 0xff)) end++;
    return end == size ? at : size;
}

static void write_tag(uint8_t *data, const struct tiff *tiff, size_t directory, enum tag tag,
                      uint32_t value) {
    struct field field = find_field(tiff, directory, tag);
    for (unsigned i = 0; i < field.bytes && lies_inside(tiff, field.at, field.bytes); i++) {
        data[field.at + (tiff->big_endian ? field.bytes - 1 - i : i)] = (uint8_t)(value >> 8 * i);
    }
}

static void erase(uint8_t *data, const struct tiff *tiff, size_t at, size_t size) {
    if (at >= HEADER_BYTES && at < tiff->size)
        memset(data + at, 0, min_size(size, tiff->size - at));
}

/* An uncompressed thumbnail. Strips that overlap could otherwise take quadratic time. */
static void erase_strips(uint8_t *data, const struct tiff *tiff, size_t directory) {
    struct field offsets = find_field(tiff, directory, TAG_STRIP_OFFSETS);
    struct field sizes = find_field(tiff, directory, TAG_STRIP_SIZES);
    for (size_t i = 0, erased = 0; i < offsets.count && erased < tiff->size; i++) {
        size_t size = read_item(tiff, sizes, i);
        erase(data, tiff, read_item(tiff, offsets, i), size);
        erased += size;
    }
}

/* Found by their content, since each maker's note lists its previews in its own way. */
static void erase_jpeg_files(uint8_t *data, const struct tiff *tiff) {
    for (size_t at = 0, searched; at < tiff->size; at += searched) {
        const uint8_t *found = memchr(data + at, 0xff, tiff->size - at);
        if (!found) return;
        at = (size_t)(found - data);
        erase(data, tiff, at, embedded_jpeg_size(tiff, at, &searched));
    }
}

void update_exif(uint8_t *data, size_t size, uint32_t width, uint32_t height, bool upright) {
    struct tiff tiff;
    size_t first = open_tiff(&tiff, data, size);
    if (!first) return;
    size_t link = link_of(&tiff, first), second = read_number(&tiff, link, 4);
    size_t details = read_tag(&tiff, first, TAG_EXIF_DIRECTORY);
    erase_jpeg_files(data, &tiff);
    erase(data, &tiff, read_tag(&tiff, second, TAG_THUMBNAIL_OFFSET),
          read_tag(&tiff, second, TAG_THUMBNAIL_SIZE));
    erase_strips(data, &tiff, second);
    erase(data, &tiff, link, 4);
    if (upright) write_tag(data, &tiff, first, TAG_ORIENTATION, 1);
    write_tag(data, &tiff, first, TAG_IMAGE_WIDTH, width);
    write_tag(data, &tiff, first, TAG_IMAGE_HEIGHT, height);
    write_tag(data, &tiff, details, TAG_PIXEL_WIDTH, width);
    write_tag(data, &tiff, details, TAG_PIXEL_HEIGHT, height);
}
