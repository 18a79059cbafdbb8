/* Slabs of one kind of memory, cut into pieces. The arena and the pool are made of these. A heap
 * is used with its owner's lock held; slab_alloc and slabs_free are called without. */
#ifndef JP_PIPELINE_HEAP_H
#define JP_PIPELINE_HEAP_H

#include "base/list.h"
#include "device/memory.h"

enum { PIECE_ALIGNMENT = 256 };

struct heap {
    mutex *lock;
    struct link slabs, vacant, spare; /* the last two are lists of pieces */
    size_t held;
    bool has_handles;
    bool fits_best; /* else it takes the first gap, which is quicker among thousands */
};

struct slab {
    struct link link, pieces; /* the latter in order */
    struct block block;
};

/* The struct lasts as long as the heap, so a stale pointer to one can be recognised. */
struct piece {
    struct link in_slab, in_heap;
    struct heap *heap;
    struct slab *slab;
    size_t offset, size;
    bool taken;
    /* Taken: whom it was taken for. Vacant: whose work up to `ticket` may still use it, or null. */
    struct queue *queue;
    uint64_t ticket;
};

void heap_init(struct heap *heap, mutex *lock, const struct memory *memory, jp_memory kind);

/* A slab of between `least` and `most` bytes, for heap_add. `block` gives its kind and purpose. */
jp_status slab_alloc(struct memory *memory, struct block block, size_t least, size_t most,
                     struct slab **slab);
void heap_add(struct heap *heap, struct slab *slab);

/* Gives null if there is no gap. Memory that is still in use on `follows` counts as a gap, for a
 * caller who will use it in that queue's order. */
jp_status heap_take(struct heap *heap, size_t size, struct queue *follows, struct piece **piece);

/* `queue` and `ticket` are as in a vacant piece. */
void heap_give_back(struct piece *piece, struct queue *queue, uint64_t ticket);

/* Gives back all but the first `size` bytes, which nothing has used. */
void piece_shrink(struct piece *piece, size_t size);

/* Gives back all that was taken for a queue that has finished, and forgets the queue. Returns
 * whether the heap knew it. */
bool heap_forget(struct heap *heap, const struct queue *queue);

/* For a heap whose pieces are given back without a queue. */
size_t heap_largest_gap(const struct heap *heap);
size_t heap_largest_slab(const struct heap *heap);

/* Moves the slabs that nothing uses to a list, for slabs_free. */
void heap_remove_empty(struct heap *heap, struct link *slabs);
void slabs_free(struct memory *memory, struct link *slabs);

/* Nothing may be using it. */
void heap_close(struct heap *heap, struct memory *memory);

/* Where `data` is a pointer it points at the piece, as callers would assume. */
static inline jp_plane piece_place(const struct piece *piece) {
    uint8_t *data = piece->slab->block.data;
    return piece->heap->has_handles ? (jp_plane){.data = data, .offset = piece->offset}
                                    : (jp_plane){.data = data + piece->offset};
}

#endif
