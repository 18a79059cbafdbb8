/* A lane's recent tables of weights. Working one out can take longer than a GPU takes to resize
 * a whole batch with it. */
#ifndef JP_OPERATIONS_WEIGHT_CACHE_H
#define JP_OPERATIONS_WEIGHT_CACHE_H

#include "base/sizes.h"
#include "base/threads.h"
#include "operations/weight_table.h"

enum { WEIGHT_BUCKETS = 4096 };

/* Where a device has a copy of something, for as long as `upload` is the cache's `uploads`. */
struct placement {
    uint64_t upload;
    uint32_t at;
};

struct cached_table {
    struct weight_table table;
    size_t at;
    uint32_t next; /* in its bucket: an index plus one, or zero */
    struct placement on_device;
};

/* Zeroed, it is empty. */
struct weight_cache {
    struct array tables, bytes;
    size_t count, filled, size;
    uint64_t uploads;
    uint32_t buckets[WEIGHT_BUCKETS];
};

/* Forgets everything if over half of the cache is taken. */
void weight_cache_make_room(struct weight_cache *cache);

bool weight_cache_is_full(const struct weight_cache *cache);

/* Adds the table if it is new, even to a full cache. weight_cache_fill gives it its weights. */
jp_status weight_cache_find(struct weight_cache *cache, const struct weight_table *table,
                            uint32_t *index);

void weight_cache_fill(struct weight_cache *cache, struct threads *threads);

void weight_cache_free(struct weight_cache *cache);

static inline struct cached_table *cached_table(const struct weight_cache *cache, size_t index) {
    return (struct cached_table *)cache->tables.items + index;
}

static inline void *cached_weights(const struct weight_cache *cache, size_t index) {
    return (uint8_t *)cache->bytes.items + cached_table(cache, index)->at;
}

#endif
