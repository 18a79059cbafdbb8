/* Stands in for NVIDIA's driver, as libcuda.so.1, with one GPU. It loads only the code that the
 * real one would, runs no kernels, and keeps device memory on the host.
 *
 * VERSION is its CUDA version, as in 12040. The environment gives MOCK_CAPABILITY, as in 86, and
 * perhaps MOCK_INIT_ERROR. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { INVALID_CONTEXT = 201, NO_BINARY = 209, UNSUPPORTED_PTX = 222, NOT_FOUND = 500 };

#ifdef _WIN32
#define aligned_alloc(alignment, size) _aligned_malloc(size, alignment)
#define free _aligned_free
#endif

#define SUCCEEDS(name)                                                                             \
    int name(void) {                                                                               \
        return 0;                                                                                  \
    }
#define GIVES(name, type, value)                                                                   \
    int name(type *result) {                                                                       \
        *result = (value);                                                                         \
        return 0;                                                                                  \
    }

static int number_in(const char *variable) {
    const char *text = getenv(variable);
    return text ? atoi(text) : 0;
}

GIVES(cuDriverGetVersion, int, VERSION)
GIVES(cuDeviceGetCount, int, 1)
GIVES(cuDeviceGet, int, 0)
GIVES(cuFuncGetAttribute, int, 90)
GIVES(cuDeviceTotalMem_v2, size_t, (size_t)16 << 30)

int cuInit(void) {
    return number_in("MOCK_INIT_ERROR");
}

int cuGetErrorString(int code, const char **text) {
    static _Thread_local char words[32];
    snprintf(words, sizeof words, "mock error %d", code);
    *text = words;
    return 0;
}

int cuDeviceGetName(char *name, int size) {
    snprintf(name, (size_t)size, "Mock GPU");
    return 0;
}

int cuDeviceGetAttribute(int *value, int attribute) {
    int capability = number_in("MOCK_CAPABILITY");
    *value = attribute == 75 ? capability / 10 : attribute == 76 ? capability % 10 : 40;
    return 0;
}

/* Contexts are numbers, and the primary one is 1. A stream or an event is its context's number,
 * shifted past the values that mean default streams. */
static _Thread_local uintptr_t contexts[16];
static _Thread_local int depth;
#define CURRENT contexts[depth]

GIVES(cuDevicePrimaryCtxRetain, uintptr_t, 1)
GIVES(cuCtxGetCurrent, uintptr_t, CURRENT)
GIVES(cuCtxPopCurrent_v2, uintptr_t, contexts[depth--])
GIVES(cuStreamCreate, uintptr_t, CURRENT << 8)
GIVES(cuEventCreate, uintptr_t, CURRENT << 8)
SUCCEEDS(cuDevicePrimaryCtxRelease_v2)

int cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *is_active) {
    *is_active = true;
    return 0;
}

int cuCtxPushCurrent_v2(uintptr_t context) {
    contexts[++depth] = context;
    return 0;
}

int cuCtxSetCurrent(uintptr_t context) {
    CURRENT = context;
    return 0;
}

int cuCtxGetDevice(int *device) {
    *device = 0;
    return CURRENT ? 0 : INVALID_CONTEXT;
}

int cuStreamGetCtx(uintptr_t stream, uintptr_t *context) {
    *context = stream >> 8 ? stream >> 8 : CURRENT;
    return *context ? 0 : INVALID_CONTEXT;
}

/* The header of each piece of code in a fatbin. */
struct code {
    uint16_t kind, unused;
    uint32_t header_size;
    uint64_t size, unused_too;
    uint16_t minor, major;
    uint32_t capability;
    uint64_t name, flags;
};

