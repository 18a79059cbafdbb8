/* The memory of the images and files that callers own. Slabs keep allocations rare, and let OpenCL
 * reach a whole batch through few buffers.
 *
 * Device memory may be freed while its stream still uses it. That stream can have it again at once,
 * and any other once the stream is known to have got that far. */
#ifndef JP_PIPELINE_POOL_H
#define JP_PIPELINE_POOL_H

#include "pipeline/heap.h"

struct pool {
    mutex lock; /* never held across a call of the driver or of a hook */
    struct heap heaps[JP_MEMORY_PINNED + 1];
    bool growing[JP_MEMORY_PINNED + 1];
    condition grown;
};

void pool_init(struct pool *pool, const struct memory *memory);
void pool_close(struct pool *pool, struct memory *memory);

/* For an image whose shape has been checked. `in_order` says that it will be used only after all
 * that the stream has been given so far. */
jp_status pool_alloc_image(jp_stream *stream, jp_image *image, bool in_order);

/* In the kind of memory that the file names, and free to be written at once. */
jp_status pool_alloc_file(jp_stream *stream, jp_file *file, size_t capacity);

/* These do nothing for memory that is not the pool's, or has been freed. `queued` says that work on
 * the image's stream may still write it even if it is host memory. */
void pool_free_image(jp_image *image, bool queued);
void pool_free_file(jp_file *file);

/* Frees all that was allocated on a stream that has finished. */
void pool_forget_stream(jp_stream *stream);

/* Frees the slabs that nothing uses. */
void pool_trim(jp_context *context);

#endif
