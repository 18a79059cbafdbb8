#include "device/memory.h"

#include "base/sizes.h"
#include "image/format.h"

enum { HOST_ALIGNMENT = 256 };

static const jp_allocator *hooks_for(const struct memory *memory, jp_memory kind) {
    const jp_allocator *hooks =
        kind == JP_MEMORY_DEVICE ? &memory->device_hooks : &memory->pinned_hooks;
    return kind != JP_MEMORY_HOST && hooks->alloc ? hooks : NULL;
}

static jp_status obtain(struct memory *memory, const struct block *block, size_t size,
                        void **data) {
    const jp_allocator *hooks = hooks_for(memory, block->kind);
    if (hooks) {
        *data = hooks->alloc(hooks->user, size, block->stream);
        return *data ? JP_OK : FAIL(JP_ERROR_MEMORY, "the allocator hook refused %zu bytes", size);
    }
    if (memory->device && block->kind != JP_MEMORY_HOST) {
        return memory->device->backend->alloc(memory->device, block->kind, size, data);
    }
    if (posix_memalign(data, HOST_ALIGNMENT, size)) {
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

void block_free(struct memory *memory, struct block *block) {
    if (!block->data) return;
    const jp_allocator *hooks = hooks_for(memory, block->kind);
    if (hooks) {
        hooks->free(hooks->user, block->data, block->size, block->stream);
    } else if (memory->device && block->kind != JP_MEMORY_HOST) {
        memory->device->backend->free(memory->device, block->kind, block->data);
    } else {
        free(block->data);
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
