/* Damaged files get libjpeg-turbo's verdict and pixels, and cost only themselves. */
#include <stdlib.h>
#include <string.h>

#include "support/batch.h"

static bytes cut_photo(void) {
    bytes file = make_photo(160, 120);
    bytes_truncate(&file, file.size * 3 / 4);
    return file;
}

static bytes photo_without_end_marker(void) {
    bytes file = make_photo(160, 120);
    bytes_truncate(&file, file.size - MARKER_SIZE);
    return file;
}

static bytes photo_with_restarts(void) {
    return make_jpeg(
        (recipe){.width = 160, .height = 120, .sampling = SAMPLING_420, .restart_mcus = 5});
}

static void bad_files_get_their_own_reasons_and_spare_the_rest(device *dev) {
    static const uint8_t png[] = "\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1\0\0\0\1\x08\2\0\0\0";
    batch work = batch_on_route(dev, JP_ROUTE_AUTO);
    batch_add(&work, make_photo(50, 40));
    batch_add(&work, bytes_copy("", 0));
    batch_add(&work, bytes_copy(png, sizeof png));
    batch_add(&work, make_photo(33, 70));
    assert_status(batch_decode(&work), JP_ERROR_NOT_JPEG);
    assert_job_exact(&work, 0, dev->route);
    assert_job_exact(&work, 3, dev->route);
    for (size_t i = 1; i <= 2; i++) {
        assert_job_status(&work, i, JP_ERROR_NOT_JPEG);
        assert_job_route(&work, i, JP_ROUTE_AUTO);
        assert_null(work.images[i].planes[0].data);
    }
    assert_string_not_equal(work.results[1].message, work.results[2].message);
    batch_free(&work);

    batch next = batch_on(dev);
    batch_add(&next, make_photo(50, 40));
    assert_decodes_exactly(&next);
}

static void truncated_files_give_libjpegs_pixels_and_a_warning(device *dev) {
    batch work = batch_on_route(dev, JP_ROUTE_AUTO);
    batch_add(&work, photo_without_end_marker());
    batch_add(&work, cut_photo());
    assert_ok(batch_decode(&work));
    for (size_t i = 0; i < work.count; i++) {
        assert_job_status(&work, i, JP_WARNING);
        assert_job_pixels(&work, i);
    }
    assert_job_route(&work, 1, JP_ROUTE_CPU);
    batch_free(&work);
}

static void strict_turns_warnings_into_errors(device *dev) {
    batch work = batch_on_route(dev, JP_ROUTE_AUTO);
    work.options.strict = true;
    batch_add(&work, photo_without_end_marker())->unguarded = true;
    batch_add(&work, cut_photo())->unguarded = true;
    batch_add(&work, make_photo(40, 40));
    assert_status(batch_decode(&work), JP_ERROR_DAMAGED);
    for (size_t i = 0; i < 2; i++) {
        assert_job_status(&work, i, JP_ERROR_DAMAGED);
        assert_null(work.images[i].planes[0].data);
    }
    assert_job_exact(&work, 2, dev->route);
    batch_free(&work);
}

static bytes photo_with_invalid_code(void) {
    static const uint8_t ones[] = {0xFF, 0, 0xFF, 0, 0xFF, 0, 0xFF, 0, 0xFF, 0, 0xFF, 0};
    bytes file = make_photo(160, 120);
    size_t at = file.size / 2;
    bytes_insert(&file, file.data[at - 1] == 0xFF ? at + 1 : at, ones, sizeof ones);
    return file;
}

static bytes photo_with_wrong_restart_number(void) {
    bytes file = photo_with_restarts();
    file.data[marker_offset(file, MARKER_RST0 + 3, 0) + 1] = MARKER_RST0 + 4;
    return file;
}

static bytes photo_with_lost_restart_marker(void) {
    bytes file = photo_with_restarts();
    bytes_remove(&file, marker_offset(file, MARKER_RST0 + 2, 0), MARKER_SIZE);
    return file;
}

