#include "pipeline/heap.h"

#include "base/sizes.h"

void heap_init(struct heap *heap, mutex *lock, const struct memory *memory, jp_memory kind) {
    *heap = (struct heap){.lock = lock,
                          .has_handles = memory->device && kind == JP_MEMORY_DEVICE &&
                                         memory->device->backend->has_handles};
    list_init(&heap->slabs);
    list_init(&heap->vacant);
    list_init(&heap->spare);
}

static struct piece *listed_piece(struct link *in_heap) {
    return HOLDER_OF(in_heap, struct piece, in_heap);
}

/* Null at the end of the slab. */
static struct piece *piece_in(const struct slab *slab, struct link *in_slab) {
    return in_slab == &slab->pieces ? NULL : HOLDER_OF(in_slab, struct piece, in_slab);
}

static struct piece *next_piece(const struct piece *piece) {
    return piece_in(piece->slab, piece->in_slab.next);
}

jp_status slab_alloc(struct memory *memory, struct block block, size_t least, size_t most,
                     struct slab **slab) {
    struct slab *made = malloc(sizeof *made);
    struct piece *whole = malloc(sizeof *whole);
    jp_status status = made && whole ? block_alloc_up_to(memory, &block, least, most)
                                     : FAIL(JP_ERROR_MEMORY, "no host memory for a slab");
    if (status < 0) {
        free(made);
        free(whole);
        return status;
    }
    made->block = block;
    *whole = (struct piece){.slab = made, .size = block.size};
    list_init(&made->pieces);
    list_insert_before(&made->pieces, &whole->in_slab);
    *slab = made;
    return JP_OK;
}

void heap_add(struct heap *heap, struct slab *slab) {
    struct piece *whole = piece_in(slab, slab->pieces.next);
    whole->heap = heap;
    heap->held += slab->block.size;
    list_insert_before(&heap->slabs, &slab->link);
    list_insert_before(heap->vacant.next, &whole->in_heap);
}

static bool is_usable(const struct piece *piece, const struct queue *follows) {
    return piece && !piece->taken &&
           (!piece->queue || piece->queue == follows ||
            queue_has_passed(piece->queue, piece->ticket));
}

/* Vacant neighbours stay apart while they wait for different queues. */
static size_t gap_from(const struct piece *piece, const struct queue *follows, size_t enough) {
    size_t size = 0;
    for (; size < enough && is_usable(piece, follows); piece = next_piece(piece)) {
        size += piece->size;
    }
    return size;
}

static void retire(struct piece *piece) {
    list_remove(&piece->in_slab);
    list_move_to_end(&piece->heap->spare, &piece->in_heap);
}

/* Makes a vacant piece of what follows the first `size` bytes. The heap has a spare struct. */
static struct piece *split(struct piece *piece, size_t size) {
    struct heap *heap = piece->heap;
    struct piece *rest = listed_piece(list_pop(&heap->spare));
    rest->slab = piece->slab, rest->queue = piece->queue, rest->ticket = piece->ticket;
    rest->offset = piece->offset + size, rest->size = piece->size - size;
    piece->size = size;
    list_insert_before(piece->in_slab.next, &rest->in_slab);
    list_insert_before(heap->vacant.next, &rest->in_heap);
    return rest;
}

static jp_status reserve_spare(struct heap *heap) {
    if (!list_is_empty(&heap->spare)) return JP_OK;
    struct piece *piece = calloc(1, sizeof *piece);
    if (!piece) return FAIL(JP_ERROR_MEMORY, "no host memory for a piece of a slab");
    piece->heap = heap;
    list_insert_before(&heap->spare, &piece->in_heap);
    return JP_OK;
}

static struct piece *find_gap(struct heap *heap, size_t size, const struct queue *follows) {
    struct piece *found = NULL;
    FOR_EACH_LINK(at, &heap->vacant) {
        struct piece *piece = listed_piece(at);
        if ((found && found->size <= piece->size) || gap_from(piece, follows, size) < size)
            continue;
        found = piece;
        if (!heap->fits_best) break;
    }
    return found;
}

