/* Finds the caller's device, and reaches its memory and streams through CUDA's driver. */
#include "common/runtime.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "device/cuda_driver.h"

enum { HOST_ALIGNMENT = 512 };

/* A thread that has not chosen a device has no context yet, and the runtime would give it 0. */
struct place current_place(void) {
    open_cuda_driver();
    struct place place = {.device = "cuda:0"};
    const char *chosen = getenv("JETPEG_DEVICE");
    if (chosen && *chosen) {
        strncpy(place.device, chosen, sizeof place.device - 1);
    } else if (cuda.has_calls && !cuda.cuCtxGetCurrent(&place.cuda_context) && place.cuda_context) {
        cuda.cuCtxGetId(place.cuda_context, &place.cuda_context_id);
    }
    return place;
}

/* Asks first, since retaining a primary context that is not in use would create it. */
static bool is_primary(void *context, int device) {
    unsigned flags;
    int is_active;
    void *primary;
    if (cuda.cuDevicePrimaryCtxGetState(device, &flags, &is_active) || !is_active ||
        cuda.cuDevicePrimaryCtxRetain(&primary, device)) {
        return false;
    }
    cuda.cuDevicePrimaryCtxRelease(device);
    return primary == context;
}

/* A primary context is opened by name, so that jetpeg keeps it alive past the runtime's exit. */
jp_status create_context_at(const struct place *place, jp_context_options options,
                            jp_context **context) {
    char name[sizeof place->device];
    int device;
    options.struct_size = sizeof options;
    if (!place->cuda_context) {
        options.device = place->device;
    } else if (!cuda.cuCtxGetDevice(&device) && is_primary(place->cuda_context, device)) {
        snprintf(name, sizeof name, "cuda:%d", device);
        options.device = name;
    } else {
        options.cuda_context = place->cuda_context;
    }
    return jp_context_create(&options, context);
}

bool is_cuda(const jp_context *context) {
    return jp_context_device(context)->backend == JP_BACKEND_CUDA;
}

jp_memory caller_memory(const jp_context *context) {
    bool is_opencl = jp_context_device(context)->backend == JP_BACKEND_OPENCL;
    return is_opencl ? JP_MEMORY_HOST : JP_MEMORY_DEVICE;
}

static void enter(jp_context *context) {
    cuda.cuCtxPushCurrent(jp_context_native(context));
}

static jp_status leave(bool failed) {
    void *popped;
    cuda.cuCtxPopCurrent(&popped);
    return failed ? JP_ERROR_DEVICE : JP_OK;
}

void *caller_alloc(jp_context *context, size_t size) {
    void *memory;
    if (!is_cuda(context)) return posix_memalign(&memory, HOST_ALIGNMENT, size) ? NULL : memory;
    enter(context);
    return leave(cuda.cuMemAlloc(&memory, size)) ? NULL : memory;
}

void caller_free(jp_context *context, void *memory) {
    if (is_cuda(context)) {
        enter(context);
        leave(cuda.cuMemFree(memory));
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
    return leave(cuda.cuMemcpyAsync(to, from, size, stream) || cuda.cuStreamSynchronize(stream));
}

jp_status cuda_device_attribute(jp_context *context, int attribute, int *value) {
    int device;
    enter(context);
    return leave(cuda.cuCtxGetDevice(&device) ||
                 cuda.cuDeviceGetAttribute(value, attribute, device));
}

jp_status cuda_stream_facts(jp_context *context, void *stream, int *device, unsigned *flags) {
    enter(context);
    return leave(cuda.cuCtxGetDevice(device) || cuda.cuStreamGetFlags(stream, flags));
}

jp_status bridge_open(struct bridge *bridge, jp_context *context) {
    *bridge = (struct bridge){.context = context};
    ENSURE(jp_stream_create(context, &bridge->stream));
    if (!is_cuda(context)) return JP_OK;
    enter(context);
    jp_status status = leave(cuda.cuEventCreate(&bridge->event, CUDA_UNTIMED_EVENT));
    if (status < 0) bridge_close(bridge);
    return status;
}

void bridge_close(struct bridge *bridge) {
    jp_stream_destroy(bridge->stream);
    if (bridge->event) {
        enter(bridge->context);
        leave(cuda.cuEventDestroy(bridge->event));
    }
    *bridge = (struct bridge){0};
}

/* Holds back new work on `second` until what is now on `first` has finished. Only the bridge of a
 * CUDA context has an event; a wrapped stream, the CPU and OpenCL need no ordering. */
static jp_status order(struct bridge *bridge, void *first, void *second) {
    if (!bridge->event) return JP_OK;
    enter(bridge->context);
    return leave(cuda.cuEventRecord(bridge->event, first) ||
                 cuda.cuStreamWaitEvent(second, bridge->event, 0));
}

/* The driver refuses another context's stream, but a default one would turn into our context's. */
static bool is_default_of_another(const struct bridge *bridge, void *stream) {
    void *current;
    return bridge->event && (uintptr_t)stream <= CUDA_PER_THREAD_STREAM &&
           !cuda.cuCtxGetCurrent(&current) && current &&
           current != jp_context_native(bridge->context);
}

jp_status bridge_enter(struct bridge *bridge, void *caller_stream) {
    if (is_default_of_another(bridge, caller_stream)) return JP_ERROR_ARGUMENT;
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
    ENSURE(jp_image_alloc(stream, staged));
    return jp_image_copy(stream, image, staged);
}

jp_status unstage_image(jp_stream *stream, const jp_image *staged, const jp_image *image) {
    return staged->owner ? jp_image_copy(stream, staged, image) : JP_OK;
}
