/* A stream's memory for images, of one kind, carved out of slabs. Slabs keep allocations rare, and
 * let OpenCL reach a whole batch through few buffers. */
#ifndef JP_API_POOL_H
#define JP_API_POOL_H

#include "base/system.h"
#include "device/memory.h"

struct pool {
    struct memory *memory;
    struct queue *queue;
    jp_memory kind;
    size_t smallest_slab;
    mutex lock;
    struct slab *slabs;
};

/* Some bytes of a slab. Where `data` is a pointer it points at them, as callers would assume. */
struct piece {
    struct slab *slab;
    void *data;
    size_t offset;
    bool is_handle; /* `data` names the whole slab, and only `offset` can move */
};

void pool_init(struct pool *pool, struct memory *memory, struct queue *queue, jp_memory kind,
               size_t memory_cap);

jp_status pool_take(struct pool *pool, size_t size, struct piece *piece);

/* From any thread. Does nothing if no piece starts there. */
void pool_give_back(struct slab *slab, const void *data, size_t offset);

/* Frees every slab. Nothing may be using them. */
void pool_release(struct pool *pool);

#endif
