#include "pipeline/pool.h"

#include <string.h>

#include "image/format.h"
#include "pipeline/context.h"

enum { ROW_ALIGNMENT = 64 };

/* Each new slab doubles the pool, within these bounds. */
static const size_t SMALLEST_SLAB = 4 * MIB, LARGEST_SLAB = 256 * MIB;

void pool_init(struct pool *pool, const struct memory *memory) {
    for (size_t kind = 0; kind < COUNT_OF(pool->heaps); kind++) {
        heap_init(&pool->heaps[kind], &pool->lock, memory, (jp_memory)kind);
    }
}

void pool_close(struct pool *pool, struct memory *memory) {
    for (size_t kind = 0; kind < COUNT_OF(pool->heaps); kind++) {
        heap_close(&pool->heaps[kind], memory);
    }
}

static void trim_heap(jp_context *context, struct heap *heap) {
    struct link empty;
    list_init(&empty);
    mutex_lock(heap->lock);
    heap_remove_empty(heap, &empty);
    mutex_unlock(heap->lock);
    slabs_free(&context->memory, &empty);
}

/* Finds out which streams have finished with the memory that was freed on them. */
static void poll_streams(jp_context *context) {
    mutex_lock(&context->stream_lock);
    FOR_EACH_LINK(at, &context->streams) queue_is_idle(&HOLDER_OF(at, jp_stream, link)->queue);
    mutex_unlock(&context->stream_lock);
}

void pool_trim(jp_context *context) {
    poll_streams(context);
    for (size_t kind = 0; kind < COUNT_OF(context->pool.heaps); kind++) {
        trim_heap(context, &context->pool.heaps[kind]);
    }
}

static size_t slab_size(const jp_context *context, const struct heap *heap, size_t size) {
    /* A batch needs a launch for each handle that it lies in, so such slabs start with room for
     * many pieces. */
    enum { SHARE_OF_CAP = 64, MANY_PIECES = 64 };
    size_t smallest = heap->has_handles ? context->memory_cap / SHARE_OF_CAP / MIB * MIB : 0;
    if (size < smallest / MANY_PIECES) smallest = size * MANY_PIECES;
    size_t usual = min_size(max_size(heap->held, max_size(smallest, SMALLEST_SLAB)), LARGEST_SLAB);
    if (context->device) usual = min_size(usual, context->device->largest_allocation);
    /* Room for whole pieces of this size, since batches tend to be alike. */
    return max_size(usual / size, 1) * size;
}

struct wish {
    jp_stream *stream;
    jp_memory kind;
    size_t size;
    bool in_order;
};

/* Adds the slab, if there is one, in the same step, so that no other thread can get in between. */
static jp_status try_to_take(const struct wish *wish, struct slab *slab, struct piece **piece,
                             size_t *next_slab_size) {
    jp_context *context = wish->stream->context;
    struct heap *heap = &context->pool.heaps[wish->kind];
    struct queue *queue = &wish->stream->queue;
    bool follows = wish->in_order && wish->kind == JP_MEMORY_DEVICE && !queue->thread_bound;
    mutex_lock_eagerly(heap->lock);
    if (slab) heap_add(heap, slab);
    jp_status status = heap_take(heap, wish->size, follows ? queue : NULL, piece);
    if (*piece) (*piece)->queue = queue;
    if (!*piece) *next_slab_size = slab_size(context, heap, wish->size);
    mutex_unlock(heap->lock);
    return status;
}

/* One thread grows a heap at a time, or each of a crowd would add a slab. */
static void set_growing(struct pool *pool, jp_memory kind, bool growing) {
    mutex_lock(&pool->lock);
    while (growing && pool->growing[kind]) condition_wait(&pool->grown, &pool->lock);
    pool->growing[kind] = growing;
    condition_wake_all(&pool->grown);
    mutex_unlock(&pool->lock);
}

