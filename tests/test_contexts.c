/* Listing and choosing devices, and the library's names for things. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/suite.h"

static int listing_rank(const jp_device_info *info) {
    if (info->backend == JP_BACKEND_OPENCL) return info->is_gpu ? 1 : 2;
    return info->backend == JP_BACKEND_CUDA ? 0 : 3;
}

static void devices_are_listed_best_first_and_end_with_the_cpu(device *dev) {
    size_t count = jp_list_devices(NULL, 0);
    jp_device_info *devices = allocate(count * sizeof *devices);
    assert_int_equal(jp_list_devices(devices, count), count);
    for (size_t i = 1; i < count; i++) {
        assert_true(listing_rank(&devices[i - 1]) <= listing_rank(&devices[i]));
        assert_string_not_equal(devices[i - 1].id, devices[i].id);
    }
    assert_string_equal(devices[count - 1].id, dev->info.id);
    assert_string_equal(dev->info.id, "cpu");
    free(devices);
}

static void the_cpus_name_says_whether_avx2_is_used(device *dev) {
    bool has_avx2 = false;
#ifdef __x86_64__
    has_avx2 = __builtin_cpu_supports("avx2");
#endif
    const char *setting = getenv("JETPEG_AVX2");
    bool is_off = setting && strcmp(setting, "off") == 0;
    assert_int_equal(strstr(dev->info.name, "AVX2") != NULL, has_avx2 && !is_off);
}

static void listing_writes_no_more_than_its_capacity(device *dev) {
    (void)dev;
    jp_device_info devices[2] = {[1].id = "untouched"};
    assert_int_equal(jp_list_devices(devices, 1), jp_list_devices(NULL, 0));
    assert_string_not_equal(devices[0].id, "");
    assert_string_equal(devices[1].id, "untouched");
}

static void a_context_describes_the_device_it_was_asked_for(device *dev) {
    const jp_device_info *info = jp_context_device(dev->context);
    assert_string_equal(info->id, dev->info.id);
    assert_string_equal(info->name, dev->info.name);
    assert_string_not_equal(info->name, "");
    assert_int_equal(info->backend, dev->info.backend);
    assert_true(info->memory > 0);
    assert_int_equal(jp_context_native(dev->context) == NULL, info->backend == JP_BACKEND_CPU);
    assert_int_equal(jp_stream_native(dev->stream) == NULL, info->backend == JP_BACKEND_CPU);
}

static void the_default_device_is_the_best_gpu_or_else_the_cpu(device *dev) {
    (void)dev;
    jp_device_info best;
    jp_list_devices(&best, 1);
    jp_context *context = NULL;
    assert_ok(jp_context_create(NULL, &context));
    assert_string_equal(jp_context_device(context)->id, best.is_gpu ? best.id : "cpu");
    jp_context_destroy(context);
}

static jp_status create_on(const char *name) {
    jp_context_options options = {.struct_size = sizeof options, .device = name};
    jp_context *context = NULL;
    jp_status status = jp_context_create(&options, &context);
    assert_int_equal(context != NULL, status == JP_OK);
    jp_context_destroy(context);
    return status;
}

static void a_malformed_device_name_is_a_bad_argument(device *dev) {
    (void)dev;
    const char *const names[] = {"metal", "cuda:", "cuda:x", "opencl:-1", "opencl:0:0", "cpux"};
    for (size_t i = 0; i < COUNT(names); i++) assert_status(create_on(names[i]), JP_ERROR_ARGUMENT);
}

static void an_absent_device_is_a_device_error(device *dev) {
    (void)dev;
    assert_status(create_on("cuda:99"), JP_ERROR_DEVICE);
    assert_status(create_on("opencl:99"), JP_ERROR_DEVICE);
}

static void *never_alloc(void *user, size_t size, void *stream) {
    (void)user;
    (void)size;
    (void)stream;
    return NULL;
}

static void wrong_context_options_are_refused(device *dev) {
    (void)dev;
    jp_context *context = NULL;
    jp_context_options options = {.struct_size = 1, .device = "cpu"};
    assert_status(jp_context_create(&options, &context), JP_ERROR_ARGUMENT);
    options.struct_size = sizeof options;
    options.device_allocator.alloc = never_alloc;
    assert_status(jp_context_create(&options, &context), JP_ERROR_ARGUMENT);
}

static void *fail_to_probe(void *status) {
    jp_info info;
    *(jp_status *)status = jp_probe("text", 4, &info);
    return NULL;
}

static void each_thread_has_its_own_last_error(device *dev) {
    (void)dev;
    assert_status(create_on("metal"), JP_ERROR_ARGUMENT);
    pthread_t thread;
    jp_status status = JP_OK;
    assert_int_equal(pthread_create(&thread, NULL, fail_to_probe, &status), 0);
    pthread_join(thread, NULL);
    assert_int_equal(status, JP_ERROR_NOT_JPEG);
    assert_non_null(strstr(jp_last_error(), "cuda"));
}

static void statuses_and_routes_have_distinct_names(device *dev) {
    (void)dev;
    for (int status = JP_ERROR_DEVICE; status <= JP_WARNING; status++)
        for (int other = status + 1; other <= JP_WARNING + 1; other++)
            assert_string_not_equal(jp_status_name(status), jp_status_name(other));
    assert_string_equal(jp_route_name(JP_ROUTE_AUTO), "auto");
    assert_string_equal(jp_route_name(JP_ROUTE_GPU), "gpu");
    assert_string_equal(jp_route_name(JP_ROUTE_CPU), "cpu");
}

static void the_librarys_version_is_the_headers(device *dev) {
    (void)dev;
    char version[32];
    snprintf(version, sizeof version, "%d.%d.%d", JP_VERSION_MAJOR, JP_VERSION_MINOR,
             JP_VERSION_PATCH);
    assert_string_equal(jp_version(), version);
}

int main(void) {
    static const test tests[] = {
        TEST(devices_are_listed_best_first_and_end_with_the_cpu, ON_CPU),
        TEST(the_cpus_name_says_whether_avx2_is_used, ON_CPU),
        TEST(listing_writes_no_more_than_its_capacity, ON_CPU),
        TEST(a_context_describes_the_device_it_was_asked_for, ON_EVERY_DEVICE),
        TEST(the_default_device_is_the_best_gpu_or_else_the_cpu, ON_CPU),
        TEST(a_malformed_device_name_is_a_bad_argument, ON_CPU),
        TEST(an_absent_device_is_a_device_error, ON_CPU),
        TEST(wrong_context_options_are_refused, ON_CPU),
        TEST(each_thread_has_its_own_last_error, ON_CPU),
        TEST(statuses_and_routes_have_distinct_names, ON_CPU),
        TEST(the_librarys_version_is_the_headers, ON_CPU),
    };
    return run_suite(tests, COUNT(tests));
}
