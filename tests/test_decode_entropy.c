/* Huffman tables, restart intervals, scans, and data in which a guessed state never falls into
 * step. */
#include <string.h>

#include "support/batch.h"

static void add_with_tables(batch *work, huffman_tables tables, table_slots slots, int count) {
    for (int i = 0; i < count; i++) {
        recipe plan = random_recipe(160);
        plan.tables = tables;
        plan.slots = slots;
        batch_add(work, make_jpeg(plan));
    }
}

static void one_table_pair_shared_by_all_components_is_exact(device *dev) {
    batch work = batch_on(dev);
    add_with_tables(&work, TABLES_STANDARD, SLOTS_SHARED, 15);
    add_with_tables(&work, TABLES_OPTIMIZED, SLOTS_SHARED, 15);
    assert_decodes_exactly(&work);
}

static void three_or_four_distinct_table_pairs_are_exact(device *dev) {
    batch work = batch_on(dev);
    for (jp_color_space color = JP_COLOR_YCBCR; color <= JP_COLOR_YCCK; color++) {
        for (int i = 0; i < 6; i++) {
            recipe plan = random_recipe_in(color, 160);
            plan.tables = i % 2 ? TABLES_OPTIMIZED : TABLES_RANDOM;
            plan.slots = SLOTS_DISTINCT;
            batch_add(&work, make_jpeg(plan));
        }
    }
    assert_decodes_exactly(&work);
}

static void any_code_lengths_in_any_slots_are_exact(device *dev) {
    batch work = batch_on(dev);
    add_with_tables(&work, TABLES_RANDOM, SLOTS_RANDOM, 30);
    assert_decodes_exactly(&work);
}

static void tables_of_only_long_codes_are_exact(device *dev) {
    batch work = batch_on(dev);
    add_with_tables(&work, TABLES_LONG, SLOTS_USUAL, 10);
    batch_add(&work, make_jpeg((recipe){.width = 64,
                                        .height = 64,
                                        .content = CONTENT_EXTREME_NOISE,
                                        .quality = 100,
                                        .tables = TABLES_LONG}));
    assert_decodes_exactly(&work);
}

static void a_webcam_frame_without_huffman_tables_has_the_pixels_it_had_with_them(device *dev) {
    bytes whole = make_jpeg((recipe){.width = 320, .height = 240, .sampling = SAMPLING_422});
    bytes stripped = bytes_copy(whole.data, whole.size);
    remove_segments(&stripped, MARKER_DHT);
    batch work = batch_on(dev);
    batch_add(&work, whole)->layout.memory = JP_MEMORY_HOST;
    batch_add(&work, stripped)->layout.memory = JP_MEMORY_HOST;
    assert_ok(batch_decode(&work));
    assert_all_exact(&work);
    assert_same_pixels(&work.images[1], &work.images[0], "the frame without tables");
    batch_free(&work);
}

static void any_one_standard_table_may_be_missing(device *dev) {
    batch work = batch_on(dev);
    for (unsigned table = 0; table < 4; table++) {
        bytes file = make_photo(50, 40);
        size_t at = marker_offset(file, MARKER_DHT, table);
        bytes_remove(&file, at, segment_size(file, at));
        batch_add(&work, file);
    }
    assert_decodes_exactly(&work);
}

static void restart_intervals_from_one_mcu_to_more_than_the_image_are_exact(device *dev) {
    const uint32_t intervals[] = {1, 2, 3, 7, 8, 9, 50, 333, 65535};
    batch work = batch_on(dev);
    for (size_t i = 0; i < 5 * COUNT(intervals); i++) {
        recipe plan = random_recipe(200);
        plan.restart_mcus = intervals[i % COUNT(intervals)];
        batch_add(&work, make_jpeg(plan));
    }
    assert_decodes_exactly(&work);
}

static void restart_intervals_of_whole_rows_are_exact(device *dev) {
    batch work = batch_on(dev);
    for (uint32_t rows = 1; rows <= 12; rows++) {
        recipe plan = random_recipe(320);
        plan.restart_rows = rows;
        batch_add(&work, make_jpeg(plan));
    }
    assert_decodes_exactly(&work);
}

/* Each interval is a single byte, so markers outweigh data. */
static void thousands_of_tiny_restart_intervals_are_exact(device *dev) {
    batch work = batch_on(dev);
    batch_add(&work, make_jpeg((recipe){.width = 800,
                                        .height = 600,
                                        .content = CONTENT_PRODUCT_SHOT,
                                        .color = JP_COLOR_GRAY,
                                        .quality = 1,
                                        .tables = TABLES_OPTIMIZED,
                                        .restart_mcus = 1}));
    assert_decodes_exactly(&work);
}

/* Optimised tables, and restart intervals counted in rows, are redefined before each scan. */
static void components_may_be_spread_over_scans_in_any_order(device *dev) {
    const uint8_t scripts[][4] = {{0, 1, 2, 3}, {0, 1, 1, 1}, {0, 0, 1, 1},
                                  {2, 1, 0, 0}, {1, 0, 1, 0}, {1, 0, 0, 2}};
    const sampling samplings[] = {SAMPLING_444, SAMPLING_420, {{2, 1, 2, 1}, {2, 2, 1, 1}}};
    batch work = batch_on(dev);
    for (size_t i = 0; i < 12 * COUNT(scripts); i++) {
        recipe plan = random_recipe_in(i % 5 ? JP_COLOR_YCBCR : JP_COLOR_YCCK, 120);
        plan.sampling = RANDOM_ITEM(samplings);
        plan.restart_rows = random_one_in(3);
        memcpy(plan.scan_of, scripts[i % COUNT(scripts)], sizeof plan.scan_of);
        assert_true(marker_count(batch_add_varied(&work, plan)->file, MARKER_SOS) > 1);
    }
    assert_decodes_exactly(&work);
}