static bytes photo_with_empty_interval(void) {
    bytes file = photo_with_restarts();
    size_t start = marker_offset(file, MARKER_RST0 + 2, 0) + MARKER_SIZE;
    bytes_remove(&file, start, marker_offset(file, MARKER_RST0 + 3, 0) - start);
    return file;
}

static bytes photo_with_empty_scan(void) {
    bytes file = make_photo(160, 120);
    size_t start = scan_data_offset(file, 0);
    bytes_remove(&file, start, file.size - MARKER_SIZE - start);
    return file;
}

static bytes photo_taller_than_its_data(void) {
    bytes file = make_photo(160, 120);
    set_frame_size(file, MARKER_SOF0, 160, 130);
    return file;
}

/* Noise coded with steps of 1, and then declared to have been coded with `step`. */
static bytes overdriven_noise(uint8_t step) {
    bytes file = make_jpeg((recipe){.width = 24,
                                    .height = 16,
                                    .content = random_one_in(2) ? CONTENT_NOISE : CONTENT_PHOTO,
                                    .color = JP_COLOR_GRAY,
                                    .quality = 100});
    memset(file.data + marker_offset(file, MARKER_DQT, 0) + SEGMENT_HEADER_SIZE + 1, step, 64);
    return file;
}

static bytes noise_with_huge_coefficients(void) {
    return overdriven_noise(255);
}

/* Even places hold sound files, and odd places files whose trouble lies in the scan. */
static batch batch_of_damaged_scans(device *dev, jp_route route) {
    static bytes (*const makers[])(void) = {cut_photo,
                                            photo_with_invalid_code,
                                            photo_with_wrong_restart_number,
                                            photo_with_lost_restart_marker,
                                            photo_with_empty_interval,
                                            photo_with_empty_scan,
                                            photo_taller_than_its_data,
                                            noise_with_huge_coefficients};
    batch work = batch_on_route(dev, route);
    for (size_t i = 0; i < COUNT(makers); i++) {
        batch_add(&work, make_jpeg(random_recipe(80)));
        batch_add(&work, makers[i]())->layout = random_layout();
    }
    return work;
}

static void auto_gives_damaged_scans_libjpegs_pixels(device *dev) {
    batch work = batch_of_damaged_scans(dev, JP_ROUTE_AUTO);
    assert_ok(batch_decode(&work));
    for (size_t i = 0; i < work.count; i += 2) {
        assert_job_exact(&work, i, dev->route);
        assert_job_route(&work, i + 1, JP_ROUTE_CPU);
        assert_job_pixels(&work, i + 1);
    }
    batch_free(&work);
}

static void the_gpu_route_refuses_damaged_scans(device *dev) {
    batch work = batch_of_damaged_scans(dev, JP_ROUTE_GPU);
    jp_status status = batch_decode(&work);
    assert_status(status, work.results[1].status);
    for (size_t i = 0; i < work.count; i += 2) {
        assert_job_exact(&work, i, JP_ROUTE_GPU);
        if (work.results[i + 1].status >= 0) fail_msg("image %zu was accepted", i + 1);
        assert_string_not_equal(work.results[i + 1].message, "");
    }
    batch_free(&work);
}

/* Somewhere in this range libjpeg-turbo's arithmetic begins to wrap, and the kernels must have
 * given the image up before that. */
static void ever_larger_coefficients_keep_libjpegs_pixels(device *dev) {
    batch work = batch_on_route(dev, JP_ROUTE_AUTO);
    for (unsigned i = 0; i < 300; i++) batch_add(&work, overdriven_noise(1 + i * i / 360));
    assert_ok(batch_decode(&work));
    for (size_t i = 0; i < work.count; i++) assert_job_pixels(&work, i);
    assert_job_route(&work, 0, dev->route);
    assert_job_route(&work, work.count - 1, JP_ROUTE_CPU);
    batch_free(&work);
}

static void assert_all_have_libjpegs_verdict(batch *work) {
    batch_decode(work);
    for (size_t i = 0; i < work->count; i++) assert_libjpegs_verdict(work, i);
    batch_free(work);
}

