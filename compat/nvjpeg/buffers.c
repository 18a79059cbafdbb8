/* The buffers that a caller makes. Decoding works in the handle's workspace, so one holds only
 * what the caller asks for. */
#include "nvjpeg/objects.h"

struct buffer {
    nvjpegHandle_t handle;
    struct allocator allocator;
    bool pinned;
    void *memory, *stream;
    size_t size;
};

struct nvjpegBufferDevice {
    struct buffer buffer;
};

struct nvjpegBufferPinned {
    struct buffer buffer;
};

static nvjpegStatus_t empty_buffer(struct buffer *buffer) {
    nvjpegStatus_t status = NVJPEG_STATUS_SUCCESS;
    if (!buffer->memory) return status;
    if (is_callers(&buffer->allocator)) {
        status = call_free(&buffer->allocator, buffer->memory, buffer->size, buffer->stream);
    } else if (buffer->pinned) {
        jp_pinned_free(buffer->handle->context, buffer->memory);
    } else {
        caller_free(buffer->handle->context, buffer->memory);
    }
    buffer->memory = NULL, buffer->size = 0;
    return status;
}

static nvjpegStatus_t grow_buffer(struct buffer *buffer, size_t size, void *stream) {
    nvjpegHandle_t handle = buffer->handle;
    if (size <= buffer->size) return NVJPEG_STATUS_SUCCESS;
    buffer->stream = stream;
    ENSURE(empty_buffer(buffer));
    size = padded(size, buffer->pinned ? handle->pinned.padding : handle->device.padding);
    if (is_callers(&buffer->allocator)) {
        buffer->memory = call_alloc(&buffer->allocator, size, stream);
    } else if (buffer->pinned) {
        jp_pinned_alloc(handle->context, size, &buffer->memory);
    } else {
        buffer->memory = caller_alloc(handle->context, size);
    }
    if (!buffer->memory) return NVJPEG_STATUS_ALLOCATOR_FAILURE;
    buffer->size = size;
    return NVJPEG_STATUS_SUCCESS;
}

static nvjpegStatus_t retrieve_buffer(const struct buffer *buffer, size_t *size, void **memory) {
    REQUIRE(size && memory);
    *size = buffer->size, *memory = buffer->memory;
    return NVJPEG_STATUS_SUCCESS;
}

static nvjpegStatus_t destroy_buffer(struct buffer *buffer) {
    nvjpegStatus_t status = empty_buffer(buffer);
    handle_release(buffer->handle);
    free(buffer);
    return status;
}

static nvjpegStatus_t create_device_buffer(nvjpegHandle_t handle, const struct allocator *allocator,
                                           nvjpegBufferDevice_t *buffer) {
    REQUIRE(handle && buffer);
    ENSURE(CREATE(buffer));
    (*buffer)->buffer = (struct buffer){.handle = handle_retain(handle), .allocator = *allocator};
    return NVJPEG_STATUS_SUCCESS;
}

static nvjpegStatus_t create_pinned_buffer(nvjpegHandle_t handle, const struct allocator *allocator,
                                           nvjpegBufferPinned_t *buffer) {
    REQUIRE(handle && buffer);
    ENSURE(CREATE(buffer));
    (*buffer)->buffer =
        (struct buffer){.handle = handle_retain(handle), .allocator = *allocator, .pinned = true};
    return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegBufferDeviceCreate(nvjpegHandle_t handle, nvjpegDevAllocator_t *device,
                                        nvjpegBufferDevice_t *buffer) {
    struct allocator allocator = {0};
    REQUIRE(read_device_allocator(&allocator, device));
    return create_device_buffer(handle, &allocator, buffer);
}

nvjpegStatus_t nvjpegBufferDeviceCreateV2(nvjpegHandle_t handle, nvjpegDevAllocatorV2_t *device,
                                          nvjpegBufferDevice_t *buffer) {
    struct allocator allocator = {0};
    REQUIRE(read_device_allocator_v2(&allocator, device));
    return create_device_buffer(handle, &allocator, buffer);
}

nvjpegStatus_t nvjpegBufferDeviceResize(nvjpegBufferDevice_t buffer, size_t size,
                                        cudaStream_t stream) {
    REQUIRE(buffer);
    return grow_buffer(&buffer->buffer, size, stream);
}

nvjpegStatus_t nvjpegBufferDeviceRetrieve(nvjpegBufferDevice_t buffer, size_t *size,
                                          void **memory) {
    REQUIRE(buffer);
    return retrieve_buffer(&buffer->buffer, size, memory);
}

nvjpegStatus_t nvjpegBufferDeviceDestroy(nvjpegBufferDevice_t buffer) {
    REQUIRE(buffer);
    return destroy_buffer(&buffer->buffer);
}

nvjpegStatus_t nvjpegBufferPinnedCreate(nvjpegHandle_t handle, nvjpegPinnedAllocator_t *pinned,
                                        nvjpegBufferPinned_t *buffer) {
    struct allocator allocator = {0};
    REQUIRE(read_pinned_allocator(&allocator, pinned));
    return create_pinned_buffer(handle, &allocator, buffer);
}

nvjpegStatus_t nvjpegBufferPinnedCreateV2(nvjpegHandle_t handle, nvjpegPinnedAllocatorV2_t *pinned,
                                          nvjpegBufferPinned_t *buffer) {
    struct allocator allocator = {0};
    REQUIRE(read_pinned_allocator_v2(&allocator, pinned));
    return create_pinned_buffer(handle, &allocator, buffer);
}

nvjpegStatus_t nvjpegBufferPinnedResize(nvjpegBufferPinned_t buffer, size_t size,
                                        cudaStream_t stream) {
    REQUIRE(buffer);
    return grow_buffer(&buffer->buffer, size, stream);
}

nvjpegStatus_t nvjpegBufferPinnedRetrieve(nvjpegBufferPinned_t buffer, size_t *size,
                                          void **memory) {
    REQUIRE(buffer);
    return retrieve_buffer(&buffer->buffer, size, memory);
}

nvjpegStatus_t nvjpegBufferPinnedDestroy(nvjpegBufferPinned_t buffer) {
    REQUIRE(buffer);
    return destroy_buffer(&buffer->buffer);
}

nvjpegStatus_t nvjpegStateAttachDeviceBuffer(nvjpegJpegState_t state, nvjpegBufferDevice_t buffer) {
    REQUIRE(state && buffer);
    return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegStateAttachPinnedBuffer(nvjpegJpegState_t state, nvjpegBufferPinned_t buffer) {
    REQUIRE(state && buffer);
    return NVJPEG_STATUS_SUCCESS;
}
