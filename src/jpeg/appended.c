#include "jpeg/appended.h"

#include "jpeg/metadata.h"
#include "metadata/tiff.h"
#include "metadata/xmp.h"

/* CIPA DC-007: a list of pictures, whose offsets count from its byte-order mark. */
static void read_picture_list(struct view list, size_t list_at, struct appended *appended) {
    enum { TAG_PICTURES = 0xb002, PICTURE_BYTES = 16, OFFSET_AT = 8 };
    struct tiff tiff = open_tiff(list);
    struct view pictures = find_entry(&tiff, tiff.first, TAG_PICTURES).value;
    for (; pictures.size >= PICTURE_BYTES && appended->count < MOST_APPENDED_PICTURES;
         pictures = view_after(pictures, PICTURE_BYTES)) {
        uint64_t offset = tiff_number(&tiff, pictures.data + OFFSET_AT, 4);
        if (offset) appended->starts[appended->count++] = list_at + offset;
    }
}

struct appended find_appended(struct view file) {
    struct segment_reader reader = {.data = file.data, .size = file.size};
    struct appended appended = {0};
    for (struct segment segment; next_header_segment(&reader, &segment);) {
        struct view contents = {segment.data, segment.size};
        unsigned kind = metadata_in_segment(&segment, &contents);
        appended.has_exif |= kind == JP_METADATA_EXIF;
        if (kind == JP_METADATA_XMP && !appended.bytes)
            appended.bytes = xmp_appended_bytes(contents);
        if (segment.marker == MARKER_APP0 + 2 && HAS_AT(contents, 0, "MPF\0")) {
            read_picture_list(view_after(contents, 4), (size_t)(segment.data - file.data) + 4,
                              &appended);
        }
    }
    return appended;
}

static bool may_follow_start(unsigned marker) {
    return (marker >= MARKER_APP0 && marker <= MARKER_APP15) ||
           (marker >= MARKER_SOF0 && marker <= MARKER_DHT) || marker == MARKER_DQT ||
           marker == MARKER_DRI || marker == MARKER_COM;
}

size_t find_frame_start(struct view bytes, size_t from, size_t end) {
    for (; from < end; from++) {
        const uint8_t *found = memchr(bytes.data + from, 0xff, end - from);
        if (!found) break;
        from = (size_t)(found - bytes.data);
        if (bytes.size - from >= FRAME_START_BYTES && found[1] == MARKER_SOI && found[2] == 0xff &&
            may_follow_start(found[3])) {
            return from;
        }
    }
    return end;
}

bool is_followed_by_frame(struct view file, size_t end) {
    enum { LONGEST_BOUNDARY = 1024 }; /* with the headers of a multipart stream */
    if (file.size - end < FRAME_START_BYTES) return false;
    struct appended own = find_appended(file);
    if (own.count || own.bytes >= file.size - end) return false;
    size_t from = end + own.bytes;
    while (from < file.size && file.data[from] == 0) from++;
    size_t limit = min_size(from + LONGEST_BOUNDARY, file.size);
    size_t next = find_frame_start(file, from, limit);
    /* Cameras append a bare preview to their files. */
    return next < limit && (!own.has_exif || find_appended(view_after(file, next)).has_exif);
}
