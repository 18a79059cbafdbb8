/* Limits on pixels, scans and memory. */
#include <stdlib.h>

#include "support/batch.h"

enum { MEGABYTE = 1 << 20 };

static void assert_over_limit(const batch *work, size_t index, const char *word) {
    assert_job_status(work, index, JP_ERROR_LIMIT);
    assert_job_mentions(work, index, word);
}

static void a_tiny_file_that_claims_a_huge_size_fails_before_any_allocation(device *dev) {
    bytes file = make_jpeg((recipe){.width = 8, .height = 8, .progressive = true});
    set_frame_size(file, MARKER_SOF2, 30000, 30000);
    bytes_truncate(&file, 300);
    batch work = batch_on_route(dev, JP_ROUTE_AUTO);
    batch_add(&work, file)->unguarded = true;
    uint64_t allocations = jp_context_stats(dev->context).allocations;
    assert_status(batch_decode(&work), JP_ERROR_LIMIT);
    assert_over_limit(&work, 0, "pixel");
    assert_int_equal(jp_context_stats(dev->context).allocations, allocations);
    batch_free(&work);
}

static void assert_repeated_scans_over_the_limit(device *dev, jp_route route) {
    const recipe plans[] = {{.width = 16, .height = 16, .progressive = true},
                            {.width = 16, .height = 16, .scan_of = {0, 1, 2}}};
    batch work = batch_on_route(dev, route);
    for (size_t i = 0; i < COUNT(plans); i++) {
        bytes file = make_jpeg(plans[i]);
        size_t last = marker_offset(file, MARKER_SOS, marker_count(file, MARKER_SOS) - 1);
        bytes scan = bytes_copy(file.data + last, file.size - MARKER_SIZE - last);
        for (int copy = 0; copy < 1000; copy++) bytes_insert(&file, last, scan.data, scan.size);
        free(scan.data);
        batch_add(&work, file)->unguarded = true;
    }
    uint64_t allocations = jp_context_stats(dev->context).allocations;
    assert_status(batch_decode(&work), JP_ERROR_LIMIT);
    for (size_t i = 0; i < work.count; i++) assert_over_limit(&work, i, "500 scans");
    assert_int_equal(jp_context_stats(dev->context).allocations, allocations);
    batch_free(&work);
}

static void a_scan_repeated_a_thousand_times_fails_before_any_allocation(device *dev) {
    for (jp_route route = JP_ROUTE_AUTO; route <= JP_ROUTE_HYBRID; route++)
        assert_repeated_scans_over_the_limit(dev, route);
}

static void the_scan_limit_admits_a_progressive_file_that_just_meets_it(device *dev) {
    bytes file = make_jpeg((recipe){.width = 40, .height = 30, .progressive = true});
    uint32_t scans = marker_count(file, MARKER_SOS);
    for (uint32_t limit = scans - 1; limit <= scans; limit++) {
        device limited = device_open(&dev->info, (jp_context_options){.max_scans = limit});
        for (jp_route route = JP_ROUTE_GPU; route <= JP_ROUTE_HYBRID; route++) {
            if (dev->route == JP_ROUTE_CPU && route != JP_ROUTE_CPU) continue;
            batch work = batch_on_route(&limited, route);
            batch_add(&work, bytes_copy(file.data, file.size));
            batch_decode(&work);
            if (limit == scans)
                assert_job_exact(&work, 0, route);
            else
                assert_over_limit(&work, 0, "scans");
            batch_free(&work);
        }
        device_close(&limited);
    }
    free(file.data);
}

