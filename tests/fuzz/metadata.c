/* Reading a file's ICC profile, and carrying that, XMP, IPTC and the rest into a new file. */
#include "jpeg/metadata.h"

#include "target.h"

static void read_profile(const uint8_t *data, size_t size) {
    size_t profile_size = jp_read_icc_profile(data, size, NULL, 0);
    REQUIRE(profile_size <= size);
    if (!profile_size) return;
    void *profile = malloc(profile_size);
    REQUIRE(jp_read_icc_profile(data, size, profile, profile_size) == profile_size);
    free(profile);
}

static void check_whole_segments(const struct sink *written) {
    struct segment_reader reader = {.data = written->data, .size = written->size};
    for (struct segment segment; next_segment(&reader, &segment);) REQUIRE(!segment.bad_length);
    REQUIRE(reader.position == reader.size && !reader.skipped_junk);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    read_profile(data, size);
    jp_encoding encoding = {
        .metadata_from = data, .metadata_from_size = size, .keep_orientation = size % 2};
    bool gray = size / 2 % 2;
    struct sink measured = {0};
    write_metadata(&measured, &encoding, 640, 480, gray);
    struct sink written = {.data = malloc(measured.size)};
    write_metadata(&written, &encoding, 640, 480, gray);
    REQUIRE(written.size == measured.size);
    check_whole_segments(&written);
    free(written.data);
    return 0;
}
