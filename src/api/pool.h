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
    mutex lock;
    struct slab *slabs;
};

/* Some bytes of a slab. */
struct piece {
    struct slab *slab;
    void *data; /* the slab's */
    size_t offset;
};

void pool_init(struct pool *pool, struct memory *memory, struct queue *queue, jp_memory kind);

jp_status pool_take(struct pool *pool, size_t size, struct piece *piece);

/* From any thread. Does nothing if no piece starts at `offset`. */
void pool_give_back(struct slab *slab, size_t offset);

/* Where a plane of a pooled image starts. */
size_t offset_in_slab(const struct slab *slab, const jp_plane *plane);

/* Frees every slab. Nothing may be using them. */
void pool_release(struct pool *pool);

#endif
