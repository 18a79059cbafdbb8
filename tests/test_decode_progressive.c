/* Progressive Huffman files, with any script. */
#include <stdlib.h>

#include "support/kinds.h"

static void any_script_is_exact_with_any_sampling_restarts_and_output(device *dev) {
    batch work = batch_on(dev);
    for (int i = 0; i < 250; i++) batch_add_varied(&work, random_recipe_of(KIND_PROGRESSIVE, 100));
    assert_decodes_exactly(&work);
}

static void scans_of_thousands_of_blocks_are_exact(device *dev) {
    batch work = batch_on(dev);
    for (int i = 0; i < 8; i++) {
        recipe plan = random_recipe_of(KIND_PROGRESSIVE, 200);
        plan.width += 300;
        plan.height += 200;
        batch_add_varied(&work, plan);
    }
    assert_decodes_exactly(&work);
}

static void the_largest_and_the_sparsest_coefficients_are_exact(device *dev) {
    const content contents[] = {CONTENT_EXTREME_NOISE, CONTENT_STRIPES, CONTENT_TILES,
                                CONTENT_BLACK};
    batch work = batch_on(dev);
    for (size_t i = 0; i < 10 * COUNT(contents); i++) {
        recipe plan = random_recipe_of(KIND_PROGRESSIVE, 60);
        plan.content = contents[i % COUNT(contents)];
        plan.quality = random_one_in(4) ? 10 : 100;
        batch_add(&work, make_jpeg(plan));
    }
    assert_decodes_exactly(&work);
}

/* One symbol covers 32,767 blocks at most. */
static void a_run_of_empty_blocks_longer_than_one_symbol_is_exact(device *dev) {
    batch work = batch_on(dev);
    const recipe plan = {.width = 1600,
                         .height = 1400,
                         .content = CONTENT_WHITE,
                         .color = JP_COLOR_GRAY,
                         .progressive = true};
    batch_add(&work, make_jpeg(plan))->layout.format = JP_FORMAT_GRAY;
    assert_decodes_exactly(&work);
}

static void add_first_scans(batch *work, bytes whole, unsigned scans) {
    bytes file = bytes_copy(whole.data, whole.size);
    size_t at = marker_offset(file, MARKER_SOS, scans);
    bytes_remove(&file, at, file.size - MARKER_SIZE - at);
    batch_add(work, file);
}

static batch batch_of_unfinished_scripts(device *dev, jp_route route) {
    batch work = batch_on_route(dev, route);
    for (int i = 0; i < 12; i++) {
        bytes whole = make_jpeg(random_recipe_of(KIND_PROGRESSIVE, 40));
        for (unsigned scans = marker_count(whole, MARKER_SOS) - 1; scans; scans = scans * 4 / 5)
            add_first_scans(&work, whole, scans);
        free(whole.data);
    }
    return work;
}

static void auto_gives_a_script_that_stops_early_libjpegs_smoothed_pixels(device *dev) {
    batch work = batch_of_unfinished_scripts(dev, JP_ROUTE_AUTO);
    batch_decode(&work);
    for (size_t i = 0; i < work.count; i++) assert_libjpegs_verdict(&work, i);
    batch_free(&work);
}

/* Smoothing touches only the lowest frequencies, so a file that has those needs none. */
static void the_kernels_take_a_script_that_stops_early_unless_it_needs_smoothing(device *dev) {
    const jp_route routes[] = {JP_ROUTE_GPU, JP_ROUTE_HYBRID};
    for (size_t r = 0; r < COUNT(routes); r++) {
        batch work = batch_of_unfinished_scripts(dev, routes[r]);
        batch_decode(&work);
        size_t taken = 0;
        for (size_t i = 0; i < work.count; i++) {
            if (work.results[i].status < 0) continue;
            assert_job_exact(&work, i, routes[r]);
            taken++;
        }
        assert_in_range(taken, 1, work.count - 1);
        batch_free(&work);
    }
}

static void auto_gives_the_kernels_even_a_lone_file(device *dev) {
    const recipe plan = {.width = 40, .height = 40, .sampling = SAMPLING_420, .progressive = true};
    batch work = batch_on_route(dev, JP_ROUTE_AUTO);
    batch_add(&work, make_jpeg(plan));
    assert_ok(batch_decode(&work));
    assert_job_exact(&work, 0, JP_ROUTE_GPU);
    batch_free(&work);
}

int main(void) {
    static const test tests[] = {
        TEST(any_script_is_exact_with_any_sampling_restarts_and_output, ON_EVERY_DEVICE),
        TEST(scans_of_thousands_of_blocks_are_exact, ON_KERNEL_DEVICES),
        TEST(the_largest_and_the_sparsest_coefficients_are_exact, ON_KERNEL_DEVICES),
        TEST(a_run_of_empty_blocks_longer_than_one_symbol_is_exact, ON_KERNEL_DEVICES),
        TEST(auto_gives_a_script_that_stops_early_libjpegs_smoothed_pixels, ON_EVERY_DEVICE),
        TEST(the_kernels_take_a_script_that_stops_early_unless_it_needs_smoothing,
             ON_KERNEL_DEVICES),
        TEST(auto_gives_the_kernels_even_a_lone_file, ON_KERNEL_DEVICES),
    };
    return run_suite(tests, COUNT(tests));
}
