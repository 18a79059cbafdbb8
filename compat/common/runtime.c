#include "common/runtime.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { UNTIMED_EVENT = 2, HOST_ALIGNMENT = 512 };

/* The driver's calls, with their exported suffixes, so that the build needs no toolkit. */
#define EACH_CALL(X)                                                                               \
    X(cuCtxGetDevice, "", int *)                                                                   \
    X(cuCtxPushCurrent, "_v2", void *)                                                             \
    X(cuCtxPopCurrent, "_v2", void **)                                                             \
    X(cuDeviceGetAttribute, "", int *, int, int)                                                   \
    X(cuMemAlloc, "_v2", void **, size_t)                                                          \
    X(cuMemFree, "_v2", void *)                                                                    \
    X(cuMemcpyAsync, "", void *, const void *, size_t, void *)                                     \
    X(cuStreamGetFlags, "", void *, unsigned *)                                                    \
    X(cuStreamSynchronize, "", void *)                                                             \
    X(cuStreamWaitEvent, "", void *, void *, unsigned)                                             \
    X(cuEventCreate, "", void **, unsigned)                                                        \
    X(cuEventRecord, "", void *, void *)                                                           \
    X(cuEventDestroy, "_v2", void *)

#define CALL_POINTER(name, suffix, ...) int (*(name))(__VA_ARGS__);
#define FIND_CALL(name, suffix, ...) *(void **)&driver.name = dlsym(library, #name suffix);

static struct { EACH_CALL(CALL_POINTER) } driver;

static void load_driver(void) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library) return;
    EACH_CALL(FIND_CALL)
}

/* A thread that has not chosen a device has no context yet, and the runtime would give it 0. */
struct device_name current_device(void) {
    static pthread_once_t loading = PTHREAD_ONCE_INIT;
    pthread_once(&loading, load_driver);
    struct device_name name;
    const char *chosen = getenv("JETPEG_DEVICE");
    int ordinal = 0;
    if (chosen && *chosen) {
        snprintf(name.text, sizeof name.text, "%s", chosen);
    } else {
        if (driver.cuCtxGetDevice && driver.cuCtxGetDevice(&ordinal)) ordinal = 0;
        snprintf(name.text, sizeof name.text, "cuda:%d", ordinal);
    }
    return name;
}

bool is_cuda(const jp_context *context) {
    return jp_context_device(context)->backend == JP_BACKEND_CUDA;
}

jp_memory caller_memory(const jp_context *context) {
    bool is_opencl = jp_context_device(context)->backend == JP_BACKEND_OPENCL;
    return is_opencl ? JP_MEMORY_HOST : JP_MEMORY_DEVICE;
}

static void enter(jp_context *context) {
    driver.cuCtxPushCurrent(jp_context_native(context));
}

static jp_status leave(bool failed) {
    void *popped;
    driver.cuCtxPopCurrent(&popped);
    return failed ? JP_ERROR_DEVICE : JP_OK;
}

void *caller_alloc(jp_context *context, size_t size) {
    void *memory;
    if (!is_cuda(context)) return posix_memalign(&memory, HOST_ALIGNMENT, size) ? NULL : memory;
    enter(context);
    return leave(driver.cuMemAlloc(&memory, size)) ? NULL : memory;
}

void caller_free(jp_context *context, void *memory) {
    if (is_cuda(context)) {
        enter(context);
        leave(driver.cuMemFree(memory));
    } else {
        free(memory);
    }
}

jp_status copy_bytes(jp_context *context, void *to, const void *from, size_t size, void *stream) {
    if (!is_cuda(context)) {
        memcpy(to, from, size);
        return JP_OK;
    }
    enter(context);
    return leave(driver.cuMemcpyAsync(to, from, size, stream) ||
                 driver.cuStreamSynchronize(stream));
}

jp_status cuda_device_attribute(jp_context *context, int attribute, int *value) {
    int device;
    enter(context);
    return leave(driver.cuCtxGetDevice(&device) ||
                 driver.cuDeviceGetAttribute(value, attribute, device));
}

jp_status cuda_stream_facts(jp_context *context, void *stream, int *device, unsigned *flags) {
    enter(context);
    return leave(driver.cuCtxGetDevice(device) || driver.cuStreamGetFlags(stream, flags));
}

jp_status bridge_open(struct bridge *bridge, jp_context *context) {
    *bridge = (struct bridge){.context = context};
    TRY(jp_stream_create(context, &bridge->stream));
    if (!is_cuda(context)) return JP_OK;
    enter(context);
    jp_status status = leave(driver.cuEventCreate(&bridge->event, UNTIMED_EVENT));
    if (status < 0) bridge_close(bridge);
    return status;
}

void bridge_close(struct bridge *bridge) {
    jp_stream_destroy(bridge->stream);
    if (bridge->event) {
        enter(bridge->context);
        leave(driver.cuEventDestroy(bridge->event));
    }
    *bridge = (struct bridge){0};
}

static jp_status order(struct bridge *bridge, void *first, void *second) {
    if (!bridge->event) return JP_OK;
    enter(bridge->context);
    return leave(driver.cuEventRecord(bridge->event, first) ||
                 driver.cuStreamWaitEvent(second, bridge->event, 0));
}

jp_status bridge_enter(struct bridge *bridge, void *caller_stream) {
    return order(bridge, caller_stream, jp_stream_native(bridge->stream));
}

jp_status bridge_leave(struct bridge *bridge, void *caller_stream) {
    return order(bridge, jp_stream_native(bridge->stream), caller_stream);
}

jp_status stage_image(jp_stream *stream, const jp_image *image, jp_image *staged) {
    *staged = *image;
    if (image->memory == JP_MEMORY_DEVICE) return JP_OK;
    staged->memory = JP_MEMORY_DEVICE;
    memset(staged->planes, 0, sizeof staged->planes);
    TRY(jp_image_alloc(stream, staged));
    return jp_image_copy(stream, image, staged);
}

jp_status unstage_image(jp_stream *stream, const jp_image *staged, const jp_image *image) {
    return staged->owner ? jp_image_copy(stream, staged, image) : JP_OK;
}
