/* The OpenCL loader, opened on first use, and the devices behind it. */
#ifndef JP_DEVICE_OPENCL_DRIVER_H
#define JP_DEVICE_OPENCL_DRIVER_H

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "device/device.h"

#define EACH_OPENCL_CALL(X)                                                                        \
    X(clGetPlatformIDs)                                                                            \
    X(clGetPlatformInfo)                                                                           \
    X(clGetDeviceIDs)                                                                              \
    X(clGetDeviceInfo)                                                                             \
    X(clCreateContext)                                                                             \
    X(clGetContextInfo)                                                                            \
    X(clRetainContext)                                                                             \
    X(clReleaseContext)                                                                            \
    X(clCreateCommandQueue)                                                                        \
    X(clGetCommandQueueInfo)                                                                       \
    X(clReleaseCommandQueue)                                                                       \
    X(clCreateBuffer)                                                                              \
    X(clGetMemObjectInfo)                                                                          \
    X(clReleaseMemObject)                                                                          \
    X(clCreateProgramWithSource)                                                                   \
    X(clBuildProgram)                                                                              \
    X(clGetProgramBuildInfo)                                                                       \
    X(clReleaseProgram)                                                                            \
    X(clCreateKernel)                                                                              \
    X(clGetKernelWorkGroupInfo)                                                                    \
    X(clSetKernelArg)                                                                              \
    X(clReleaseKernel)                                                                             \
    X(clEnqueueMapBuffer)                                                                          \
    X(clEnqueueUnmapMemObject)                                                                     \
    X(clEnqueueReadBuffer)                                                                         \
    X(clEnqueueWriteBuffer)                                                                        \
    X(clEnqueueReadBufferRect)                                                                     \
    X(clEnqueueWriteBufferRect)                                                                    \
    X(clEnqueueNDRangeKernel)                                                                      \
    X(clEnqueueMarkerWithWaitList)                                                                 \
    X(clEnqueueBarrierWithWaitList)                                                                \
    X(clGetEventInfo)                                                                              \
    X(clReleaseEvent)                                                                              \
    X(clFlush)                                                                                     \
    X(clFinish)

#define OPENCL_POINTER(name) __typeof__(name) *(name);

extern struct opencl_calls { EACH_OPENCL_CALL(OPENCL_POINTER) } opencl;

jp_status load_opencl(void);
jp_status check_opencl(cl_int code, const char *call);

#define CALL(name, ...) check_opencl(opencl.name(__VA_ARGS__), #name)

/* Fills up to MAX_DEVICES, best first. */
size_t find_opencl_devices(cl_device_id *devices);

void describe_opencl_device(cl_device_id device, jp_device_info *info);
unsigned count_opencl_cores(cl_device_id device);

/* Fails with the reason if the device lacks something that the kernels need. */
jp_status check_opencl_device(cl_device_id device);

/* After a launch has failed with `code`, names the limit that the kernel is over, if any. */
jp_status explain_failed_launch(cl_device_id device, cl_kernel kernel, const struct launch *launch,
                                cl_int code);

/* Whether its compiler takes the inline PTX of dialect.h. */
bool takes_ptx(cl_device_id device);

#endif
