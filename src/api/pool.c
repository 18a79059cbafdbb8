#include "api/pool.h"

#include <string.h>

#include "base/sizes.h"

enum { PIECE_ALIGNMENT = 256 };

/* Each new slab doubles the pool, within these bounds. */
static const size_t SMALLEST_SLAB = 4 * MIB, LARGEST_SLAB = 256 * MIB;

struct stretch {
    size_t begin, end;
};

struct slab {
    struct pool *pool;
    struct slab *next;
    struct block block;
    struct array taken; /* stretches, in order */
    size_t count, taken_bytes;
};

static bool holds_handles(const struct pool *pool) {
    const struct device *device = pool->memory->device;
    return device && pool->kind == JP_MEMORY_DEVICE && device->backend->has_handles;
}

void pool_init(struct pool *pool, struct memory *memory, struct queue *queue, jp_memory kind,
               size_t memory_cap) {
    /* A batch needs a launch for each handle that it lies in, so such slabs start larger. */
    enum { SHARE_OF_CAP = 64 };
    *pool = (struct pool){.memory = memory, .queue = queue, .kind = kind};
    size_t wanted = holds_handles(pool) ? memory_cap / SHARE_OF_CAP / MIB * MIB : 0;
    pool->smallest_slab = max_size(wanted, SMALLEST_SLAB);
}

/* Finds the last gap that is large enough, which in a slab that is filling up is the first tried.
 * `index` gets the number of pieces before it. */
static bool find_gap(const struct slab *slab, size_t size, size_t *index, size_t *offset) {
    const struct stretch *taken = slab->taken.items;
    size_t unseen = slab->block.size - slab->taken_bytes;
    for (size_t i = slab->count; unseen >= size; i--) {
        size_t begin = i ? taken[i - 1].end : 0;
        size_t end = i < slab->count ? taken[i].begin : slab->block.size;
        if (end - begin >= size) {
            *index = i, *offset = begin;
            return true;
        }
        unseen -= end - begin;
    }
    return false;
}

static void free_slab(struct pool *pool, struct slab **link) {
    struct slab *slab = *link;
    *link = slab->next;
    block_free(pool->memory, &slab->block);
    free(slab->taken.items);
    free(slab);
}

/* Empty slabs go first: they are too small, and would pile up as requests grow. */
static jp_status add_slab(struct pool *pool, size_t size, struct slab **added) {
    size_t held = 0;
    struct slab **link = &pool->slabs;
    while (*link) {
        held += (*link)->block.size;
        if ((*link)->count) {
            link = &(*link)->next;
        } else {
            TRY(queue_wait(pool->queue));
            free_slab(pool, link);
        }
    }
    size_t usual = min_size(max_size(held, pool->smallest_slab), LARGEST_SLAB);
    if (pool->memory->device) usual = min_size(usual, pool->memory->device->largest_allocation);
    struct slab *slab = calloc(1, sizeof *slab);
    if (!slab) return FAIL(JP_ERROR_MEMORY, "no host memory for a pool");
    slab->pool = pool;
    slab->block =
        (struct block){.kind = pool->kind, .purpose = FOR_IMAGES, .stream = pool->queue->native};
    /* Room for whole pieces of this size, since batches tend to be alike. */
    jp_status status = block_alloc(pool->memory, &slab->block, max_size(usual / size, 1) * size);
    if (status < 0) {
        free(slab);
        return status;
    }
    *added = *link = slab;
    return JP_OK;
}

static struct piece piece_at(struct slab *slab, size_t offset) {
    void *data = slab->block.data;
    return holds_handles(slab->pool) ? (struct piece){slab, data, offset, true}
                                     : (struct piece){slab, (uint8_t *)data + offset, 0, false};
}

static jp_status take_locked(struct pool *pool, size_t size, struct piece *piece) {
    size_t index = 0, offset = 0;
    struct slab *slab = pool->slabs;
    while (slab && !find_gap(slab, size, &index, &offset)) slab = slab->next;
    if (!slab) TRY(add_slab(pool, size, &slab));
    TRY(array_reserve(&slab->taken, slab->count + 1, sizeof(struct stretch)));
    struct stretch *taken = slab->taken.items;
    memmove(taken + index + 1, taken + index, (slab->count++ - index) * sizeof *taken);
    taken[index] = (struct stretch){offset, offset + size};
    slab->taken_bytes += size;
    *piece = piece_at(slab, offset);
    return JP_OK;
}

jp_status pool_take(struct pool *pool, size_t size, struct piece *piece) {
    mutex_lock(&pool->lock);
    jp_status status = take_locked(pool, round_up(size, PIECE_ALIGNMENT), piece);
    mutex_unlock(&pool->lock);
    return status;
}

static int compare_begins(const void *key, const void *item) {
    size_t offset = *(const size_t *)key, begin = ((const struct stretch *)item)->begin;
    return (offset > begin) - (offset < begin);
}

void pool_give_back(struct slab *slab, const void *data, size_t offset) {
    offset += (uintptr_t)data - (uintptr_t)slab->block.data;
    mutex_lock(&slab->pool->lock);
    struct stretch *taken = slab->taken.items;
    struct stretch *found = bsearch(&offset, taken, slab->count, sizeof *taken, compare_begins);
    if (found) {
        slab->taken_bytes -= found->end - found->begin;
        memmove(found, found + 1, (size_t)(taken + --slab->count - found) * sizeof *taken);
    }
    mutex_unlock(&slab->pool->lock);
}

void pool_release(struct pool *pool) {
    while (pool->slabs) free_slab(pool, &pool->slabs);
}
