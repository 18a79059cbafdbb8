/* Stands between the static library and the OpenCL loader, by way of the linker's --wrap=dlsym. */
#include "weak_driver.h"

#include <signal.h>
#include <string.h>

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

void *real_dlsym(void *library, const char *name) __asm__("__real_dlsym");
void *wrapped_dlsym(void *library, const char *name) __asm__("__wrap_dlsym");

#define REAL(name, ...) ((__typeof__(&(name)))real_dlsym(loader, #name))(__VA_ARGS__)

weakness weak;
static void *loader;

static cl_int device_info(cl_device_id id, cl_device_info name, size_t size, void *value,
                          size_t *written) {
    cl_int code = REAL(clGetDeviceInfo, id, name, size, value, written);
    if (name == CL_DEVICE_TYPE && weak.is_gpu) *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
    if (name == CL_DEVICE_OPENCL_C_VERSION && weak.version) strncpy(value, weak.version, size);
    if (name == CL_DRIVER_VERSION && weak.driver_version) strncpy(value, weak.driver_version, size);
    if (name == CL_DEVICE_MAX_WORK_GROUP_SIZE && weak.group_threads)
        *(size_t *)value = weak.group_threads;
    if (name == CL_DEVICE_LOCAL_MEM_SIZE && weak.local_bytes) *(cl_ulong *)value = weak.local_bytes;
    return code;
}

static bool is_named(cl_kernel kernel, const char *wanted) {
    char name[64] = "";
    REAL(clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    return wanted && strcmp(name, wanted) == 0;
}

static bool is_starved(cl_kernel kernel) {
    return is_named(kernel, weak.starved_kernel);
}

static cl_int group_info(cl_kernel kernel, cl_device_id id, cl_kernel_work_group_info name,
                         size_t size, void *value, size_t *written) {
    cl_int code = REAL(clGetKernelWorkGroupInfo, kernel, id, name, size, value, written);
    if (name == CL_KERNEL_WORK_GROUP_SIZE && is_starved(kernel)) *(size_t *)value = 64;
    return code;
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                     const size_t *offset, const size_t *all, const size_t *group, cl_uint count,
                     const cl_event *awaited, cl_event *event) {
    if (is_starved(kernel)) return CL_INVALID_WORK_GROUP_SIZE;
    if (is_named(kernel, weak.idle_kernel))
        return REAL(clEnqueueMarkerWithWaitList, queue, count, awaited, event);
    return REAL(clEnqueueNDRangeKernel, queue, kernel, dimensions, offset, all, group, count,
                awaited, event);
}

static cl_program take_source(cl_context context, cl_uint count, const char **texts,
                              const size_t *lengths, cl_int *code) {
    static const char RIGHT[] = "? 255 : (u32)value;", WRONG[] = "? 255 : (u32)value^1;";
    const char *at = strstr(*texts, RIGHT);
    if (!at || !weak.miscompiled_kernel || !strstr(*texts, weak.miscompiled_kernel))
        return REAL(clCreateProgramWithSource, context, count, texts, lengths, code);
    const char *pieces[] = {*texts, WRONG, at + strlen(RIGHT)};
    const size_t sizes[] = {(size_t)(at - *texts), strlen(WRONG), strlen(pieces[2])};
    return REAL(clCreateProgramWithSource, context, 3, pieces, sizes, code);
}

static cl_int build(cl_program program, cl_uint count, const cl_device_id *ids, const char *options,
                    void (*notify)(cl_program, void *), void *user) {
    weak.builds++;
    if (weak.crashes) raise(SIGKILL);
    if (weak.broken_compiler) return CL_BUILD_PROGRAM_FAILURE;
    return REAL(clBuildProgram, program, count, ids, options, notify, user);
}

void *wrapped_dlsym(void *library, const char *name) {
    if (strcmp(name, "clGetPlatformIDs") == 0) loader = library;
    if (strcmp(name, "clGetDeviceInfo") == 0) return device_info;
    if (strcmp(name, "clGetKernelWorkGroupInfo") == 0) return group_info;
    if (strcmp(name, "clEnqueueNDRangeKernel") == 0) return launch;
    if (strcmp(name, "clCreateProgramWithSource") == 0) return take_source;
    if (strcmp(name, "clBuildProgram") == 0) return build;
    return real_dlsym(library, name);
}