static void assert_any_cut_has_libjpegs_verdict(device *dev, bytes whole) {
    batch work = batch_on_route(dev, JP_ROUTE_AUTO);
    /* libjpeg completes a scan header that lacks its last three bytes with made-up end markers,
     * and gives a blank picture. jetpeg calls that file damaged. */
    size_t first_data = scan_data_offset(whole, 0);
    for (size_t size = 0; size <= whole.size; size++)
        if (size + 3 < first_data || size >= first_data)
            batch_add(&work, bytes_copy(whole.data, size))->unguarded = true;
    assert_all_have_libjpegs_verdict(&work);
    free(whole.data);
}

static void a_file_cut_at_any_byte_has_libjpegs_verdict(device *dev) {
    recipe plan = {.width = 33,
                   .height = 17,
                   .sampling = SAMPLING_420,
                   .quality = 40,
                   .tables = TABLES_OPTIMIZED,
                   .restart_mcus = 2,
                   .scan_of = {0, 1, 1}};
    assert_any_cut_has_libjpegs_verdict(dev, make_jpeg(plan));
    plan.progressive = true;
    assert_any_cut_has_libjpegs_verdict(dev, make_jpeg(plan));
}

static void a_table_cut_short_after_the_last_scan_costs_no_pixels(device *dev) {
    bytes whole = make_photo(24, 16);
    size_t at = marker_offset(whole, MARKER_DHT, 0);
    batch work = batch_on_route(dev, JP_ROUTE_AUTO);
    for (size_t size = 1; size <= segment_size(whole, at); size++) {
        bytes file = bytes_copy(whole.data, whole.size - MARKER_SIZE);
        bytes_insert(&file, file.size, whole.data + at, size);
        batch_add(&work, file);
    }
    batch_decode(&work);
    assert_job_status(&work, 10, JP_WARNING);
    assert_all_have_libjpegs_verdict(&work);
    free(whole.data);
}

static void a_spare_zero_before_a_restart_marker_is_not_reported_as_sound(device *dev) {
    bytes file = photo_with_restarts();
    bytes_insert_repeated(&file, marker_offset(file, MARKER_RST0 + 2, 0), 0, 1);
    batch work = batch_on(dev);
    batch_add(&work, file);
    assert_ok(batch_decode(&work));
    assert_job_status(&work, 0, JP_WARNING);
    assert_job_pixels(&work, 0);
    batch_free(&work);
}

static void fill_bytes_inside_a_stuffed_pair_keep_libjpegs_pixels(device *dev) {
    batch work = batch_on_route(dev, JP_ROUTE_AUTO);
    for (size_t fill = 1; fill <= 20; fill++) {
        bytes file = make_jpeg(
            (recipe){.width = 48, .height = 48, .content = CONTENT_EXTREME_NOISE, .quality = 100});
        size_t at = file.size / 2;
        while (file.data[at] != 0xFF) at++;
        bytes_insert_repeated(&file, at, 0xFF, fill);
        batch_add(&work, file);
    }
    assert_all_have_libjpegs_verdict(&work);
}

static void segment_lengths_too_small_for_any_payload_have_libjpegs_verdict(device *dev) {
    const uint8_t markers[] = {MARKER_APP0, MARKER_DQT, MARKER_SOF0, MARKER_DHT, MARKER_SOS};
    batch work = batch_on_route(dev, JP_ROUTE_AUTO);
    for (size_t i = 0; i < COUNT(markers); i++) {
        for (uint8_t length = 0; length < 4; length++) {
            bytes file = make_photo(24, 16);
            file.data[marker_offset(file, markers[i], 0) + MARKER_SIZE + 1] = length;
            batch_add(&work, file);
        }
    }
    assert_all_have_libjpegs_verdict(&work);
}

/* A refinement's new coefficients have one bit. In a lone block, the padding would hide a second.
 */
