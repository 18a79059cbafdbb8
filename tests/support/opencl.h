/* Calls an OpenCL function by name, without linking to the loader. */
#ifndef TESTS_OPENCL_H
#define TESTS_OPENCL_H

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "native.h"

#define OPENCL(name, ...)                                                                          \
    ((__typeof__(&(name)))driver_function("libOpenCL.so.1", #name))(__VA_ARGS__)

#endif
