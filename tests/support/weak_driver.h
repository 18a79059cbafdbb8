/* What weak_driver.c pretends about the real OpenCL device. All zero changes nothing. */
#ifndef TESTS_WEAK_DRIVER_H
#define TESTS_WEAK_DRIVER_H

#include <stdbool.h>
#include <stddef.h>

typedef struct weakness {
    bool is_gpu;
    const char *version;
    size_t group_threads, local_bytes;
    const char *starved_kernel; /* gets work-groups of 64 at most */
    bool broken_compiler;
    unsigned builds; /* counted by the driver */
} weakness;

extern weakness weak;

#endif