/* Empty slabs go first: they are too small, and would pile up as images grow. */
static jp_status grow_and_take(const struct wish *wish, struct piece **piece) {
    jp_context *context = wish->stream->context;
    size_t size;
    poll_streams(context);
    TRY(try_to_take(wish, NULL, piece, &size));
    if (*piece) return JP_OK;
    trim_heap(context, &context->pool.heaps[wish->kind]);
    struct slab *slab;
    struct block block = {.kind = wish->kind, .purpose = FOR_IMAGES};
    jp_status status = slab_alloc(&context->memory, block, wish->size, size, &slab);
    /* A hook that refuses may have freed images instead. */
    TRY(try_to_take(wish, status < 0 ? NULL : slab, piece, &size));
    return *piece ? JP_OK : status;
}

static jp_status take(struct wish wish, struct piece **piece) {
    struct pool *pool = &wish.stream->context->pool;
    size_t unused;
    wish.size = round_up(wish.size, PIECE_ALIGNMENT);
    TRY(try_to_take(&wish, NULL, piece, &unused));
    if (*piece) return JP_OK;
    set_growing(pool, wish.kind, true);
    jp_status status = grow_and_take(&wish, piece);
    set_growing(pool, wish.kind, false);
    return status;
}

jp_status pool_alloc_image(jp_stream *stream, jp_image *image, bool in_order) {
    if (image->planes[0].data || image->owner) {
        return FAIL(JP_ERROR_ARGUMENT, "the image already has memory");
    }
    jp_image made = *image;
    size_t size = 0;
    for (unsigned i = 0; i < plane_count(image); i++) {
        jp_extent extent = jp_image_extent(image, i);
        jp_plane *plane = &made.planes[i];
        if (!plane->pitch) {
            plane->pitch = round_up(extent.row_bytes, ROW_ALIGNMENT);
            size = round_up(size, ROW_ALIGNMENT);
        }
        plane->offset = size;
        size += plane->pitch * extent.rows;
    }
    struct piece *piece;
    TRY(take((struct wish){stream, image->memory, size, in_order}, &piece));
    jp_plane start = piece_place(piece);
    bool is_handle = piece->heap->has_handles;
    for (unsigned i = 0; i < plane_count(image); i++) {
        jp_plane *plane = &made.planes[i];
        plane->data = is_handle ? start.data : (uint8_t *)start.data + plane->offset;
        plane->offset = is_handle ? start.offset + plane->offset : 0;
    }
    made.owner = piece;
    *image = made;
    return JP_OK;
}

jp_status pool_alloc_file(jp_stream *stream, jp_file *file, size_t capacity) {
    struct piece *piece;
    TRY(take((struct wish){stream, file->memory, capacity, false}, &piece));
    jp_plane start = piece_place(piece);
    file->data = start.data, file->offset = start.offset;
    file->capacity = capacity, file->owner = piece;
    return JP_OK;
}

static bool starts_at(const struct piece *piece, const void *data, size_t offset) {
    jp_plane start = piece_place(piece);
    return (uintptr_t)start.data + start.offset == (uintptr_t)data + offset;
}

static void give_back(struct piece *piece, const void *data, size_t offset, bool queued) {
    mutex *lock = piece->heap->lock;
    mutex_lock_eagerly(lock);
    if (piece->taken && starts_at(piece, data, offset)) {
        bool in_use = queued || piece->slab->block.kind == JP_MEMORY_DEVICE;
        heap_give_back(piece, piece->queue, in_use ? queue_ticket(piece->queue) : 0);
    }
    mutex_unlock(lock);
}

void pool_free_image(jp_image *image, bool queued) {
    if (!image->owner) return;
    give_back(image->owner, image->planes[0].data, image->planes[0].offset, queued);
    memset(image->planes, 0, sizeof image->planes);
    image->owner = NULL;
}

void pool_free_file(jp_file *file) {
    if (!file->owner) return;
    give_back(file->owner, file->data, file->offset, false);
    *file = (jp_file){.memory = file->memory};
}

void pool_forget_stream(jp_stream *stream) {
    struct pool *pool = &stream->context->pool;
    for (size_t kind = 0; kind < COUNT_OF(pool->heaps); kind++) {
        mutex_lock(&pool->lock);
        bool known = heap_forget(&pool->heaps[kind], &stream->queue);
        mutex_unlock(&pool->lock);
        if (known) trim_heap(stream->context, &pool->heaps[kind]);
    }
}