static void a_refinement_with_wider_values_has_libjpegs_verdict(device *dev) {
    enum { SYMBOLS_AT = SEGMENT_HEADER_SIZE + 1 + 16 };
    batch work = batch_on_route(dev, JP_ROUTE_AUTO);
    for (int quality = 10; quality < 100; quality += 2) {
        bytes whole = make_jpeg((recipe){.width = 8,
                                         .height = 8,
                                         .content = CONTENT_EXTREME_NOISE,
                                         .color = JP_COLOR_GRAY,
                                         .quality = quality,
                                         .progressive = true});
        size_t table = marker_offset(whole, MARKER_DHT, marker_count(whole, MARKER_DHT) - 1);
        for (size_t at = table + SYMBOLS_AT; at < table + segment_size(whole, table); at++) {
            if (whole.data[at] % 16 != 1) continue;
            batch_add(&work, bytes_copy(whole.data, whole.size))->file.data[at]++;
        }
        free(whole.data);
    }
    assert_true(work.count > 0);
    assert_all_have_libjpegs_verdict(&work);
}

/* Shifted by ten bits it becomes zero, so the refinements have no bit for it. */
static void a_first_band_whose_value_overflows_keeps_libjpegs_pixels(device *dev) {
    bytes file = make_lone_coefficient(SCRIPT_DEEP, 1, 64);
    batch work = batch_on_route(dev, JP_ROUTE_AUTO);
    batch_add(&work, file);
    assert_ok(batch_decode(&work));
    assert_job_exact(&work, 0, JP_ROUTE_CPU);
    batch_free(&work);
}

/* Decodes, and frees the batch. */
static void assert_all_warn(batch *work, jp_route route) {
    assert_true(work->count > 0);
    assert_ok(batch_decode(work));
    for (size_t i = 0; i < work->count; i++) {
        assert_job_status(work, i, JP_WARNING);
        assert_job_route(work, i, route);
        assert_libjpegs_verdict(work, i);
    }
    batch_free(work);
}

static void any_dc_refinement_that_ends_early_is_a_warning(device *dev) {
    batch work = batch_on_route(dev, JP_ROUTE_AUTO);
    for (int i = 0; i < 30; i++) {
        bytes whole = make_jpeg((recipe){.width = 40,
                                         .height = 40,
                                         .color = JP_COLOR_GRAY,
                                         .progressive = true,
                                         .script = SCRIPT_RANDOM});
        for (unsigned scan = 0; scan < marker_count(whole, MARKER_SOS); scan++) {
            size_t at = scan_data_offset(whole, scan);
            unsigned band_first = whole.data[at - 3], previous_shift = whole.data[at - 1] >> 4;
            if (band_first || !previous_shift) continue;
            bytes_remove(&batch_add(&work, bytes_copy(whole.data, whole.size))->file, at,
                         whole.data[at] == 0xFF ? 2 : 1);
        }
        free(whole.data);
    }
    assert_all_warn(&work, JP_ROUTE_CPU);
}

static void junk_after_a_restart_marker_that_ends_the_scan_is_a_warning(device *dev) {
    batch work = batch_on(dev);
    for (size_t junk = 1; junk <= 6; junk++) {
        bytes file = make_jpeg((recipe){.width = 16, .height = 8, .restart_mcus = 1});
        bytes_insert(&file, file.size - MARKER_SIZE, (uint8_t[]){0xFF, MARKER_RST0 + 1},
                     MARKER_SIZE);
        bytes_insert_repeated(&file, file.size - MARKER_SIZE, 'x', junk);
        batch_add(&work, file);
    }
    assert_all_warn(&work, dev->route);
}

static void a_second_scan_of_a_complete_sequential_file_is_a_warning(device *dev) {
    bytes file = make_photo(40, 24);
    size_t at = marker_offset(file, MARKER_SOS, 0);
    bytes scan = bytes_copy(file.data + at, file.size - MARKER_SIZE - at);
    bytes_insert(&file, at, scan.data, scan.size);
    free(scan.data);
    batch work = batch_on_route(dev, JP_ROUTE_AUTO);
    batch_add(&work, file);
    assert_all_warn(&work, JP_ROUTE_CPU);
}