static void a_contexts_own_limits_admit_files_that_just_meet_them(device *dev) {
    device limited =
        device_open(&dev->info, (jp_context_options){.max_pixels = 1200, .max_scans = 2});
    batch work = batch_on_route(&limited, JP_ROUTE_AUTO);
    batch_add(&work, make_jpeg((recipe){.width = 40, .height = 30, .scan_of = {0, 1, 1}}));
    batch_add(&work, make_photo(1201, 1));
    batch_add(&work, make_jpeg((recipe){.width = 40, .height = 30, .scan_of = {0, 1, 2}}));
    assert_status(batch_decode(&work), JP_ERROR_LIMIT);
    assert_job_exact(&work, 0, dev->route);
    assert_over_limit(&work, 1, "pixel");
    assert_over_limit(&work, 2, "scan");
    batch_free(&work);
    device_close(&limited);
}

static void assert_cap_kept(const device *dev, uint64_t cap) {
    jp_stats stats = jp_context_stats(dev->context);
    assert_in_range(stats.peak_workspace_bytes, dev->route == JP_ROUTE_GPU, cap);
    assert_in_range(stats.workspace_bytes, 0, stats.peak_workspace_bytes);
    assert_in_range(stats.staging_bytes, 0, cap);
}

static void decode_copies(device *dev, bytes file, int copies) {
    batch work = batch_on(dev);
    for (int i = 0; i < copies; i++) batch_add(&work, bytes_copy(file.data, file.size));
    assert_decodes_exactly(&work);
}

static void a_batch_over_the_cap_is_split_and_streams_share_the_cap(device *dev) {
    enum { CAP = 4 * MEGABYTE };
    device capped = device_open(&dev->info, (jp_context_options){.memory_cap = CAP});
    bytes file = make_photo(256, 200);
    decode_copies(&capped, file, 80);
    device second = device_with_new_stream(&capped);
    decode_copies(&capped, file, 30);
    decode_copies(&second, file, 30);
    assert_cap_kept(&capped, CAP);
    free(file.data);
    jp_stream_destroy(second.stream);
    device_close(&capped);
}

static void an_image_over_the_cap_takes_the_cpu_route_among_small_ones(device *dev) {
    enum { CAP = 16 * MEGABYTE, LARGE = 3 };
    const recipe large = {
        .width = 4768, .height = 5980, .content = CONTENT_GRADIENT, .sampling = SAMPLING_420};
    device capped = device_open(&dev->info, (jp_context_options){.memory_cap = CAP});
    batch work = batch_on_route(&capped, JP_ROUTE_AUTO);
    for (size_t i = 0; i < 7; i++)
        batch_add(&work, make_jpeg(i == LARGE ? large : random_recipe(100)));
    work.jobs[LARGE].layout.format = JP_FORMAT_GRAY;
    assert_ok(batch_decode(&work));
    for (size_t i = 0; i < work.count; i++)
        assert_job_exact(&work, i, i == LARGE ? JP_ROUTE_CPU : dev->route);
    assert_cap_kept(&capped, CAP);

    if (dev->route == JP_ROUTE_GPU) {
        work.options.route = JP_ROUTE_GPU;
        assert_status(batch_decode(&work), JP_ERROR_LIMIT);
        assert_over_limit(&work, LARGE, "cap");
        assert_job_exact(&work, LARGE + 1, JP_ROUTE_GPU);
    }
    batch_free(&work);
    device_close(&capped);
}

int main(void) {
    static const test tests[] = {
        TEST(a_tiny_file_that_claims_a_huge_size_fails_before_any_allocation, ON_EVERY_DEVICE),
        TEST(the_scan_limit_admits_a_progressive_file_that_just_meets_it, ON_EVERY_DEVICE),
        TEST(a_scan_repeated_a_thousand_times_fails_before_any_allocation, ON_EVERY_DEVICE),
        TEST(a_contexts_own_limits_admit_files_that_just_meet_them, ON_EVERY_DEVICE),
        TEST(a_batch_over_the_cap_is_split_and_streams_share_the_cap, ON_KERNEL_DEVICES),
        TEST(an_image_over_the_cap_takes_the_cpu_route_among_small_ones, ON_EVERY_DEVICE),
    };
    return run_suite(tests, COUNT(tests));
}