static void huffman_tables_redefined_between_scans_are_followed(device *dev) {
    bytes file = make_jpeg((recipe){.width = 90,
                                    .height = 70,
                                    .sampling = SAMPLING_420,
                                    .tables = TABLES_OPTIMIZED,
                                    .slots = SLOTS_SHARED,
                                    .scan_of = {0, 1, 2}});
    assert_int_equal(marker_count(file, MARKER_DHT), 6);
    batch work = batch_on(dev);
    batch_add(&work, file);
    assert_decodes_exactly(&work);
}

static void a_component_keeps_the_quantizers_in_force_at_its_scan(device *dev) {
    bytes file = make_jpeg((recipe){.width = 90, .height = 70, .scan_of = {0, 1, 2}});
    for (uint8_t slot = 0; slot < 2; slot++) {
        uint8_t table[1 + 64] = {slot};
        memset(table + 1, 2, 64);
        insert_segment(&file, marker_offset(file, MARKER_SOS, 2), MARKER_DQT, table, sizeof table);
    }
    batch work = batch_on(dev);
    batch_add(&work, file);
    assert_decodes_exactly(&work);
}

static void add_repetitive(batch *work, content kind) {
    const sampling samplings[] = {SAMPLING_444, SAMPLING_422, SAMPLING_420};
    for (size_t i = 0; i < COUNT(samplings); i++) {
        recipe plan = {.content = kind, .sampling = samplings[i]};
        plan.width = random_between(300, 600);
        plan.height = random_between(200, 300);
        batch_add(work, make_jpeg(plan));
        plan.tables = TABLES_OPTIMIZED;
        plan.slots = random_one_in(2) ? SLOTS_SHARED : SLOTS_USUAL;
        batch_add(work, make_jpeg(plan));
    }
}

/* Under `auto` these may pass the round limit and go to the CPU. */
static void periodic_pictures_are_exact(device *dev) {
    batch work = batch_on(dev);
    add_repetitive(&work, CONTENT_TILES);
    assert_decodes_exactly(&work);
}

static void auto_keeps_flat_pictures_on_the_devices_own_route(device *dev) {
    batch work = batch_on_route(dev, JP_ROUTE_AUTO);
    add_repetitive(&work, CONTENT_WHITE);
    add_repetitive(&work, CONTENT_BLACK);
    add_repetitive(&work, CONTENT_PRODUCT_SHOT);
    assert_decodes_exactly(&work);
}

static void a_white_2048_square_is_exact_on_the_devices_own_route(device *dev) {
    batch work = batch_on_route(dev, JP_ROUTE_AUTO);
    batch_add(
        &work,
        make_jpeg((recipe){
            .width = 2048, .height = 2048, .content = CONTENT_WHITE, .sampling = SAMPLING_420}));
    assert_decodes_exactly(&work);
}

static void a_scan_of_megabytes_is_exact(device *dev) {
    bytes file = make_jpeg(
        (recipe){.width = 1000, .height = 600, .content = CONTENT_EXTREME_NOISE, .quality = 100});
    assert_true(file.size > 2000000);
    batch work = batch_on(dev);
    batch_add(&work, file);
    assert_decodes_exactly(&work);
}

int main(void) {
    static const test tests[] = {
        TEST(one_table_pair_shared_by_all_components_is_exact, ON_EVERY_DEVICE),
        TEST(three_or_four_distinct_table_pairs_are_exact, ON_EVERY_DEVICE),
        TEST(any_code_lengths_in_any_slots_are_exact, ON_EVERY_DEVICE),
        TEST(tables_of_only_long_codes_are_exact, ON_EVERY_DEVICE),
        TEST(a_webcam_frame_without_huffman_tables_has_the_pixels_it_had_with_them,
             ON_EVERY_DEVICE),
        TEST(any_one_standard_table_may_be_missing, ON_EVERY_DEVICE),
        TEST(restart_intervals_from_one_mcu_to_more_than_the_image_are_exact, ON_EVERY_DEVICE),
        TEST(restart_intervals_of_whole_rows_are_exact, ON_EVERY_DEVICE),
        TEST(thousands_of_tiny_restart_intervals_are_exact, ON_EVERY_DEVICE),
        TEST(components_may_be_spread_over_scans_in_any_order, ON_EVERY_DEVICE),
        TEST(huffman_tables_redefined_between_scans_are_followed, ON_EVERY_DEVICE),
        TEST(a_component_keeps_the_quantizers_in_force_at_its_scan, ON_EVERY_DEVICE),
        TEST(periodic_pictures_are_exact, ON_EVERY_DEVICE),
        TEST(auto_keeps_flat_pictures_on_the_devices_own_route, ON_EVERY_DEVICE),
        TEST(a_white_2048_square_is_exact_on_the_devices_own_route, ON_EVERY_DEVICE),
        TEST(a_scan_of_megabytes_is_exact, ON_EVERY_DEVICE),
    };
    return run_suite(tests, COUNT(tests));
}