jp_status heap_take(struct heap *heap, size_t size, struct queue *follows, struct piece **piece) {
    *piece = NULL;
    TRY(reserve_spare(heap));
    struct piece *found = find_gap(heap, size, follows);
    if (!found) return JP_OK;
    if (found->size > size) split(found, size);
    while (found->size < size) {
        struct piece *next = next_piece(found);
        if (next->size > size - found->size) split(next, size - found->size);
        found->size += next->size;
        retire(next);
    }
    list_remove(&found->in_heap);
    found->taken = true, found->queue = NULL;
    *piece = found;
    return JP_OK;
}

static void absorb(struct piece *piece, struct piece *neighbor) {
    if (!neighbor || neighbor->taken) return;
    if (is_usable(neighbor, NULL)) neighbor->queue = NULL;
    if (neighbor->queue != piece->queue) return;
    piece->offset = min_size(piece->offset, neighbor->offset), piece->size += neighbor->size;
    if (piece->queue && neighbor->ticket > piece->ticket) piece->ticket = neighbor->ticket;
    retire(neighbor);
}

void heap_give_back(struct piece *piece, struct queue *queue, uint64_t ticket) {
    piece->taken = false, piece->queue = queue, piece->ticket = ticket;
    if (is_usable(piece, NULL)) piece->queue = NULL;
    absorb(piece, piece_in(piece->slab, piece->in_slab.previous));
    absorb(piece, next_piece(piece));
    list_remove(&piece->in_heap);
    list_insert_before(piece->heap->vacant.next, &piece->in_heap);
}

void piece_shrink(struct piece *piece, size_t size) {
    if (size < piece->size && reserve_spare(piece->heap) == JP_OK) {
        heap_give_back(split(piece, size), NULL, 0);
    }
}

bool heap_forget(struct heap *heap, const struct queue *queue) {
    bool known = false;
    FOR_EACH_LINK(at, &heap->slabs) {
        struct slab *slab = HOLDER_OF(at, struct slab, link);
        for (struct piece *piece = piece_in(slab, slab->pieces.next); piece;
             piece = next_piece(piece)) {
            if (piece->queue != queue) continue;
            heap_give_back(piece, NULL, 0);
            known = true;
        }
    }
    return known;
}

size_t heap_largest_gap(const struct heap *heap) {
    size_t largest = 0;
    FOR_EACH_LINK(at, &heap->vacant) largest = max_size(largest, listed_piece(at)->size);
    return largest;
}

size_t heap_largest_slab(const struct heap *heap) {
    size_t largest = 0;
    FOR_EACH_LINK(at, &heap->slabs) {
        largest = max_size(largest, HOLDER_OF(at, struct slab, link)->block.size);
    }
    return largest;
}

static void remove_slab(struct heap *heap, struct slab *slab, struct link *slabs) {
    for (struct piece *piece; (piece = piece_in(slab, slab->pieces.next));) retire(piece);
    heap->held -= slab->block.size;
    list_move_to_end(slabs, &slab->link);
}

void heap_remove_empty(struct heap *heap, struct link *slabs) {
    FOR_EACH_LINK(at, &heap->slabs) {
        struct slab *slab = HOLDER_OF(at, struct slab, link);
        size_t size = slab->block.size;
        if (gap_from(piece_in(slab, slab->pieces.next), NULL, size) == size) {
            remove_slab(heap, slab, slabs);
        }
    }
}

void slabs_free(struct memory *memory, struct link *slabs) {
    for (struct link *link; (link = list_pop(slabs));) {
        struct slab *slab = HOLDER_OF(link, struct slab, link);
        block_free(memory, &slab->block);
        free(slab);
    }
}

void heap_close(struct heap *heap, struct memory *memory) {
    struct link slabs;
    list_init(&slabs);
    FOR_EACH_LINK(at, &heap->slabs) remove_slab(heap, HOLDER_OF(at, struct slab, link), &slabs);
    slabs_free(memory, &slabs);
    for (struct link *link; (link = list_pop(&heap->spare));) free(listed_piece(link));
}
