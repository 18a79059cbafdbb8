/* Harmless irregularities of real files. They must not cost a file its place on the device. */
#include <stdlib.h>

#include "support/batch.h"

typedef void oddity(bytes *file);

static recipe varied_photo(int variant) {
    recipe plan = {.sampling = SAMPLING_420, .restart_mcus = variant % 2 ? 3 : 0};
    plan.width = random_between(70, 150);
    plan.height = random_between(40, 90);
    if (variant / 2 % 2) plan.scan_of[1] = plan.scan_of[2] = 1;
    return plan;
}

static void assert_harmless(device *dev, oddity *apply) {
    batch work = batch_on_route(dev, JP_ROUTE_AUTO);
    for (int i = 0; i < 8; i++) apply(&batch_add(&work, make_jpeg(varied_photo(i)))->file);
    batch_decode(&work);
    for (size_t i = 0; i < work.count; i++) {
        assert_job_pixels(&work, i);
        assert_job_route(&work, i, dev->route);
    }
    batch_free(&work);
}

/* Without 0xFF, which would start a marker. */
static void insert_junk(bytes *file, size_t at, size_t size) {
    bytes_insert_repeated(file, at, 0, size);
    for (size_t i = 0; i < size; i++) file->data[at + i] = (uint8_t)random_below(0xFF);
}

static size_t end_marker(const bytes *file) {
    return file->size - MARKER_SIZE;
}

static void add_junk_between_segments(bytes *file) {
    insert_junk(file, marker_offset(*file, MARKER_SOS, 0), random_between(1, 20));
    insert_junk(file, marker_offset(*file, MARKER_DQT, 1), random_between(1, 20));
}

static void junk_between_segments_is_harmless(device *dev) {
    assert_harmless(dev, add_junk_between_segments);
}

static void add_fill_bytes(bytes *file) {
    const uint8_t markers[] = {MARKER_DQT,  MARKER_SOF0,     MARKER_DHT, MARKER_SOS,
                               MARKER_RST0, MARKER_RST0 + 1, MARKER_EOI};
    for (size_t i = 0; i < COUNT(markers); i++)
        for (unsigned index = 0; index < marker_count(*file, markers[i]); index++)
            bytes_insert_repeated(file, marker_offset(*file, markers[i], index), 0xFF,
                                  random_between(1, 40));
}

static void fill_bytes_before_any_marker_are_harmless(device *dev) {
    assert_harmless(dev, add_fill_bytes);
}

static void add_little_padding(bytes *file) {
    if (random_one_in(2))
        bytes_insert_repeated(file, end_marker(file), 0, random_between(1, 30));
    else
        insert_junk(file, end_marker(file), random_between(1, 30));
}

static void a_little_padding_before_the_end_marker_is_harmless(device *dev) {
    assert_harmless(dev, add_little_padding);
}

static void add_much_zero_padding(bytes *file) {
    bytes_insert_repeated(file, end_marker(file), 0, 100000);
}

static void add_much_fill(bytes *file) {
    bytes_insert_repeated(file, end_marker(file), 0xFF, 100000);
}

static void add_much_junk_padding(bytes *file) {
    insert_junk(file, end_marker(file), 100000);
}

static void a_hundred_kilobytes_of_padding_before_the_end_marker_are_harmless(device *dev) {
    assert_harmless(dev, add_much_zero_padding);
    assert_harmless(dev, add_much_fill);
    assert_harmless(dev, add_much_junk_padding);
}

static void append_another_picture(bytes *file) {
    bytes other = make_jpeg(varied_photo(1));
    bytes_insert(file, file->size, other.data, other.size);
    free(other.data);
}

static void append_any_bytes(bytes *file) {
    size_t start = file->size;
    bytes_insert_repeated(file, start, 0, random_between(1, 5000));
    for (size_t at = start; at < file->size; at++) file->data[at] = (uint8_t)random_below(256);
}

static void data_after_the_end_marker_is_harmless(device *dev) {
    assert_harmless(dev, append_another_picture);
    assert_harmless(dev, append_any_bytes);
}

static void remove_end_marker(bytes *file) {
    bytes_truncate(file, file->size - random_between(1, 2));
}

static void a_missing_end_marker_is_harmless(device *dev) {
    assert_harmless(dev, remove_end_marker);
}

static void add_trailing_restart_marker(bytes *file) {
    size_t last_scan = scan_data_offset(*file, marker_count(*file, MARKER_SOS) - 1);
    unsigned restarts = 0;
    for (size_t at = last_scan; at < end_marker(file); at++)
        restarts += file->data[at] == 0xFF && file->data[at + 1] != 0;
    const uint8_t marker[] = {0xFF, MARKER_RST0 + restarts % 8};
    bytes_insert(file, end_marker(file), marker, sizeof marker);
}

static void a_restart_marker_after_the_last_interval_is_harmless(device *dev) {
    assert_harmless(dev, add_trailing_restart_marker);
}

static void add_thumbnail_and_late_comment(bytes *file) {
    bytes thumbnail = make_photo(16, 12);
    insert_segment(file, end_marker(file), MARKER_COM, "late", 4);
    insert_segment(file, MARKER_SIZE, MARKER_APP2, thumbnail.data, thumbnail.size);
    insert_segment(file, MARKER_SIZE, MARKER_COM, "", 0);
    free(thumbnail.data);
}

static void segments_that_hold_markers_or_follow_the_scan_are_harmless(device *dev) {
    assert_harmless(dev, add_thumbnail_and_late_comment);
}

static void zero_the_spectral_range(bytes *file) {
    file->data[scan_data_offset(*file, 0) - 2] = 0;
}

static void a_wrong_spectral_range_in_a_sequential_scan_is_harmless(device *dev) {
    assert_harmless(dev, zero_the_spectral_range);
}

int main(void) {
    static const test tests[] = {
        TEST(junk_between_segments_is_harmless, ON_EVERY_DEVICE),
        TEST(fill_bytes_before_any_marker_are_harmless, ON_EVERY_DEVICE),
        TEST(a_little_padding_before_the_end_marker_is_harmless, ON_EVERY_DEVICE),
        TEST(a_hundred_kilobytes_of_padding_before_the_end_marker_are_harmless, ON_EVERY_DEVICE),
        TEST(data_after_the_end_marker_is_harmless, ON_EVERY_DEVICE),
        TEST(a_missing_end_marker_is_harmless, ON_EVERY_DEVICE),
        TEST(a_restart_marker_after_the_last_interval_is_harmless, ON_EVERY_DEVICE),
        TEST(segments_that_hold_markers_or_follow_the_scan_are_harmless, ON_EVERY_DEVICE),
        TEST(a_wrong_spectral_range_in_a_sequential_scan_is_harmless, ON_EVERY_DEVICE),
    };
    return run_suite(tests, COUNT(tests));
}
