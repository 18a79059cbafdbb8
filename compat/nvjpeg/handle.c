/* The library's handle, with its properties, its statuses and the base of its states. */
#include <string.h>

#include "nvjpeg/objects.h"

enum { ALL_FLAGS = 2 * NVJPEG_FLAGS_UPSAMPLING_WITH_INTERPOLATION - 1 };

nvjpegStatus_t status_of(jp_status status) {
    switch (status) {
    case JP_OK:
    case JP_WARNING: return NVJPEG_STATUS_SUCCESS;
    case JP_ERROR_ARGUMENT: return NVJPEG_STATUS_INVALID_PARAMETER;
    case JP_ERROR_NOT_JPEG:
    case JP_ERROR_DAMAGED: return NVJPEG_STATUS_BAD_JPEG;
    case JP_ERROR_UNSUPPORTED:
    case JP_ERROR_LIMIT: return NVJPEG_STATUS_JPEG_NOT_SUPPORTED;
    case JP_ERROR_MEMORY: return NVJPEG_STATUS_ALLOCATOR_FAILURE;
    case JP_ERROR_DEVICE: return NVJPEG_STATUS_EXECUTION_FAILED;
    case JP_PENDING: /* these come only from requests, and every call here blocks */
    case JP_ERROR_BUSY:
    case JP_ERROR_CANCELLED: break;
    }
    return NVJPEG_STATUS_INTERNAL_ERROR;
}

static nvjpegStatus_t get_version(libraryPropertyType part, int patch, int *value) {
    REQUIRE(value && (unsigned)part <= PATCH_LEVEL);
    *value = (int[]){NVJPEG_VER_MAJOR, NVJPEG_VER_MINOR, patch}[part];
    return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegGetProperty(libraryPropertyType part, int *value) {
    return get_version(part, NVJPEG_VER_PATCH, value);
}

nvjpegStatus_t nvjpegGetCudartProperty(libraryPropertyType part, int *value) {
    return get_version(part, 0, value);
}

static nvjpegStatus_t create(const struct nvjpegHandle *wanted, unsigned flags,
                             nvjpegHandle_t *handle) {
    REQUIRE(handle && (unsigned)wanted->backend <= NVJPEG_BACKEND_LOSSLESS_JPEG);
    REQUIRE(flags <= ALL_FLAGS);
    nvjpegHandle_t made = malloc(sizeof *made);
    if (!made) return NVJPEG_STATUS_ALLOCATOR_FAILURE;
    *made = *wanted;
    made->strict = flags & NVJPEG_FLAGS_BITSTREAM_STRICT;
    struct place place = current_place();
    jp_context_options options = {0};
    /* OpenCL's memory is made of buffers, which the caller's allocators cannot give. */
    if (strncmp(place.device, "cuda", 4) == 0 || strcmp(place.device, "cpu") == 0) {
        options.device_allocator = hooks_of(&made->device);
        options.pinned_allocator = hooks_of(&made->pinned);
    }
    jp_status status = create_context_at(&place, options, &made->context);
    if (status < 0) {
        free(made);
        /* Whatever keeps a device from starting, nvJPEG calls it a failure of the device. */
        return status_of(status == JP_ERROR_MEMORY ? status : JP_ERROR_DEVICE);
    }
    *handle = made;
    return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegCreateEx(nvjpegBackend_t backend, nvjpegDevAllocator_t *device,
                              nvjpegPinnedAllocator_t *pinned, unsigned flags,
                              nvjpegHandle_t *handle) {
    struct nvjpegHandle wanted = {.backend = backend};
    REQUIRE(read_device_allocator(&wanted.device, device));
    REQUIRE(read_pinned_allocator(&wanted.pinned, pinned));
    return create(&wanted, flags, handle);
}

nvjpegStatus_t nvjpegCreateExV2(nvjpegBackend_t backend, nvjpegDevAllocatorV2_t *device,
                                nvjpegPinnedAllocatorV2_t *pinned, unsigned flags,
                                nvjpegHandle_t *handle) {
    struct nvjpegHandle wanted = {.backend = backend};
    REQUIRE(read_device_allocator_v2(&wanted.device, device));
    REQUIRE(read_pinned_allocator_v2(&wanted.pinned, pinned));
    return create(&wanted, flags, handle);
}

nvjpegStatus_t nvjpegCreate(nvjpegBackend_t backend, nvjpegDevAllocator_t *device,
                            nvjpegHandle_t *handle) {
    return nvjpegCreateEx(backend, device, NULL, NVJPEG_FLAGS_DEFAULT, handle);
}

nvjpegStatus_t nvjpegCreateSimple(nvjpegHandle_t *handle) {
    return nvjpegCreate(NVJPEG_BACKEND_DEFAULT, NULL, handle);
}

nvjpegStatus_t nvjpegDestroy(nvjpegHandle_t handle) {
    REQUIRE(handle);
    handle_release(handle);
    return NVJPEG_STATUS_SUCCESS;
}

nvjpegHandle_t handle_retain(nvjpegHandle_t handle) {
    handle->dependants++;
    return handle;
}

void handle_release(nvjpegHandle_t handle) {
    if (handle->dependants--) return;
    jp_context_destroy(handle->context);
    free(handle);
}

void *create_state(nvjpegHandle_t handle, size_t size, nvjpegStatus_t *status) {
    struct state_base *state = calloc(1, size);
    *status = status_of(state ? bridge_open(&state->bridge, handle->context) : JP_ERROR_MEMORY);
    if (*status) {
        free(state);
        return NULL;
    }
    state->handle = handle_retain(handle);
    return state;
}

void destroy_state(struct state_base *state) {
    bridge_close(&state->bridge);
    handle_release(state->handle);
    free(state);
}

nvjpegStatus_t nvjpegSetDeviceMemoryPadding(size_t padding, nvjpegHandle_t handle) {
    REQUIRE(handle);
    handle->device.padding = padding;
    return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegGetDeviceMemoryPadding(size_t *padding, nvjpegHandle_t handle) {
    REQUIRE(padding && handle);
    *padding = handle->device.padding;
    return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegSetPinnedMemoryPadding(size_t padding, nvjpegHandle_t handle) {
    REQUIRE(handle);
    handle->pinned.padding = padding;
    return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegGetPinnedMemoryPadding(size_t *padding, nvjpegHandle_t handle) {
    REQUIRE(padding && handle);
    *padding = handle->pinned.padding;
    return NVJPEG_STATUS_SUCCESS;
}

/* A handle of the hardware back end promises an engine, and nvImageCodec fails without one. Told of
 * exactly one, it sends whole batches. */
nvjpegStatus_t nvjpegGetHardwareDecoderInfo(nvjpegHandle_t handle, unsigned *engines,
                                            unsigned *cores_each) {
    REQUIRE(handle && engines && cores_each);
    *engines = *cores_each = 1;
    return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegGetHardwareEncoderInfo(nvjpegHandle_t handle, unsigned *engines) {
    REQUIRE(handle && engines);
    *engines = 0;
    return NVJPEG_STATUS_IMPLEMENTATION_NOT_SUPPORTED;
}
