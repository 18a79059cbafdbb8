/* Which route takes which file, and what a route that is asked for by name refuses. */
#include <string.h>

#include "support/kinds.h"

static batch batch_of_arithmetic_files(device *dev, jp_route route) {
    batch work = batch_on_route(dev, route);
    for (int i = 0; i < 30; i++) batch_add_varied(&work, random_recipe_of(KIND_ARITHMETIC, 90));
    return work;
}

static void auto_decodes_arithmetic_coding_on_the_host_and_says_why(device *dev) {
    bool has_kernels = dev->route == JP_ROUTE_GPU;
    batch work = batch_of_arithmetic_files(dev, JP_ROUTE_AUTO);
    assert_ok(batch_decode(&work));
    for (size_t i = 0; i < work.count; i++) {
        assert_job_exact(&work, i, has_kernels ? JP_ROUTE_HYBRID : JP_ROUTE_CPU);
        assert_int_equal(work.results[i].message[0] != '\0', has_kernels);
    }
    batch_free(&work);
}

static void the_gpu_route_never_falls_back(device *dev) {
    batch work = batch_of_arithmetic_files(dev, JP_ROUTE_GPU);
    batch_add(&work, make_photo(30, 30));
    assert_status(batch_decode(&work), JP_ERROR_UNSUPPORTED);
    for (size_t i = 0; i + 1 < work.count; i++) assert_job_status(&work, i, JP_ERROR_UNSUPPORTED);
    assert_job_exact(&work, work.count - 1, JP_ROUTE_GPU);
    batch_free(&work);
}

static void the_cpu_device_refuses_the_routes_that_need_kernels(device *dev) {
    const jp_route routes[] = {JP_ROUTE_GPU, JP_ROUTE_HYBRID};
    for (size_t i = 0; i < COUNT(routes); i++) {
        batch work = batch_on_route(dev, routes[i]);
        batch_add(&work, make_photo(30, 30));
        assert_status(batch_decode(&work), JP_ERROR_UNSUPPORTED);
        assert_job_mentions(&work, 0, "CUDA or OpenCL");
        batch_free(&work);
    }
}

static void the_cpu_route_fills_any_output_of_a_device(device *dev) {
    batch work = batch_on_route(dev, JP_ROUTE_CPU);
    for (int i = 0; i < 120; i++) batch_add_any_depth(&work, random_recipe_of(random_kind(), 70));
    assert_ok(batch_decode(&work));
    for (size_t i = 0; i < work.count; i++) assert_job_exact(&work, i, JP_ROUTE_CPU);
    batch_free(&work);
}

static void fractional_sampling_is_refused(device *dev) {
    bytes file = make_jpeg((recipe){.width = 40, .height = 40, .sampling.x = {4, 2, 1}});
    file.data[marker_offset(file, MARKER_SOF0, 0) + SEGMENT_HEADER_SIZE + 7] = 0x31;
    batch work = batch_on_route(dev, JP_ROUTE_AUTO);
    batch_add(&work, file);
    assert_status(batch_decode(&work), JP_ERROR_UNSUPPORTED);
    batch_free(&work);
}

static void the_hybrid_route_takes_every_lossy_file(device *dev) {
    batch work = batch_on_route(dev, JP_ROUTE_HYBRID);
    while (work.count < 150) {
        file_kind kind = random_kind();
        if (kind != KIND_LOSSLESS) batch_add_any_depth(&work, random_recipe_of(kind, 90));
    }
    assert_ok(batch_decode(&work));
    for (size_t i = 0; i < work.count; i++) assert_job_exact(&work, i, JP_ROUTE_HYBRID);
    batch_free(&work);
}

static void auto_takes_every_kind_in_one_batch_and_explains_each_other_route(device *dev) {
    device serial = device_open(&dev->info, (jp_context_options){.threads = 1});
    batch work = batch_on_route(&serial, JP_ROUTE_AUTO);
    for (int i = 0; i < 150; i++) batch_add_any_depth(&work, random_recipe_of(random_kind(), 70));
    assert_ok(batch_decode(&work));
    for (size_t i = 0; i < work.count; i++) {
        const jp_result *result = &work.results[i];
        jp_info info;
        assert_ok(jp_probe(work.sources[i].data, work.sources[i].size, &info));
        jp_route route = info.arithmetic ? JP_ROUTE_HYBRID : JP_ROUTE_GPU;
        if (info.process == JP_PROCESS_LOSSLESS) route = JP_ROUTE_CPU;
        if (info.process == JP_PROCESS_PROGRESSIVE && result->route == JP_ROUTE_HYBRID)
            route = JP_ROUTE_HYBRID;
        assert_job_exact(&work, i, route);
        assert_int_equal(result->message[0] != '\0', route != JP_ROUTE_GPU);
    }
    batch_free(&work);
    device_close(&serial);
}

