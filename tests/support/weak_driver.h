/* What weak_driver.c pretends about the real OpenCL device. All zero changes nothing. */
#ifndef TESTS_WEAK_DRIVER_H
#define TESTS_WEAK_DRIVER_H

#include <stdbool.h>
#include <stddef.h>

typedef struct weakness {
    bool is_gpu;
    const char *version, *driver_version;
    size_t group_threads, local_bytes;
    const char *starved_kernel; /* gets work-groups of 64 at most */
    const char *idle_kernel;    /* is accepted, and never runs */
    bool broken_compiler;
    const char *miscompiled_kernel; /* its program's `clamp_byte` is off by one */
    bool crashes;                   /* ends the process when it builds */
    unsigned builds;                /* counted by the driver */
} weakness;

extern weakness weak;

#endif
