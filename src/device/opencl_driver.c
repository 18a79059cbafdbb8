#include "device/opencl_driver.h"

#include <CL/cl_ext.h>
#include <stdio.h>
#include <string.h>

#include "base/sizes.h"
#include "base/system.h"

#define OPENCL_SYMBOL(name) {#name, &opencl.name},

enum { MAX_PLATFORMS = 16, OLDEST_PTX_CAPABILITY = 75 };

/* The most that any kernel takes. */
enum { GROUP_THREADS = 256, LOCAL_KIB = 32 };

struct opencl_calls opencl;
static bool loader_found;

static void open_loader(void) {
    static const struct symbol symbols[] = {EACH_OPENCL_CALL(OPENCL_SYMBOL)};
    loader_found = load_library(OPENCL_LIBRARY, symbols, COUNT_OF(symbols));
}

jp_status load_opencl(void) {
    static once loading;
    run_once(&loading, open_loader);
    return loader_found ? JP_OK : FAIL(JP_ERROR_DEVICE, "the OpenCL loader is not installed");
}

jp_status check_opencl(cl_int code, const char *call) {
    if (code == CL_SUCCESS) return JP_OK;
    if (code == CL_OUT_OF_HOST_MEMORY || code == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
        code == CL_INVALID_BUFFER_SIZE) {
        return FAIL(JP_ERROR_MEMORY, "OpenCL: %s: out of memory (%d)", call, code);
    }
    return FAIL(JP_ERROR_DEVICE, "OpenCL: %s: error %d", call, code);
}

/* Reads a cl_uint, a cl_bool or a 64-bit value; zero if the device does not know it. */
static uint64_t device_number(cl_device_id device, cl_device_info name) {
    uint64_t value = 0;
    opencl.clGetDeviceInfo(device, name, sizeof value, &value, NULL);
    return value;
}

/* Discrete GPUs, integrated ones, then the rest. */
static int rank_of(cl_device_id device) {
    if (!(device_number(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU)) return 2;
    return device_number(device, CL_DEVICE_HOST_UNIFIED_MEMORY) ? 1 : 0;
}

size_t find_opencl_devices(cl_device_id *devices) {
    /* Some platforms start up here, and are not safe against doing so on two threads. */
    static mutex lock;
    if (load_opencl() < 0) return 0;
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_device_id all[MAX_DEVICES];
    cl_uint platform_count = 0;
    size_t count = 0, sorted = 0;
    mutex_lock(&lock);
    opencl.clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count);
    for (size_t p = 0; p < min_size(platform_count, MAX_PLATFORMS) && count < MAX_DEVICES; p++) {
        cl_uint found = 0;
        opencl.clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, (cl_uint)(MAX_DEVICES - count),
                              all + count, &found);
        count = min_size(count + found, MAX_DEVICES);
    }
    mutex_unlock(&lock);
    for (int rank = 0; rank < 3; rank++) {
        for (size_t i = 0; i < count; i++) {
            if (rank_of(all[i]) == rank) devices[sorted++] = all[i];
        }
    }
    if (!count) set_error("no OpenCL platform offers a device");
    return sorted;
}

static void device_text(cl_device_id device, cl_device_info name, char *text, size_t size) {
    char whole[1024] = "";
    opencl.clGetDeviceInfo(device, name, sizeof whole - 1, whole, NULL);
    snprintf(text, size, "%.*s", (int)size - 1, whole);
}

void describe_opencl_device(cl_device_id device, jp_device_info *info) {
    cl_platform_id platform = NULL;
    *info = (jp_device_info){.id = "opencl",
                             .memory = device_number(device, CL_DEVICE_GLOBAL_MEM_SIZE),
                             .backend = JP_BACKEND_OPENCL,
                             .is_gpu = rank_of(device) < 2};
    device_text(device, CL_DEVICE_NAME, info->name, sizeof info->name);
    device_text(device, CL_DEVICE_VENDOR, info->vendor, sizeof info->vendor);
    device_text(device, CL_DRIVER_VERSION, info->driver, sizeof info->driver);
    opencl.clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
    opencl.clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof info->platform - 1, info->platform,
                             NULL);
}

unsigned count_opencl_cores(cl_device_id device) {
    /* Intel counts its GPUs' execution units, of which this many share their local memory. */
    enum { INTEL = 0x8086, UNITS_IN_CORE = 16 };
    unsigned units = (unsigned)device_number(device, CL_DEVICE_MAX_COMPUTE_UNITS);
    bool by_units = device_number(device, CL_DEVICE_VENDOR_ID) == INTEL && rank_of(device) < 2;
    return by_units ? units / UNITS_IN_CORE : units;
}

jp_status check_opencl_device(cl_device_id device) {
    char version[64];
    device_text(device, CL_DEVICE_OPENCL_C_VERSION, version, sizeof version);
    if (strcmp(version, "OpenCL C 1.2") < 0) {
        return FAIL(JP_ERROR_DEVICE, "the kernels need OpenCL C 1.2, and the device has %s",
                    version);
    }
    if (!device_number(device, CL_DEVICE_COMPILER_AVAILABLE) ||
        !device_number(device, CL_DEVICE_ENDIAN_LITTLE)) {
        return FAIL(JP_ERROR_DEVICE, "the kernels need a little-endian device with a compiler");
    }
    size_t threads = device_number(device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
    if (threads < GROUP_THREADS) {
        return FAIL(JP_ERROR_DEVICE,
                    "the kernels need work-groups of %d, and the device allows %zu", GROUP_THREADS,
                    threads);
    }
    size_t local_kib = device_number(device, CL_DEVICE_LOCAL_MEM_SIZE) / KIB;
    if (local_kib < LOCAL_KIB) {
        return FAIL(JP_ERROR_DEVICE,
                    "the kernels need %d KiB of local memory, and the device has %zu", LOCAL_KIB,
                    local_kib);
    }
    return JP_OK;
}

static size_t kernel_number(cl_device_id device, cl_kernel kernel, cl_kernel_work_group_info name) {
    uint64_t value = 0;
    opencl.clGetKernelWorkGroupInfo(kernel, device, name, sizeof value, &value, NULL);
    return value;
}

/* A kernel's own limits depend on its registers and on what the compiler adds to local memory. */
jp_status explain_failed_launch(cl_device_id device, cl_kernel kernel, const struct launch *launch,
                                cl_int code) {
    const char *name = KERNELS[launch->kernel].name;
    size_t threads = kernel_number(device, kernel, CL_KERNEL_WORK_GROUP_SIZE);
    if (threads && threads < launch->threads) {
        return FAIL(JP_ERROR_UNSUPPORTED,
                    "%s needs work-groups of %u, and the device allows it %zu", name,
                    launch->threads, threads);
    }
    size_t needed = kernel_number(device, kernel, CL_KERNEL_LOCAL_MEM_SIZE);
    size_t local = device_number(device, CL_DEVICE_LOCAL_MEM_SIZE);
    if (needed > local) {
        return FAIL(JP_ERROR_UNSUPPORTED,
                    "%s needs %zu bytes of local memory, and the device has %zu", name, needed,
                    local);
    }
    return check_opencl(code, "clEnqueueNDRangeKernel");
}

bool takes_ptx(cl_device_id device) {
    jp_device_info info;
    describe_opencl_device(device, &info);
    if (strcmp(info.platform, "NVIDIA CUDA") != 0) return false;
    return device_number(device, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) * 10 +
               device_number(device, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV) >=
           OLDEST_PTX_CAPABILITY;
}
