/* What a new file takes over from its source, and what it must not. */
#include <stdlib.h>
#include <string.h>

#include "support/encoded.h"
#include "support/random.h"
#include "support/recipe.h"

enum { WIDTH = 24, HEIGHT = 16, JFIF_END = 20, ICC_CHUNK = 65519 };

#define ADD(file, marker, text) insert_segment(file, JFIF_END, marker, text, sizeof(text) - 1)
#define HOLDS(file, text) holds(file, text, sizeof(text) - 1)
#define XMP "http://ns.adobe.com/xap/1.0/\0"
#define PHOTOSHOP "Photoshop 3.0\0"

static bool holds(bytes file, const void *data, size_t size) {
    return memmem(file.data, file.size, data, size) != NULL;
}

/* Whatever the metadata, all that follows it must be libjpeg-turbo's. */
static bytes encode_with(device *dev, bytes source, jp_encoding encoding) {
    jp_image pixels = painted_like(&(jp_image){.width = WIDTH, .height = HEIGHT}, CONTENT_STRIPES);
    jp_file file = {.memory = random_below(3)};
    jp_result result;
    uint64_t bound;
    encoding.metadata_from = source.data, encoding.metadata_from_size = source.size;
    assert_ok(jp_encode(dev->stream, &pixels, &file, &encoding, &result, 1, NULL));
    assert_int_equal(result.route, dev->route);
    assert_ok(jp_encode_bound(&pixels, &encoding, &bound));
    bytes made = file_bytes(dev->stream, &file), plain = reference_file(&pixels, &encoding);
    assert_in_range(made.size, plain.size, bound);
    size_t tail = plain.size - JFIF_END;
    assert_memory_equal(made.data + made.size - tail, plain.data + JFIF_END, tail);
    free(plain.data), pixels_free(&pixels), jp_file_free(&file);
    return made;
}

static jp_info probed(bytes file) {
    jp_info info;
    assert_ok(jp_probe(file.data, file.size, &info));
    assert_int_equal(info.width * info.height, WIDTH * HEIGHT);
    return info;
}

static bytes make_profile(size_t size, const char *color_space) {
    bytes profile = {allocate(size), size};
    for (size_t i = 0; i < size; i++) profile.data[i] = (uint8_t)random_below(256);
    memcpy(profile.data + 16, color_space, 4);
    return profile;
}

/* The chunks end up in reverse order. */
static void add_profile(bytes *file, bytes profile, size_t chunk) {
    size_t count = (profile.size + chunk - 1) / chunk;
    for (size_t i = 0; i < count; i++) {
        bytes payload =
            bytes_copy(profile.data + i * chunk, i + 1 < count ? chunk : profile.size - i * chunk);
        bytes_insert(&payload, 0, (uint8_t[]){(uint8_t)(i + 1), (uint8_t)count}, 2);
        bytes_insert(&payload, 0, "ICC_PROFILE", 12);
        insert_segment(file, JFIF_END, MARKER_APP2, payload.data, payload.size);
        free(payload.data);
    }
}

/* Frees the file. */
static void assert_profile(bytes file, bytes expected) {
    uint8_t *profile = allocate(expected.size + 1);
    assert_int_equal(jp_read_icc_profile(file.data, file.size, profile, expected.size),
                     expected.size);
    if (expected.size) assert_memory_equal(profile, expected.data, expected.size);
    free(profile), free(file.data);
}

/* Orientation 6, a make, a size of 4000x3000, and a thumbnail with `after` behind it. */
static void add_camera_exif(bytes *file, bytes thumbnail, const char *after) {
    static const char tiff[] = "Exif\0\0"
                               "MM\0\x2a\0\0\0\x08"
                               "\0\x03" /* the first directory */
                               "\x01\x0f\0\x02\0\0\0\x04"
                               "Cam\0"
                               "\x01\x12\0\x03\0\0\0\x01\0\x06\0\0"
                               "\x87\x69\0\x04\0\0\0\x01\0\0\0\x32"
                               "\0\0\0\x50"
                               "\0\x02" /* at 0x32, the details */
                               "\xa0\x02\0\x04\0\0\0\x01\0\0\x0f\xa0"
                               "\xa0\x03\0\x03\0\0\0\x01\x0b\xb8\0\0"
                               "\0\0\0\0"
                               "\0\x01" /* at 0x50, the thumbnail's */
                               "\x02\x01\0\x04\0\0\0\x01\0\0\0\x62"
                               "\0\0\0\0";
    bytes payload = bytes_copy(tiff, sizeof tiff - 1);
    bytes_insert(&payload, payload.size, thumbnail.data, thumbnail.size);
    bytes_insert(&payload, payload.size, after, strlen(after));
    insert_segment(file, JFIF_END, MARKER_APP1, payload.data, payload.size);
    free(payload.data);
}

