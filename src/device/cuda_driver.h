/* The part of CUDA's driver API that jetpeg calls, declared here so that it builds without the
 * toolkit. Handles are plain pointers, and every call returns 0 or an error code.
 * The Python package and the layers for nvJPEG and NPP compile this binding too. */
#ifndef JP_DEVICE_CUDA_DRIVER_H
#define JP_DEVICE_CUDA_DRIVER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    CUDA_OUT_OF_MEMORY = 2,
    CUDA_STUB_LIBRARY = 34,
    CUDA_NO_DEVICE = 100,
    CUDA_NOT_READY = 600,
    CUDA_CAPTURE_IMPLICIT = 906,
    CUDA_RELAXED_CAPTURE = 2,
    CUDA_LEGACY_STREAM = 1,
    CUDA_PER_THREAD_STREAM = 2,
    CUDA_NON_BLOCKING_STREAM = 1,
    CUDA_UNTIMED_EVENT = 2,
    CUDA_PORTABLE_HOST_MEMORY = 1,
    CUDA_HOST_MEMORY = 1,
    CUDA_DEVICE_MEMORY = 2,
    CUDA_POINTER_MEMORY_TYPE = 2,
    CUDA_POINTER_IS_MANAGED = 8,
    CUDA_POINTER_DEVICE = 9,
    CUDA_POINTER_RANGE_START = 11,
    CUDA_POINTER_RANGE_SIZE = 12,
    CUDA_FUNCTION_PTX_VERSION = 5,
    CUDA_LAUNCH_STARTS_EARLY = 6,
    CUDA_DEVICE_MULTIPROCESSORS = 16,
    CUDA_DEVICE_MAJOR = 75,
    CUDA_DEVICE_MINOR = 76
};

/* CUDA_MEMCPY2D. */
struct cuda_copy {
    struct cuda_copy_side {
        size_t x, y;
        int memory_type;
        void *host;
        uint64_t device;
        void *array;
        size_t pitch;
    } from, to;
    size_t row_bytes, rows;
};

/* CUDA_KERNEL_NODE_PARAMS_v2. */
struct cuda_kernel_node {
    void *function;
    unsigned grid[3], block[3], shared_bytes;
    void **arguments, **extra;
    void *kernel, *context;
};

/* CUlaunchConfig. */
struct cuda_launch {
    unsigned grid[3], block[3], shared_bytes;
    void *stream;
    const struct cuda_launch_attribute {
        int name, padding;
        int value, rest[15];
    } * attributes;
    unsigned attribute_count;
};

/* Name, the suffix of the exported symbol, parameters. Any driver has these, which list GPUs. */
#define EACH_CUDA_QUERY(X)                                                                         \
    X(cuInit, "", unsigned)                                                                        \
    X(cuDriverGetVersion, "", int *)                                                               \
    X(cuGetErrorString, "", int, const char **)                                                    \
    X(cuDeviceGetCount, "", int *)                                                                 \
    X(cuDeviceGet, "", int *, int)                                                                 \
    X(cuDeviceGetName, "", char *, int, int)                                                       \
    X(cuDeviceGetAttribute, "", int *, int, int)                                                   \
    X(cuDeviceTotalMem, "_v2", size_t *, int)

/* All of these are in driver 525. */
#define EACH_CUDA_CALL(X)                                                                          \
    X(cuCtxGetCurrent, "", void **)                                                                \
    X(cuCtxSetCurrent, "", void *)                                                                 \
    X(cuCtxGetId, "", void *, unsigned long long *)                                                \
    X(cuCtxSynchronize, "", void)                                                                  \
    X(cuDevicePrimaryCtxGetState, "", int, unsigned *, int *)                                      \
    X(cuCtxGetDevice, "", int *)                                                                   \
    X(cuDevicePrimaryCtxRetain, "", void **, int)                                                  \
    X(cuDevicePrimaryCtxRelease, "_v2", int)                                                       \
    X(cuCtxPushCurrent, "_v2", void *)                                                             \
    X(cuCtxPopCurrent, "_v2", void **)                                                             \
    X(cuModuleLoadData, "", void **, const void *)                                                 \
    X(cuModuleUnload, "", void *)                                                                  \
    X(cuModuleGetFunction, "", void **, void *, const char *)                                      \
    X(cuMemAlloc, "_v2", void **, size_t)                                                          \
    X(cuMemFree, "_v2", void *)                                                                    \
    X(cuMemHostAlloc, "", void **, size_t, unsigned)                                               \
    X(cuMemFreeHost, "", void *)                                                                   \
    X(cuPointerGetAttributes, "", unsigned, int *, void **, uint64_t)                              \
    X(cuStreamCreate, "", void **, unsigned)                                                       \
    X(cuStreamDestroy, "_v2", void *)                                                              \
    X(cuStreamGetCtx, "", void *, void **)                                                         \
    X(cuStreamGetFlags, "", void *, unsigned *)                                                    \
    X(cuStreamSynchronize, "", void *)                                                             \
    X(cuStreamQuery, "", void *)                                                                   \
    X(cuStreamIsCapturing, "", void *, int *)                                                      \
    X(cuThreadExchangeStreamCaptureMode, "", int *)                                                \
    X(cuStreamWaitEvent, "", void *, void *, unsigned)                                             \
    X(cuEventCreate, "", void **, unsigned)                                                        \
    X(cuEventRecord, "", void *, void *)                                                           \
    X(cuEventQuery, "", void *)                                                                    \
    X(cuEventDestroy, "_v2", void *)                                                               \
    X(cuMemcpyAsync, "", void *, const void *, size_t, void *)                                     \
    X(cuMemcpyHtoDAsync, "_v2", uint64_t, const void *, size_t, void *)                            \
    X(cuMemcpyDtoHAsync, "_v2", void *, uint64_t, size_t, void *)                                  \
    X(cuMemcpy2DAsync, "_v2", const struct cuda_copy *, void *)                                    \
    X(cuGraphCreate, "", void **, unsigned)                                                        \
    X(cuGraphDestroy, "", void *)                                                                  \
    X(cuGraphAddKernelNode, "_v2", void **, void *, void **, size_t,                               \
      const struct cuda_kernel_node *)                                                             \
    X(cuGraphInstantiateWithFlags, "", void **, void *, unsigned long long)                        \
    X(cuGraphExecDestroy, "", void *)                                                              \
    X(cuGraphExecKernelNodeSetParams, "_v2", void *, void *, const struct cuda_kernel_node *)      \
    X(cuGraphLaunch, "", void *, void *)                                                           \
    X(cuFuncGetAttribute, "", int *, int, void *)                                                  \
    X(cuLaunchKernelEx, "", const struct cuda_launch *, void *, void **, void **)

#define CUDA_POINTER_TO(name, suffix, ...) int (*(name))(__VA_ARGS__);

extern struct cuda_driver {
    bool has_queries, has_calls;
    EACH_CUDA_QUERY(CUDA_POINTER_TO)
    EACH_CUDA_CALL(CUDA_POINTER_TO)
} cuda;

/* Fills `cuda` on the first call, as far as the installed driver allows. */
void open_cuda_driver(void);

/* Such as 12040 for 12.4. It needs the queries. */
int cuda_driver_version(void);

#endif