static int check_code(const struct code *code) {
    enum { PTX = 1, ZSTD = 0x8000 };
    uint32_t capability = (uint32_t)number_in("MOCK_CAPABILITY");
    if (code->capability > capability || (code->flags & ZSTD && VERSION < 12040)) return NO_BINARY;
    if (code->kind != PTX) return code->capability / 10 == capability / 10 ? 0 : NO_BINARY;
    /* CUDA 12.N knows PTX 8.N at most, and CUDA 13 begins with PTX 9. */
    return (code->major + 4) * 1000 + code->minor * 10 <= VERSION ? 0 : UNSUPPORTED_PTX;
}

int cuModuleLoadData(const void **module, const char *fatbin) {
    const char *at = fatbin + 16, *end = at + *(const uint64_t *)(fatbin + 8);
    int error = NO_BINARY;
    for (struct code code; error && at < end; at += code.header_size + code.size) {
        memcpy(&code, at, sizeof code);
        error = check_code(&code);
    }
    *module = fatbin;
    return error;
}

int cuModuleGetFunction(const void **function, const char *fatbin, const char *name) {
    *function = memmem(fatbin, *(const uint64_t *)(fatbin + 8), name, strlen(name) + 1);
    return *function ? 0 : NOT_FOUND;
}

int cuMemAlloc_v2(void **memory, size_t size) {
    *memory = aligned_alloc(512, (size + 511) / 512 * 512);
    return !*memory;
}

int cuMemFree_v2(void *memory) {
    free(memory);
    return 0;
}

int cuMemcpyAsync(void *to, const void *from, size_t size) {
    memcpy(to, from, size);
    return 0;
}

int cuMemHostAlloc(void **, size_t) __attribute__((alias("cuMemAlloc_v2")));
int cuMemFreeHost(void *) __attribute__((alias("cuMemFree_v2")));
int cuMemcpyHtoDAsync_v2(void *, const void *, size_t) __attribute__((alias("cuMemcpyAsync")));
int cuMemcpyDtoHAsync_v2(void *, const void *, size_t) __attribute__((alias("cuMemcpyAsync")));

/* All memory passes for the device's. The values are in the order that jetpeg asks for them. */
int cuPointerGetAttributes(unsigned count, const int *names, void **values) {
    *(unsigned *)values[0] = 2;
    *(uint64_t *)values[count - 1] = UINT64_MAX;
    return 0;
}

int cuStreamGetFlags(uintptr_t stream, unsigned *flags) {
    *flags = stream >> 8 != 0;
    return 0;
}

/* As in the real driver, an event and its stream must be of one context. */
int cuEventRecord(uintptr_t event, uintptr_t stream) {
    return event >> 8 == (stream >> 8 ? stream >> 8 : CURRENT) ? 0 : INVALID_CONTEXT;
}

/* For tests to see where the work went. */
uintptr_t context_of_last_launch;

int cuLaunchKernelEx(void) {
    context_of_last_launch = CURRENT;
    return 0;
}

int cuGraphLaunch(void) __attribute__((alias("cuLaunchKernelEx")));

SUCCEEDS(cuCtxSynchronize)
SUCCEEDS(cuEventDestroy_v2)
SUCCEEDS(cuEventQuery)
SUCCEEDS(cuGraphCreate)
SUCCEEDS(cuGraphDestroy)
SUCCEEDS(cuGraphExecDestroy)
SUCCEEDS(cuGraphInstantiateWithFlags)
SUCCEEDS(cuMemcpy2DAsync_v2)
SUCCEEDS(cuModuleUnload)
SUCCEEDS(cuStreamDestroy_v2)
SUCCEEDS(cuStreamIsCapturing)
SUCCEEDS(cuStreamQuery)
SUCCEEDS(cuStreamSynchronize)
SUCCEEDS(cuStreamWaitEvent)
SUCCEEDS(cuThreadExchangeStreamCaptureMode)

#if VERSION >= 12000
SUCCEEDS(cuGraphAddKernelNode_v2)
SUCCEEDS(cuGraphExecKernelNodeSetParams_v2)

int cuCtxGetId(uintptr_t context, unsigned long long *id) {
    *id = context ? context : CURRENT;
    return *id ? 0 : INVALID_CONTEXT;
}
#endif
