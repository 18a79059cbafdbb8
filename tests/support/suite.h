/* Runs a table of tests on every device. The environment can narrow or vary a run:
 *   JETPEG_TEST_DEVICES  a comma list of device ids, each of which must exist
 *   JETPEG_TEST_FILTER   a shell pattern for test names
 *   JETPEG_TEST_SEED     a number that changes every random choice */
#ifndef TESTS_SUITE_H
#define TESTS_SUITE_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <jetpeg.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* The tests of a program share one context per device, since making one can compile kernels. */
typedef struct device {
    jp_device_info info;
    jp_context *context;
    jp_stream *stream;
    jp_route route; /* the one that a sound sequential file takes here */
} device;

typedef enum test_scope {
    ON_EVERY_DEVICE,
    ON_KERNEL_DEVICES, /* CUDA and OpenCL */
    ON_CUDA,
    ON_OPENCL,
    ON_CPU /* also for tests that need no device */
} test_scope;

typedef struct test {
    const char *name;
    void (*run)(device *);
    test_scope scope;
} test;

#define TEST(function, scope)                                                                      \
    { #function, function, scope }

/* Returns the program's exit status. */
int run_suite(const test *tests, size_t count);

/* Ends the running test, and prints its name and the reason on a line that starts "skipped". */
void skip_because(const char *reason);

/* A further context and stream on the same hardware, with other options. */
device device_open(const jp_device_info *info, jp_context_options options);
void device_close(device *dev);

/* A further stream on the same context. The caller destroys `stream`. */
device device_with_new_stream(const device *dev);

#define assert_status(call, expected) check_status(call, expected, __FILE__, __LINE__)
#define assert_ok(call) assert_status(call, JP_OK)
void check_status(jp_status actual, jp_status expected, const char *file, int line);

/* Zeroed memory of exactly this size, so that AddressSanitizer sees any overrun. */
void *allocate(size_t size);

#endif