static void the_hardware_route_says_what_it_lacks(device *dev) {
    bool is_cuda = dev->info.backend == JP_BACKEND_CUDA;
    batch work = batch_on_route(dev, JP_ROUTE_HARDWARE);
    batch_add(&work, make_photo(256, 256))->unguarded = true;
    if (batch_decode(&work) == JP_OK && is_cuda) {
        assert_job_close(&work, 0);
    } else {
        assert_job_status(&work, 0, JP_ERROR_UNSUPPORTED);
        assert_job_mentions(&work, 0,
                            !is_cuda                                       ? "CUDA device"
                            : strstr(work.results[0].message, "libnvjpeg") ? "not installed"
                                                                           : "no JPEG engine");
        assert_null(work.images[0].planes[0].data);
    }
    batch_free(&work);
}

static recipe recipe_for_the_engines(void) {
    static const sampling known[] = {{{1}, {1}}, {{2}, {1}}, {{2}, {2}}};
    recipe plan = {.color = random_one_in(5) ? JP_COLOR_GRAY : JP_COLOR_YCBCR};
    plan.width = random_between(64, 300);
    plan.height = random_between(64, 300);
    if (plan.color == JP_COLOR_YCBCR) plan.sampling = RANDOM_ITEM(known);
    if (random_one_in(4)) plan.restart_rows = 1;
    return plan;
}

static void the_hardware_route_is_close_in_any_format_crop_and_orientation(device *dev) {
    need_hardware_route(dev);
    for (size_t count = 1; count <= 64; count *= 4) {
        batch work = batch_on_route(dev, JP_ROUTE_HARDWARE);
        while (work.count < count) batch_add_varied(&work, recipe_for_the_engines());
        batch_decode(&work);
        for (size_t i = 0; i < count; i++) assert_job_close(&work, i);
        batch_free(&work);
    }
}

static void files_that_the_engines_cannot_take_get_a_reason_and_spare_the_rest(device *dev) {
    static const struct {
        recipe plan;
        const char *reason;
    } cases[] = {{{.width = 96, .height = 96, .progressive = true}, "progressive"},
                 {{.width = 96, .height = 96, .arithmetic = true}, "arithmetic"},
                 {{.width = 96, .height = 96, .color = JP_COLOR_CMYK}, "colour space"},
                 {{.width = 96, .height = 96, .scan_of = {0, 1, 2}}, "scans"}};
    need_hardware_route(dev);
    batch work = batch_on_route(dev, JP_ROUTE_HARDWARE);
    for (size_t i = 0; i < COUNT(cases); i++) {
        batch_add(&work, make_jpeg(cases[i].plan));
        batch_add(&work, make_jpeg(recipe_for_the_engines()));
    }
    assert_status(batch_decode(&work), JP_ERROR_UNSUPPORTED);
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_job_status(&work, 2 * i, JP_ERROR_UNSUPPORTED);
        assert_job_mentions(&work, 2 * i, cases[i].reason);
        assert_job_close(&work, 2 * i + 1);
    }
    batch_free(&work);
}

int main(void) {
    static const test tests[] = {
        TEST(auto_decodes_arithmetic_coding_on_the_host_and_says_why, ON_EVERY_DEVICE),
        TEST(the_gpu_route_never_falls_back, ON_KERNEL_DEVICES),
        TEST(the_cpu_device_refuses_the_routes_that_need_kernels, ON_CPU),
        TEST(the_cpu_route_fills_any_output_of_a_device, ON_KERNEL_DEVICES),
        TEST(fractional_sampling_is_refused, ON_EVERY_DEVICE),
        TEST(the_hybrid_route_takes_every_lossy_file, ON_KERNEL_DEVICES),
        TEST(auto_takes_every_kind_in_one_batch_and_explains_each_other_route, ON_KERNEL_DEVICES),
        TEST(the_hardware_route_says_what_it_lacks, ON_EVERY_DEVICE),
        TEST(the_hardware_route_is_close_in_any_format_crop_and_orientation, ON_CUDA),
        TEST(files_that_the_engines_cannot_take_get_a_reason_and_spare_the_rest, ON_CUDA),
    };
    return run_suite(tests, COUNT(tests));
}
