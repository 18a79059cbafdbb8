#include "jpeg/icc.h"

#include "base/sizes.h"
#include "jpeg/metadata_segments.h"

enum { COLOR_SPACE_AT = 16, COLOR_SPACE_BYTES = 4 };

static const struct segment_kind ICC = NAMED_SEGMENT(2, "ICC_PROFILE");

void find_icc_profile(struct icc_profile *profile, const uint8_t *file, size_t size) {
    struct segment_reader reader = read_headers_of(file, size);
    size_t start = ICC.prefix_size + 2;
    unsigned found = 0, count = 0;
    profile->count = 0;
    for (struct segment segment; next_of_kind(&reader, &ICC, &segment); found++) {
        if (segment.size < start) return;
        unsigned number = segment.data[start - 2];
        if (!found) {
            count = segment.data[start - 1];
            memset(profile->chunks, 0, count * sizeof *profile->chunks);
        }
        if (!number || number > count || profile->chunks[number - 1].data) return;
        profile->chunks[number - 1] =
            (struct icc_chunk){segment.data + start, segment.size - start};
    }
    if (found == count) profile->count = count;
}

void split_icc_profile(struct icc_profile *profile, const uint8_t *data, size_t size) {
    profile->count = 0;
    for (size_t at = 0; at < size; at += ICC_CHUNK_BYTES) {
        profile->chunks[profile->count++] =
            (struct icc_chunk){data + at, min_size(size - at, ICC_CHUNK_BYTES)};
    }
}

void join_icc_profile(struct sink *sink, const struct icc_profile *profile, size_t limit) {
    for (unsigned i = 0; i < profile->count; i++) {
        size_t size = min_size(profile->chunks[i].size, limit);
        put_bytes(sink, profile->chunks[i].data, size);
        limit -= size;
    }
}

void write_icc_profile(struct sink *sink, const struct icc_profile *profile, bool gray) {
    uint8_t head[COLOR_SPACE_AT + COLOR_SPACE_BYTES] = {0};
    join_icc_profile(&(struct sink){head, 0}, profile, sizeof head);
    const uint8_t *space = head + COLOR_SPACE_AT;
    if (!memcmp(space, "CMYK", COLOR_SPACE_BYTES) ||
        !memcmp(space, gray ? "RGB " : "GRAY", COLOR_SPACE_BYTES)) {
        return;
    }
    for (unsigned i = 0; i < profile->count; i++) {
        begin_segment(sink, ICC.marker, ICC.prefix_size + 2 + profile->chunks[i].size);
        put_bytes(sink, ICC.prefix, ICC.prefix_size);
        put_byte(sink, i + 1);
        put_byte(sink, profile->count);
        put_bytes(sink, profile->chunks[i].data, profile->chunks[i].size);
    }
}
