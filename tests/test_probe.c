/* Reading headers alone. */
#include <stdlib.h>

#include "support/random.h"
#include "support/recipe.h"
#include "support/suite.h"

static jp_info probe_and_free(bytes file) {
    jp_info info;
    assert_ok(jp_probe(file.data, file.size, &info));
    free(file.data);
    return info;
}

static void the_frame_is_reported_as_it_was_written(device *dev) {
    (void)dev;
    for (int i = 0; i < 200; i++) {
        recipe plan = random_recipe(40);
        jp_info info = probe_and_free(make_jpeg(plan));
        assert_int_equal(info.width, plan.width);
        assert_int_equal(info.height, plan.height);
        assert_int_equal(info.components, component_count(plan.color));
        assert_int_equal(info.color_space, plan.color);
        assert_int_equal(info.precision, 8);
        assert_int_equal(info.restart_interval, plan.restart_mcus);
        assert_int_equal(info.orientation, 1);
        assert_int_equal(info.metadata, 0);
        for (unsigned c = 0; c < info.components; c++) {
            assert_int_equal(info.sampling_x[c], plan.sampling.x[c] ? plan.sampling.x[c] : 1);
            assert_int_equal(info.sampling_y[c], plan.sampling.y[c] ? plan.sampling.y[c] : 1);
        }
    }
}

static void only_a_file_of_several_scans_needs_its_coefficients_kept(device *dev) {
    (void)dev;
    recipe plan = {.width = 33, .height = 16, .sampling = {{2, 1, 1}, {2, 1, 1}}};
    assert_int_equal(probe_and_free(make_jpeg(plan)).host_scratch, 0);
    plan.progressive = true;
    assert_int_equal(probe_and_free(make_jpeg(plan)).host_scratch, 3 * 6 * sizeof(int16_t[64]));
}

static void the_frame_marker_gives_the_process_and_the_coding(device *dev) {
    (void)dev;
    static const struct {
        uint8_t marker;
        jp_process process;
        uint32_t arithmetic;
    } frames[] = {{0xC0, JP_PROCESS_BASELINE, 0},    {0xC1, JP_PROCESS_EXTENDED, 0},
                  {0xC2, JP_PROCESS_PROGRESSIVE, 0}, {0xC3, JP_PROCESS_LOSSLESS, 0},
                  {0xC9, JP_PROCESS_EXTENDED, 1},    {0xCA, JP_PROCESS_PROGRESSIVE, 1}};
    for (size_t i = 0; i < COUNT(frames); i++) {
        bytes file = make_photo(8, 8);
        file.data[marker_offset(file, MARKER_SOF0, 0) + 1] = frames[i].marker;
        jp_info info = probe_and_free(file);
        assert_int_equal(info.process, frames[i].process);
        assert_int_equal(info.arithmetic, frames[i].arithmetic);
    }
}

static void each_kind_of_metadata_is_noticed(device *dev) {
    (void)dev;
    static const struct {
        uint8_t marker;
        char payload[40];
        uint32_t kind;
    } segments[] = {{MARKER_APP1, "Exif", JP_METADATA_EXIF},
                    {MARKER_APP1, "http://ns.adobe.com/xap/1.0/", JP_METADATA_XMP},
                    {MARKER_APP2, "ICC_PROFILE\0\1\1", JP_METADATA_ICC},
                    {MARKER_APP13, "Photoshop 3.0", JP_METADATA_IPTC},
                    {MARKER_COM, "hello", JP_METADATA_COMMENT},
                    {MARKER_APP2, "something else", 0}};
    for (size_t i = 0; i < COUNT(segments); i++) {
        bytes file = make_photo(8, 8);
        insert_segment(&file, MARKER_SIZE, segments[i].marker, segments[i].payload,
                       sizeof segments[i].payload);
        assert_int_equal(probe_and_free(file).metadata, segments[i].kind);
    }
}

static void an_orientation_outside_one_to_eight_counts_as_one(device *dev) {
    (void)dev;
    for (unsigned i = 0; i < 20; i++) {
        unsigned orientation = i / 2;
        bytes file = make_photo(24, 16);
        insert_exif_orientation(&file, orientation, i % 2);
        jp_info info = probe_and_free(file);
        assert_int_equal(info.orientation, orientation >= 1 && orientation <= 8 ? orientation : 1);
        assert_int_equal(info.width, 24);
    }
}

static void broken_exif_does_not_fail_the_file(device *dev) {
    (void)dev;
    for (int i = 0; i < 500; i++) {
        bytes file = make_photo(8, 8);
        insert_exif_orientation(&file, 6, i % 2);
        size_t payload_size = segment_size(file, MARKER_SIZE) - SEGMENT_HEADER_SIZE;
        file.data[MARKER_SIZE + SEGMENT_HEADER_SIZE + random_below(payload_size)] =
            (uint8_t)random_below(256);
        assert_in_range(probe_and_free(file).orientation, 1, 8);
    }
}

static void the_headers_suffice_and_a_file_cut_before_its_scan_is_an_error(device *dev) {
    (void)dev;
    bytes whole = make_photo(24, 16);
    insert_exif_orientation(&whole, 3, false);
    for (size_t size = 0; size <= marker_offset(whole, MARKER_SOS, 0); size++) {
        bytes start = bytes_copy(whole.data, size);
        jp_info info;
        assert_status(jp_probe(start.data, size, &info),
                      size < MARKER_SIZE ? JP_ERROR_NOT_JPEG : JP_ERROR_DAMAGED);
        free(start.data);
    }
    bytes_truncate(&whole, scan_data_offset(whole, 0));
    assert_int_equal(probe_and_free(whole).orientation, 3);
}

static void the_shape_follows_orientation_and_crop(device *dev) {
    (void)dev;
    bytes file = make_photo(24, 16);
    insert_exif_orientation(&file, 6, false);
    jp_source source = {.data = file.data, .size = file.size};
    jp_decode_options as_stored = {.struct_size = sizeof as_stored, .ignore_orientation = true};
    jp_image image = {0};
    assert_ok(jp_decode_shape(&source, NULL, &image));
    assert_true(image.width == 16 && image.height == 24);
    assert_ok(jp_decode_shape(&source, &as_stored, &image));
    assert_true(image.width == 24 && image.height == 16);
    source.crop = (jp_rect){1, 2, 5, 20};
    assert_ok(jp_decode_shape(&source, NULL, &image));
    assert_true(image.width == 5 && image.height == 20);
    assert_status(jp_decode_shape(&source, &as_stored, &image), JP_ERROR_ARGUMENT);
    free(file.data);
}

int main(void) {
    static const test tests[] = {
        TEST(the_frame_is_reported_as_it_was_written, ON_CPU),
        TEST(only_a_file_of_several_scans_needs_its_coefficients_kept, ON_CPU),
        TEST(the_frame_marker_gives_the_process_and_the_coding, ON_CPU),
        TEST(each_kind_of_metadata_is_noticed, ON_CPU),
        TEST(an_orientation_outside_one_to_eight_counts_as_one, ON_CPU),
        TEST(broken_exif_does_not_fail_the_file, ON_CPU),
        TEST(the_headers_suffice_and_a_file_cut_before_its_scan_is_an_error, ON_CPU),
        TEST(the_shape_follows_orientation_and_crop, ON_CPU),
    };
    return run_suite(tests, COUNT(tests));
}