static bytes source_with_everything(void) {
    bytes file = make_photo(40, 40), thumbnail = make_photo(8, 8),
          profile = make_profile(200, "RGB ");
    memcpy(file.data + 13, (uint8_t[]){1, 1, 44, 0, 72}, 5); /* 300 by 72 dots an inch */
    ADD(&file, MARKER_COM, "second remark");
    ADD(&file, MARKER_COM, "first remark");
    ADD(&file, MARKER_APP2, "MPF\0offsets");
    ADD(&file, MARKER_APP13,
        PHOTOSHOP "8BIM\x04\x0c\0\0\0\0\0\x07"
                  "preview\0"
                  "8BIM\x04\x04\0\0\0\0\0\x08"
                  "captions");
    ADD(&file, MARKER_APP1,
        XMP "<rdf:Description tiff:Orientation='6' exif:PixelXDimension=\"4000\" xmp:Rating='5'>"
            "<xmp:Thumbnails><xmpGImg:image>picture</xmpGImg:image></xmp:Thumbnails>"
            "</rdf:Description>");
    add_profile(&file, profile, 150);
    add_camera_exif(&file, thumbnail, "");
    free(thumbnail.data), free(profile.data);
    return file;
}

static void each_kind_is_kept_or_stripped_by_itself(device *dev) {
    const uint32_t listed = JP_METADATA_DENSITY - 1;
    bytes source = source_with_everything();
    for (uint32_t strip = 0; strip < 2 * JP_METADATA_DENSITY; strip++) {
        jp_encoding encoding = {
            .strip = strip, .optimize = random_one_in(2), .progressive = random_one_in(3)};
        bytes file = encode_with(dev, source, encoding);
        assert_int_equal(probed(file).metadata, listed & ~strip);
        assert_int_equal(marker_count(file, MARKER_COM), strip & JP_METADATA_COMMENT ? 0 : 2);
        assert_int_equal(HOLDS(file, "captions"), !(strip & JP_METADATA_IPTC));
        /* The picture was turned by a quarter, and so is its density. */
        assert_int_equal(HOLDS(file, "\x01\0\x48\x01\x2c"), !(strip & JP_METADATA_DENSITY));
        free(file.data);
    }
    bytes bare = encode_with(dev, source, (jp_encoding){.strip = JP_METADATA_ALL});
    assert_same_file(bare, encode_with(dev, (bytes){0}, (jp_encoding){0}), "the stripped file");
    free(source.data);
}

static void orientation_and_size_describe_the_new_picture(device *dev) {
    bytes source = source_with_everything(), file = encode_with(dev, source, (jp_encoding){0});
    assert_true(HOLDS(file, "Cam\0\x01\x12\0\x03\0\0\0\x01\0\x01"));
    assert_true(HOLDS(file, "\xa0\x02\0\x04\0\0\0\x01\0\0\0\x18\xa0\x03\0\x03\0\0\0\x01\0\x10"));
    assert_true(HOLDS(file, "tiff:Orientation='1'") && HOLDS(file, "xmp:Rating='5'"));
    assert_false(HOLDS(file, "4000"));
    free(file.data);

    file = encode_with(dev, source, (jp_encoding){.keep_orientation = true});
    assert_int_equal(probed(file).orientation, 6);
    assert_true(HOLDS(file, "tiff:Orientation='6'") && HOLDS(file, "\x01\x01\x2c\0\x48"));
    free(file.data), free(source.data);
}

