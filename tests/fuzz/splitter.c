/* The splitter of streams. Its frames lie in order in the stream, in pieces of any size. */
#include "jpeg/appended.h"
#include "target.h"

static void split(struct view stream, size_t piece, uint64_t most_bytes) {
    jp_splitter *splitter;
    jp_splitter_options options = {sizeof options, most_bytes};
    uint64_t end = 0, index = 0;
    REQUIRE(jp_splitter_create(&options, &splitter) == JP_OK);
    for (size_t at = 0, size = 1; size; at += size) {
        size = min_size(piece, stream.size - at);
        REQUIRE(jp_splitter_feed(splitter, stream.data + at, size) == JP_OK);
        jp_frame frame;
        for (jp_status status; (status = jp_splitter_next(splitter, &frame)) != JP_PENDING;) {
            REQUIRE(frame.index == index++ && frame.offset >= end);
            end = frame.offset + frame.size;
            if (status < 0) continue;
            REQUIRE(frame.size <= most_bytes && end <= at + size);
            REQUIRE(HAS_AT(stream, frame.offset, "\xff\xd8") &&
                    has_bytes_at(stream, frame.offset, frame.data, frame.size));
            is_followed_by_frame(view_after(stream, frame.offset), frame.size);
        }
    }
    jp_splitter_destroy(splitter);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    split((struct view){data, size}, size, size + 1);
    split((struct view){data, size}, 1 + size % 23, 1 + size * (size % 4) / 3);
    return 0;
}
