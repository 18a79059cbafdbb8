/* The caller's allocators, and the buffers that it makes with them. */
#include <pthread.h>
#include <string.h>

#include "nvjpeg/objects.h"

nvjpegStatus_t bytes_resize(struct bytes_held *bytes, size_t size) {
    if (size > bytes->capacity) {
        free(bytes->data);
        *bytes = (struct bytes_held){.data = malloc(size)};
        if (!bytes->data) return NVJPEG_STATUS_ALLOCATOR_FAILURE;
        bytes->capacity = size;
    }
    bytes->size = size;
    return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t bytes_assign(struct bytes_held *bytes, const void *data, size_t size) {
    TRY(bytes_resize(bytes, size));
    if (size) memcpy(bytes->data, data, size);
    return NVJPEG_STATUS_SUCCESS;
}

bool read_device_allocator(struct allocator *to, const nvjpegDevAllocator_t *from) {
    if (from) *to = (struct allocator){.alloc_device = from->dev_malloc, .free = from->dev_free};
    return !to->alloc_device == !to->free;
}

bool read_pinned_allocator(struct allocator *to, const nvjpegPinnedAllocator_t *from) {
    if (from)
        *to = (struct allocator){.alloc_pinned = from->pinned_malloc, .free = from->pinned_free};
    return !to->alloc_pinned == !to->free;
}

bool read_device_allocator_v2(struct allocator *to, const nvjpegDevAllocatorV2_t *from) {
    if (!from) return true;
    *to = (struct allocator){.alloc_on_stream = from->dev_malloc,
                             .free_on_stream = from->dev_free,
                             .user = from->dev_ctx};
    return !to->alloc_on_stream == !to->free_on_stream;
}

bool read_pinned_allocator_v2(struct allocator *to, const nvjpegPinnedAllocatorV2_t *from) {
    if (!from) return true;
    nvjpegDevAllocatorV2_t alike = {from->pinned_malloc, from->pinned_free, from->pinned_ctx};
    return read_device_allocator_v2(to, &alike);
}

static bool is_callers(const struct allocator *allocator) {
    return allocator->free || allocator->free_on_stream;
}

static size_t padded(size_t size, size_t padding) {
    size_t extra = padding ? (padding - size % padding) % padding : 0;
    return size > SIZE_MAX - extra ? SIZE_MAX : size + extra;
}

static void *call_alloc(const struct allocator *allocator, size_t size, void *stream) {
    void *memory = NULL;
    int failed = allocator->alloc_device ? allocator->alloc_device(&memory, size)
                 : allocator->alloc_pinned
                     ? allocator->alloc_pinned(&memory, size, 0)
                     : allocator->alloc_on_stream(allocator->user, &memory, size, stream);
    return failed ? NULL : memory;
}

static void call_free(const struct allocator *allocator, void *memory, size_t size, void *stream) {
    if (allocator->free) {
        allocator->free(memory);
    } else {
        allocator->free_on_stream(allocator->user, memory, size, stream);
    }
}

/* The padding can change while memory is out, so each block's true size is noted. */
struct loan {
    struct loan *next;
    void *memory;
    size_t size;
};

static pthread_mutex_t loans_lock = PTHREAD_MUTEX_INITIALIZER;

static void *alloc_hook(void *user, size_t size, void *stream) {
    struct allocator *allocator = user;
    struct loan *loan = malloc(sizeof *loan);
    size = padded(size, allocator->padding);
    void *memory = loan ? call_alloc(allocator, size, stream) : NULL;
    if (!memory) {
        free(loan);
        return NULL;
    }
    pthread_mutex_lock(&loans_lock);
    *loan = (struct loan){allocator->loans, memory, size};
    allocator->loans = loan;
    pthread_mutex_unlock(&loans_lock);
    return memory;
}

static void free_hook(void *user, void *memory, size_t size, void *stream) {
    (void)size;
    struct allocator *allocator = user;
    pthread_mutex_lock(&loans_lock);
    struct loan **link = &allocator->loans;
    while ((*link)->memory != memory) link = &(*link)->next;
    struct loan *loan = *link;
    *link = loan->next;
    pthread_mutex_unlock(&loans_lock);
    call_free(allocator, memory, loan->size, stream);
    free(loan);
}

jp_allocator hooks_of(struct allocator *allocator) {
    return is_callers(allocator) ? (jp_allocator){alloc_hook, free_hook, allocator}
                                 : (jp_allocator){0};
}

/* Decoding works in its state's own workspace, so a buffer holds only what the caller asks for. */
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

static void empty_buffer(struct buffer *buffer) {
    if (!buffer->memory) return;
    if (is_callers(&buffer->allocator)) {
        call_free(&buffer->allocator, buffer->memory, buffer->size, buffer->stream);
    } else if (buffer->pinned) {
        jp_pinned_free(buffer->handle->context, buffer->memory);
    } else {
        caller_free(buffer->handle->context, buffer->memory);
    }
    buffer->memory = NULL, buffer->size = 0;
}

static nvjpegStatus_t grow_buffer(struct buffer *buffer, size_t size, void *stream) {
    nvjpegHandle_t handle = buffer->handle;
    if (size <= buffer->size) return NVJPEG_STATUS_SUCCESS;
    buffer->stream = stream;
    empty_buffer(buffer);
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

static void close_buffer(struct buffer *buffer) {
    empty_buffer(buffer);
    handle_release(buffer->handle);
}

static nvjpegStatus_t create_device_buffer(nvjpegHandle_t handle, const struct allocator *allocator,
                                           nvjpegBufferDevice_t *buffer) {
    REQUIRE(handle && buffer);
    TRY(CREATE(buffer));
    (*buffer)->buffer = (struct buffer){.handle = handle_retain(handle), .allocator = *allocator};
    return NVJPEG_STATUS_SUCCESS;
}

static nvjpegStatus_t create_pinned_buffer(nvjpegHandle_t handle, const struct allocator *allocator,
                                           nvjpegBufferPinned_t *buffer) {
    REQUIRE(handle && buffer);
    TRY(CREATE(buffer));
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
    REQUIRE(buffer && size && memory);
    *size = buffer->buffer.size, *memory = buffer->buffer.memory;
    return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegBufferDeviceDestroy(nvjpegBufferDevice_t buffer) {
    REQUIRE(buffer);
    close_buffer(&buffer->buffer);
    free(buffer);
    return NVJPEG_STATUS_SUCCESS;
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
    REQUIRE(buffer && size && memory);
    *size = buffer->buffer.size, *memory = buffer->buffer.memory;
    return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegBufferPinnedDestroy(nvjpegBufferPinned_t buffer) {
    REQUIRE(buffer);
    close_buffer(&buffer->buffer);
    free(buffer);
    return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegStateAttachDeviceBuffer(nvjpegJpegState_t state, nvjpegBufferDevice_t buffer) {
    REQUIRE(state && buffer);
    return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegStateAttachPinnedBuffer(nvjpegJpegState_t state, nvjpegBufferPinned_t buffer) {
    REQUIRE(state && buffer);
    return NVJPEG_STATUS_SUCCESS;
}