static void orientation_becomes_1_in_both_byte_orders(device *dev) {
    for (unsigned i = 0; i < 16; i++) {
        bytes source = make_photo(8, 8);
        insert_exif_orientation(&source, i / 2 + 1, i % 2);
        bytes file = encode_with(dev, source, (jp_encoding){0});
        assert_int_equal(probed(file).metadata, JP_METADATA_EXIF);
        assert_int_equal(probed(file).orientation, 1);
        free(file.data), free(source.data);
    }
}

static void no_thumbnail_or_appended_picture_survives(device *dev) {
    bytes source = source_with_everything(), file = encode_with(dev, source, (jp_encoding){0});
    assert_false(HOLDS(file, "MPF") || HOLDS(file, "preview") || HOLDS(file, "picture"));
    free(file.data), free(source.data);

    bytes thumbnail = make_photo(32, 32);
    const uint8_t *scan = thumbnail.data + scan_data_offset(thumbnail, 0);
    for (int at_the_end = 0; at_the_end < 2; at_the_end++) {
        source = make_photo(8, 8);
        add_camera_exif(&source, thumbnail, at_the_end ? "" : "unlisted bytes");
        file = encode_with(dev, source, (jp_encoding){0});
        assert_true(holds(source, scan, 16) && !holds(file, scan, 16) && HOLDS(file, "Cam"));
        assert_false(HOLDS(file, "unlisted bytes"));
        free(file.data), free(source.data);
    }
    free(thumbnail.data);
}

static void profiles_of_any_number_of_chunks_survive(device *dev) {
    const size_t sizes[][2] = {{300, 300}, {2550, 10}, {ICC_CHUNK, ICC_CHUNK}, {200000, ICC_CHUNK}};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        bytes source = make_photo(8, 8), profile = make_profile(sizes[i][0], "RGB ");
        jp_encoding own = {.icc_profile = profile.data, .icc_profile_size = profile.size};
        assert_profile(encode_with(dev, source, own), profile);
        add_profile(&source, profile, sizes[i][1]);
        assert_profile(encode_with(dev, source, (jp_encoding){0}), profile);
        free(source.data), free(profile.data);
    }
}

static void a_profile_is_kept_only_for_its_own_color_space(device *dev) {
    const char *const spaces[] = {"RGB ", "GRAY", "CMYK"};
    for (size_t i = 0; i < 2 * COUNT(spaces); i++) {
        bytes source = make_photo(8, 8), profile = make_profile(128, spaces[i / 2]);
        jp_encoding encoding = {.subsampling = i % 2 ? JP_SUBSAMPLING_GRAY : 0};
        add_profile(&source, profile, 100);
        assert_profile(encode_with(dev, source, encoding), i / 2 == i % 2 ? profile : (bytes){0});
        free(source.data), free(profile.data);
    }
}

static void malformed_metadata_never_fails_the_image(device *dev) {
    bytes sound = source_with_everything();
    size_t end = marker_offset(sound, MARKER_DQT, 0);
    for (size_t i = 0; i < 2 * end; i++) {
        bytes source = bytes_copy(sound.data, i < end ? i + 1 : sound.size);
        if (i >= end) source.data[i - end] = (uint8_t)random_below(256);
        bytes file = encode_with(dev, source, (jp_encoding){0});
        probed(file);
        free(file.data), free(source.data);
    }
    free(sound.data);
}

int main(void) {
    const test tests[] = {
        TEST(each_kind_is_kept_or_stripped_by_itself, ON_EVERY_DEVICE),
        TEST(profiles_of_any_number_of_chunks_survive, ON_EVERY_DEVICE),
        TEST(orientation_and_size_describe_the_new_picture, ON_CPU),
        TEST(orientation_becomes_1_in_both_byte_orders, ON_CPU),
        TEST(no_thumbnail_or_appended_picture_survives, ON_CPU),
        TEST(a_profile_is_kept_only_for_its_own_color_space, ON_CPU),
        TEST(malformed_metadata_never_fails_the_image, ON_CPU),
    };
    return run_suite(tests, COUNT(tests));
}
