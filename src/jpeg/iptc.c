#include "jpeg/iptc.h"

#include "base/sizes.h"
#include "jpeg/metadata_segments.h"

enum {
    RESOURCE_OLD_THUMBNAIL = 0x0409,
    RESOURCE_THUMBNAIL = 0x040c,
    RESOURCE_ICC = 0x040f,
    RESOURCE_EXIF = 0x0422,
    RESOURCE_MORE_EXIF = 0x0423,
    RESOURCE_XMP = 0x0424
};

static const struct segment_kind PHOTOSHOP = NAMED_SEGMENT(13, "Photoshop 3.0");

/* The segments' contents as one run of bytes. */
struct cursor {
    struct segment_reader reader;
    const uint8_t *data;
    size_t left;
};

/* Returns how many of `size` bytes there were. */
static size_t take(struct cursor *cursor, struct sink *sink, size_t size) {
    size_t taken = 0;
    for (struct segment segment; taken < size;) {
        if (!cursor->left) {
            if (!next_of_kind(&cursor->reader, &PHOTOSHOP, &segment)) break;
            cursor->data = segment.data + PHOTOSHOP.prefix_size;
            cursor->left = segment.size - PHOTOSHOP.prefix_size;
        }
        size_t step = min_size(cursor->left, size - taken);
        put_bytes(sink, cursor->data, step);
        cursor->data += step, cursor->left -= step, taken += step;
    }
    return taken;
}

static bool read_bytes(struct cursor *cursor, struct sink sink, size_t size) {
    return take(cursor, &sink, size) == size;
}

static bool is_kept(unsigned id) {
    return id != RESOURCE_OLD_THUMBNAIL && id != RESOURCE_THUMBNAIL && id != RESOURCE_ICC &&
           id != RESOURCE_EXIF && id != RESOURCE_MORE_EXIF && id != RESOURCE_XMP;
}

/* A resource is a signature, an id, a counted name, a length and data; name and data are padded to
 * even sizes. `start` gets its place. Returns its size, or 0 if there are no more. */
static size_t next_kept_resource(struct cursor *cursor, struct cursor *start) {
    for (;;) {
        uint8_t head[7], length[4];
        *start = *cursor;
        if (!read_bytes(cursor, (struct sink){head, 0}, sizeof head)) return 0;
        size_t name_size = head[6] | 1;
        if (!read_bytes(cursor, (struct sink){0}, name_size) ||
            !read_bytes(cursor, (struct sink){length, 0}, sizeof length)) {
            return 0;
        }
        size_t size = (size_t)big_endian_16(length) << 16 | big_endian_16(length + 2);
        if (!read_bytes(cursor, (struct sink){0}, size)) return 0;
        size += take(cursor, &(struct sink){0}, size % 2);
        if (!memcmp(head, "8BIM", 4) && is_kept(big_endian_16(head + 4))) {
            return sizeof head + name_size + sizeof length + size;
        }
    }
}

void copy_iptc(struct sink *sink, const uint8_t *file, size_t size) {
    struct cursor first = {.reader = read_headers_of(file, size)}, cursor = first, resource;
    size_t total = 0, room = 0, left;
    while ((left = next_kept_resource(&cursor, &resource))) total += left;
    for (cursor = first; total;) {
        if (!left) left = next_kept_resource(&cursor, &resource);
        if (!room) {
            room = min_size(total, MAX_SEGMENT_BYTES - PHOTOSHOP.prefix_size);
            begin_segment(sink, PHOTOSHOP.marker, PHOTOSHOP.prefix_size + room);
            put_bytes(sink, PHOTOSHOP.prefix, PHOTOSHOP.prefix_size);
        }
        size_t step = take(&resource, sink, min_size(left, room));
        left -= step, room -= step, total -= step;
    }
}
