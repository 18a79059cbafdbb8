/* Calls a function of CUDA's driver by name, without linking to it. */
#ifndef TESTS_CUDA_CALLS_H
#define TESTS_CUDA_CALLS_H

#include "native.h"

/* Declared here so that the tests build without the CUDA toolkit. */
int cuCtxPushCurrent_v2(void *context);
int cuCtxPopCurrent_v2(void **context);
int cuStreamGetCtx(void *stream, void **context);
int cuStreamCreate(void **stream, unsigned flags);
int cuStreamDestroy_v2(void *stream);
int cuStreamWaitEvent(void *stream, void *event, unsigned flags);
int cuStreamBeginCapture_v2(void *stream, int mode);
int cuStreamEndCapture(void *stream, void **graph);
int cuGraphGetNodes(void *graph, void **nodes, size_t *count);
int cuGraphDestroy(void *graph);
int cuEventCreate(void **event, unsigned flags);
int cuEventRecord(void *event, void *stream);
int cuEventDestroy_v2(void *event);
int cuMemAlloc_v2(void **memory, size_t size);
int cuMemFree_v2(void *memory);
int cuMemsetD8Async(void *memory, unsigned char value, size_t count, void *stream);
int cuLaunchHostFunc(void *stream, void (*function)(void *), void *argument);

#define CUDA(name, ...)                                                                            \
    assert_int_equal(((__typeof__(&(name)))driver_function("libcuda.so.1", #name))(__VA_ARGS__), 0)

#endif
