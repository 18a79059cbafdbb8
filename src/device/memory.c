#include "device/memory.h"

#include "base/sizes.h"
#include "image/format.h"

enum { HOST_ALIGNMENT = 256 };

static const jp_allocator *hooks_for(const struct memory *memory, jp_memory kind) {
    const jp_allocator *hooks =
        kind == JP_MEMORY_DEVICE ? &memory->device_hooks : &memory->pinned_hooks;
    return kind != JP_MEMORY_HOST && hooks->alloc ? hooks : NULL;
}

jp_status memory_open(struct memory *memory, struct device *device,
                      const jp_context_options *options) {
    memory->device = device, memory->logger = options->logger;
    memory->device_hooks = options->device_allocator;
    memory->pinned_hooks = options->pinned_allocator;
    if (!device || (!memory->device_hooks.alloc && !memory->pinned_hooks.alloc)) return JP_OK;
    memory->hook_queue.exposed = true;
    return queue_open(&memory->hook_queue, device);
}

void memory_close(struct memory *memory) {
    queue_close(&memory->hook_queue);
}

static void *hook_stream(const struct memory *memory, const struct block *block) {
    return block->purpose == FOR_CALLER ? NULL : memory->hook_queue.native;
}

/* A hook's memory is ready in the order of the stream that it was told, and any queue may use it.
 */
static jp_status ask_hook(struct memory *memory, const jp_allocator *hooks,
                          const struct block *block, size_t size, void **data) {
    void *stream = hook_stream(memory, block);
    *data = hooks->alloc(hooks->user, size, stream);
    if (!*data) return FAIL(JP_ERROR_MEMORY, "the allocator hook refused %zu bytes", size);
    jp_status status = stream ? queue_wait(&memory->hook_queue) : JP_OK;
    if (status < 0) hooks->free(hooks->user, *data, size, stream);
    return status;
}

static jp_status obtain(struct memory *memory, const struct block *block, size_t size,
                        void **data) {
    const jp_allocator *hooks = hooks_for(memory, block->kind);
    if (hooks) return ask_hook(memory, hooks, block, size, data);
    if (memory->device && block->kind != JP_MEMORY_HOST) {
        return memory->device->backend->alloc(memory->device, block->kind, size, data);
    }
    *data = size > PTRDIFF_MAX ? NULL
                               : allocate_aligned(HOST_ALIGNMENT, round_up(size, HOST_ALIGNMENT));
    if (!*data) {
        return FAIL(JP_ERROR_MEMORY, "no host memory for %zu bytes", size);
    }
    return JP_OK;
}

jp_status block_alloc(struct memory *memory, struct block *block, size_t size) {
    void *data;
    TRY(obtain(memory, block, size, &data));
    block->data = data, block->size = size;
    memory->allocations++;
    uint64_t held = atomic_fetch_add(&memory->held[block->purpose], size) + size;
    uint64_t peak = atomic_load(&memory->peak_workspace);
    while (block->purpose == FOR_WORKSPACE && held > peak) {
        if (atomic_compare_exchange_weak(&memory->peak_workspace, &peak, held)) break;
    }
    return JP_OK;
}

jp_status block_alloc_up_to(struct memory *memory, struct block *block, size_t least, size_t most) {
    for (size_t size = most;; size = max_size(size / 2 / MIB * MIB, least)) {
        jp_status status = block_alloc(memory, block, size);
        if (status != JP_ERROR_MEMORY) return status;
        write_log(&memory->logger, JP_LOG_WARNING, "an allocation of %zu bytes was refused: %s",
                  size, jp_last_error());
        if (size == least) return status;
    }
}

void block_free(struct memory *memory, struct block *block) {
    if (!block->data) return;
    const jp_allocator *hooks = hooks_for(memory, block->kind);
    if (hooks) {
        hooks->free(hooks->user, block->data, block->size, hook_stream(memory, block));
    } else if (memory->device && block->kind != JP_MEMORY_HOST) {
        memory->device->backend->free(memory->device, block->kind, block->data);
    } else {
        free_aligned(block->data);
    }
    memory->held[block->purpose] -= block->size;
    block->data = NULL, block->size = 0;
}

/* Allocators that map memory in pieces put one image across several allocations. */
jp_status check_device_span(struct device *device, struct address at, uint64_t size,
                            struct allocation *known) {
    for (bool first = true; !allocation_holds(known, at.buffer, at.offset, size); first = false) {
        if (!device->backend->find_device_memory(device, at, known) || known->end <= at.offset) {
            *known = (struct allocation){0};
            return FAIL(JP_ERROR_ARGUMENT, first ? "the image is not in this device's memory"
                                                 : "the image runs past the end of its memory");
        }
        if (size <= known->end - at.offset) break;
        size -= known->end - at.offset, at.offset = known->end;
    }
    return JP_OK;
}

jp_status check_image_memory(struct device *device, const jp_image *image,
                             struct allocation *known) {
    if (!device || image->memory != JP_MEMORY_DEVICE) return JP_OK;
    void *buffer = plane_address(device, &image->planes[0]).buffer;
    for (unsigned i = 0; i < plane_count(image); i++) {
        struct address at = plane_address(device, &image->planes[i]);
        if (at.buffer != buffer) {
            return FAIL(JP_ERROR_ARGUMENT, "the planes of an image must lie in one buffer");
        }
        TRY(check_device_span(device, at, plane_span(image, i), known));
    }
    return JP_OK;
}
