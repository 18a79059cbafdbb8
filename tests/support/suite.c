#include "suite.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "random.h"

enum { MAX_DEVICES = 32 };

static const test *running_test;
static device running_device;

void *allocate(size_t size) {
    void *memory = calloc(size ? size : 1, 1);
    if (!memory) abort();
    return memory;
}

void check_status(jp_status actual, jp_status expected, const char *file, int line) {
    if (actual == expected && (actual >= 0 || jp_last_error()[0])) return;
    print_error("expected \"%s\", got \"%s\" with the reason \"%s\"\n", jp_status_name(expected),
                jp_status_name(actual), actual < 0 ? jp_last_error() : "");
    _fail(file, line);
}

device device_open(const jp_device_info *info, jp_context_options options) {
    device dev = {.info = *info};
    dev.route = info->backend == JP_BACKEND_CPU ? JP_ROUTE_CPU : JP_ROUTE_GPU;
    options.struct_size = sizeof options;
    options.device = options.opencl_context ? NULL : info->id;
    assert_ok(jp_context_create(&options, &dev.context));
    return device_with_new_stream(&dev);
}

device device_with_new_stream(const device *dev) {
    device other = *dev;
    assert_ok(jp_stream_create(dev->context, &other.stream));
    return other;
}

void device_close(device *dev) {
    jp_stream_destroy(dev->stream);
    jp_context_destroy(dev->context);
}

void skip_because(const char *reason) {
    print_message("skipped %s on %s: %s\n", running_test->name, running_device.info.id, reason);
    skip();
}

static int open_running_device(void **state) {
    (void)state;
    running_device = device_open(&running_device.info, (jp_context_options){0});
    return 0;
}

static int close_running_device(void **state) {
    (void)state;
    device_close(&running_device);
    return 0;
}

/* Seeding by name gives a test the same inputs on every device and under any filter. */
static void run_seeded(void **state) {
    const char *seed = getenv("JETPEG_TEST_SEED");
    running_test = *state;
    random_seed(running_test->name, seed ? strtoull(seed, NULL, 10) : 0);
    running_test->run(&running_device);
}

static bool passes_filter(const test *candidate) {
    const char *pattern = getenv("JETPEG_TEST_FILTER");
    return !pattern || fnmatch(pattern, candidate->name, 0) == 0;
}

static bool in_scope(test_scope scope, jp_backend backend) {
    switch (scope) {
    case ON_KERNEL_DEVICES: return backend != JP_BACKEND_CPU;
    case ON_CUDA: return backend == JP_BACKEND_CUDA;
    case ON_OPENCL: return backend == JP_BACKEND_OPENCL;
    case ON_CPU: return backend == JP_BACKEND_CPU;
    default: return true;
    }
}

/* Returns the number of failures. */
static int run_on_device(const jp_device_info *info, const test *tests, size_t count) {
    struct CMUnitTest *chosen = allocate(count * sizeof *chosen);
    size_t chosen_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!passes_filter(&tests[i]) || !in_scope(tests[i].scope, info->backend)) continue;
        chosen[chosen_count++] = (struct CMUnitTest){
            .name = tests[i].name, .test_func = run_seeded, .initial_state = (void *)&tests[i]};
    }
    int failures = 0;
    if (chosen_count) {
        print_message("device %s: %s\n", info->id, info->name);
        running_device = (device){.info = *info};
        failures = _cmocka_run_group_tests(info->id, chosen, chosen_count, open_running_device,
                                           close_running_device);
    }
    free(chosen);
    return failures;
}

static const jp_device_info *find_device(const jp_device_info *devices, size_t count,
                                         const char *id) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(devices[i].id, id) == 0) return &devices[i];
    fprintf(stderr, "JETPEG_TEST_DEVICES names %s, which is not present\n", id);
    exit(EXIT_FAILURE);
}

static size_t choose_devices(jp_device_info *chosen) {
    jp_device_info present[MAX_DEVICES];
    size_t present_count = jp_list_devices(present, MAX_DEVICES);
    if (present_count > MAX_DEVICES) present_count = MAX_DEVICES;
    const char *wanted = getenv("JETPEG_TEST_DEVICES");
    if (!wanted) {
        memcpy(chosen, present, present_count * sizeof *present);
        return present_count;
    }
    char list[256];
    snprintf(list, sizeof list, "%s", wanted);
    size_t count = 0;
    for (char *rest = list; rest && count < MAX_DEVICES;)
        chosen[count++] = *find_device(present, present_count, strsep(&rest, ","));
    return count;
}

static void report_if_unrun(const test *candidate, const jp_device_info *devices, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (in_scope(candidate->scope, devices[i].backend)) return;
    print_message("skipped %s: no device of its kind\n", candidate->name);
}

int run_suite(const test *tests, size_t count) {
    jp_device_info devices[MAX_DEVICES];
    size_t device_count = choose_devices(devices);
    size_t matches = 0;
    for (size_t i = 0; i < count; i++) {
        if (!passes_filter(&tests[i])) continue;
        matches++;
        report_if_unrun(&tests[i], devices, device_count);
    }
    if (!matches) {
        fprintf(stderr, "JETPEG_TEST_FILTER matches no test\n");
        return EXIT_FAILURE;
    }
    bool failed = false;
    for (size_t i = 0; i < device_count; i++)
        failed |= run_on_device(&devices[i], tests, count) != 0;
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