static void ac_scans_before_the_dc_scan_are_a_warning(device *dev) {
    bytes file = make_jpeg((recipe){.width = 40,
                                    .height = 24,
                                    .color = JP_COLOR_GRAY,
                                    .progressive = true,
                                    .script = SCRIPT_SPECTRAL});
    size_t at = marker_offset(file, MARKER_DHT, 0);
    bytes dc = bytes_copy(file.data + at, marker_offset(file, MARKER_DHT, 1) - at);
    bytes_remove(&file, at, dc.size);
    bytes_insert(&file, file.size - MARKER_SIZE, dc.data, dc.size);
    free(dc.data);
    batch work = batch_on_route(dev, JP_ROUTE_AUTO);
    batch_add(&work, file);
    assert_all_warn(&work, JP_ROUTE_CPU);
}

static void an_unknown_marker_is_forgiven_only_after_whole_scans(device *dev) {
    enum { UNKNOWN_MARKER = 0x02, LOST_BYTES = 20 };
    batch work = batch_on_route(dev, JP_ROUTE_AUTO);
    for (size_t lost = 0; lost <= LOST_BYTES; lost += LOST_BYTES) {
        bytes file = make_jpeg(
            (recipe){.width = 40, .height = 24, .content = CONTENT_NOISE, .progressive = true});
        bytes_remove(&file, file.size - MARKER_SIZE - lost, lost);
        file.data[file.size - 1] = UNKNOWN_MARKER;
        batch_add(&work, file);
    }
    batch_decode(&work);
    assert_job_status(&work, 0, JP_WARNING);
    assert_job_status(&work, 1, JP_ERROR_DAMAGED);
    batch_free(&work);
}

int main(void) {
    static const test tests[] = {
        TEST(bad_files_get_their_own_reasons_and_spare_the_rest, ON_EVERY_DEVICE),
        TEST(truncated_files_give_libjpegs_pixels_and_a_warning, ON_EVERY_DEVICE),
        TEST(strict_turns_warnings_into_errors, ON_EVERY_DEVICE),
        TEST(auto_gives_damaged_scans_libjpegs_pixels, ON_EVERY_DEVICE),
        TEST(the_gpu_route_refuses_damaged_scans, ON_KERNEL_DEVICES),
        TEST(ever_larger_coefficients_keep_libjpegs_pixels, ON_EVERY_DEVICE),
        TEST(a_file_cut_at_any_byte_has_libjpegs_verdict, ON_EVERY_DEVICE),
        TEST(a_table_cut_short_after_the_last_scan_costs_no_pixels, ON_EVERY_DEVICE),
        TEST(a_spare_zero_before_a_restart_marker_is_not_reported_as_sound, ON_KERNEL_DEVICES),
        TEST(fill_bytes_inside_a_stuffed_pair_keep_libjpegs_pixels, ON_EVERY_DEVICE),
        TEST(segment_lengths_too_small_for_any_payload_have_libjpegs_verdict, ON_EVERY_DEVICE),
        TEST(a_refinement_with_wider_values_has_libjpegs_verdict, ON_EVERY_DEVICE),
        TEST(a_first_band_whose_value_overflows_keeps_libjpegs_pixels, ON_EVERY_DEVICE),
        TEST(any_dc_refinement_that_ends_early_is_a_warning, ON_EVERY_DEVICE),
        TEST(junk_after_a_restart_marker_that_ends_the_scan_is_a_warning, ON_EVERY_DEVICE),
        TEST(a_second_scan_of_a_complete_sequential_file_is_a_warning, ON_EVERY_DEVICE),
        TEST(ac_scans_before_the_dc_scan_are_a_warning, ON_EVERY_DEVICE),
        TEST(an_unknown_marker_is_forgiven_only_after_whole_scans, ON_EVERY_DEVICE),
    };
    return run_suite(tests, COUNT(tests));
}
