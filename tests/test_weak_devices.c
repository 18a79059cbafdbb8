/* Devices that can do less than the kernels want: each gives a reason, and `auto` gives pixels. */
#include <stdlib.h>
#include <string.h>

#include "support/batch.h"
#include "support/encoded.h"
#include "support/weak_driver.h"

static void assert_refused(const device *dev, weakness lack, const char *reason) {
    jp_context_options options = {.struct_size = sizeof options, .device = dev->info.id};
    jp_context *context;
    weak = lack, weak.is_gpu = true;
    assert_status(jp_context_create(&options, &context), JP_ERROR_DEVICE);
    assert_non_null(strstr(jp_last_error(), reason));
    jp_refused_device refused[8];
    size_t count = jp_list_refused_devices(refused, COUNT(refused)), at = 0;
    while (at < count && strcmp(refused[at].info.id, dev->info.id) != 0) at++;
    assert_true(at < count);
    assert_non_null(strstr(refused[at].reason, reason));
    assert_ok(jp_context_create(NULL, &context));
    assert_int_not_equal(jp_context_device(context)->backend, JP_BACKEND_OPENCL);
    jp_context_destroy(context);
    weak = (weakness){0};
}

static void a_gpu_below_the_needs_is_refused_and_auto_passes_over_it(device *dev) {
    assert_refused(dev, (weakness){.version = "OpenCL C 1.1 Mesa"}, "has OpenCL C 1.1");
    assert_refused(dev, (weakness){.group_threads = 128}, "allows 128");
    assert_refused(dev, (weakness){.local_bytes = 16 << 10}, "has 16");
}

static void decode_a_photo(device *dev, jp_route asked, jp_route taken, const char *reason) {
    batch work = batch_on_route(dev, asked);
    batch_add(&work, make_photo(90, 70));
    batch_decode(&work);
    if (taken == JP_ROUTE_AUTO) {
        assert_job_status(&work, 0, JP_ERROR_UNSUPPORTED);
    } else {
        assert_job_exact(&work, 0, taken);
    }
    assert_job_mentions(&work, 0, reason);
    batch_free(&work);
}

static void encode_on_host_instead(device *dev, const char *reason) {
    jp_image image = painted_like(&(jp_image){.width = 50, .height = 40}, CONTENT_NOISE);
    jp_encoding encoding = {.quality = 80};
    jp_file file = {.memory = JP_MEMORY_HOST};
    jp_result result;
    assert_ok(jp_encode(dev->stream, &image, &file, &encoding, &result, 1, NULL));
    assert_int_equal(result.route, JP_ROUTE_CPU);
    assert_non_null(strstr(result.message, reason));
    assert_same_file(file_bytes(dev->stream, &file), reference_file(&image, &encoding), reason);
    jp_file_free(&file);
    pixels_free(&image);
}

static void a_kernel_that_cannot_run_leaves_its_images_to_the_host(device *dev) {
    weak = (weakness){.starved_kernel = "paint_pixels"};
    decode_a_photo(dev, JP_ROUTE_AUTO, JP_ROUTE_CPU, "paint_pixels needs work-groups of 256");
    decode_a_photo(dev, JP_ROUTE_GPU, JP_ROUTE_AUTO, "allows it 64");
    weak = (weakness){.starved_kernel = "transform_patches"};
    encode_on_host_instead(dev, "allows it 64");
    weak = (weakness){0};
    decode_a_photo(dev, JP_ROUTE_AUTO, JP_ROUTE_GPU, "");
}

static void a_failed_build_leaves_images_to_the_host_and_is_not_repeated(device *dev) {
    weak = (weakness){.broken_compiler = true};
    device fresh = device_open(&dev->info, (jp_context_options){0});
    decode_a_photo(&fresh, JP_ROUTE_AUTO, JP_ROUTE_CPU, "cannot build");
    decode_a_photo(&fresh, JP_ROUTE_GPU, JP_ROUTE_AUTO, "cannot build");
    assert_int_equal(weak.builds, 1);
    encode_on_host_instead(&fresh, "cannot build");
    device_close(&fresh);
    weak = (weakness){0};
}

static void an_image_over_the_largest_allocation_names_that_limit(device *dev) {
    jp_image image = {.width = 1, .height = 60000, .planes = {{.pitch = 1 << 30}}};
    assert_status(jp_image_alloc(dev->stream, &image), JP_ERROR_MEMORY);
    assert_non_null(strstr(jp_last_error(), "largest allocation"));
}

static void libjpegs_own_memory_limit_is_not_taken_for_damage(device *dev) {
    batch work = batch_on(dev);
    batch_add(&work, make_jpeg((recipe){.width = 300, .height = 200, .progressive = true}));
    batch_prepare(&work);
    setenv("JPEGMEM", "1", 1);
    batch_decode(&work);
    unsetenv("JPEGMEM");
    assert_job_status(&work, 0, JP_ERROR_MEMORY);
    batch_free(&work);
}

int main(void) {
    static const test tests[] = {
        TEST(a_gpu_below_the_needs_is_refused_and_auto_passes_over_it, ON_OPENCL),
        TEST(a_kernel_that_cannot_run_leaves_its_images_to_the_host, ON_OPENCL),
        TEST(a_failed_build_leaves_images_to_the_host_and_is_not_repeated, ON_OPENCL),
        TEST(an_image_over_the_largest_allocation_names_that_limit, ON_OPENCL),
        TEST(libjpegs_own_memory_limit_is_not_taken_for_damage, ON_CPU),
    };
    return run_suite(tests, COUNT(tests));
}
