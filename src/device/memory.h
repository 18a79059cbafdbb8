/* Where a context's large allocations come from, and their running totals. */
#ifndef JP_DEVICE_MEMORY_H
#define JP_DEVICE_MEMORY_H

#include "device/device.h"

enum purpose { FOR_WORKSPACE, FOR_STAGING, FOR_IMAGES, FOR_CALLER, PURPOSE_COUNT };

struct memory {
    struct device *device; /* null on the CPU, where every kind is ordinary memory */
    jp_allocator device_hooks, pinned_hooks;
    struct queue hook_queue; /* open if there are hooks and a device */
    jp_logger logger;
    atomic_uint_least64_t held[PURPOSE_COUNT];
    atomic_uint_least64_t peak_workspace, allocations;
};

struct block {
    jp_memory kind;
    enum purpose purpose;
    void *data;
    size_t size;
};

jp_status memory_open(struct memory *memory, struct device *device,
                      const jp_context_options *options);
void memory_close(struct memory *memory);

/* Whether kernels can use the pointers of pinned blocks. A hook's may only be registered. */
static inline bool maps_pinned_memory(const struct memory *memory) {
    return memory->device && memory->device->maps_pinned_memory && !memory->pinned_hooks.alloc;
}

/* Fills in the data and size of a block whose other fields are set. */
jp_status block_alloc(struct memory *memory, struct block *block, size_t size);

/* The same, but asks for less and less if it is refused, down to `least`. */
jp_status block_alloc_up_to(struct memory *memory, struct block *block, size_t least, size_t most);

/* Does nothing for a block without data. */
void block_free(struct memory *memory, struct block *block);

/* Checks that a device image lies in the device's memory. `known` remembers the last allocation
 * seen, which spares a batch from asking the driver about every image. */
jp_status check_image_memory(struct device *device, const jp_image *image,
                             struct allocation *known);

/* The same for `size` bytes. */
jp_status check_device_span(struct device *device, struct address at, uint64_t size,
                            struct allocation *known);

#endif
