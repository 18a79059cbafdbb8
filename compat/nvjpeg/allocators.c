/* The caller's allocators, and how they become jetpeg's hooks. */
#include <pthread.h>

#include "nvjpeg/objects.h"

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

bool is_callers(const struct allocator *allocator) {
    return allocator->free || allocator->free_on_stream;
}

size_t padded(size_t size, size_t padding) {
    size_t extra = padding ? (padding - size % padding) % padding : 0;
    return size > SIZE_MAX - extra ? SIZE_MAX : size + extra;
}

void *call_alloc(const struct allocator *allocator, size_t size, void *stream) {
    void *memory = NULL;
    int failed = allocator->alloc_device ? allocator->alloc_device(&memory, size)
                 : allocator->alloc_pinned
                     ? allocator->alloc_pinned(&memory, size, 0)
                     : allocator->alloc_on_stream(allocator->user, &memory, size, stream);
    return failed ? NULL : memory;
}

nvjpegStatus_t call_free(const struct allocator *allocator, void *memory, size_t size,
                         void *stream) {
    int failed = allocator->free ? allocator->free(memory)
                                 : allocator->free_on_stream(allocator->user, memory, size, stream);
    return failed ? NVJPEG_STATUS_ALLOCATOR_FAILURE : NVJPEG_STATUS_SUCCESS;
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
