#include "operations/weight_cache.h"

#include <string.h>

/* Half of it holds the tables of 250 photographs on their way to 224x224. */
static const size_t CAPACITY = 8 * MIB;
enum { MAX_TABLES = 2 * WEIGHT_BUCKETS, TABLES_A_GRAIN = 2 };

void weight_cache_make_room(struct weight_cache *cache) {
    if (cache->size <= CAPACITY / 2 && cache->count <= MAX_TABLES / 2) return;
    cache->count = cache->filled = cache->size = 0;
    memset(cache->buckets, 0, sizeof cache->buckets);
}

bool weight_cache_is_full(const struct weight_cache *cache) {
    return cache->size >= CAPACITY || cache->count >= MAX_TABLES;
}

static size_t bucket_of(const struct weight_table *table) {
    uint64_t words[sizeof *table / sizeof(uint64_t)], hash = 0;
    memcpy(words, table, sizeof words);
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        hash = (hash ^ words[i]) * 0x9E3779B97F4A7C15U;
        hash ^= hash >> 32;
    }
    return hash % WEIGHT_BUCKETS;
}

static bool same_table(const struct weight_table *a, const struct weight_table *b) {
    return memcmp((const uint8_t *)a, (const uint8_t *)b, sizeof *a) == 0;
}

jp_status weight_cache_find(struct weight_cache *cache, const struct weight_table *table,
                            uint32_t *index) {
    uint32_t *bucket = &cache->buckets[bucket_of(table)];
    for (uint32_t link = *bucket; link; link = cached_table(cache, *index)->next) {
        *index = link - 1;
        if (same_table(&cached_table(cache, *index)->table, table)) return JP_OK;
    }
    size_t size = round_up(table_bytes(table), sizeof(struct quad));
    TRY(array_reserve(&cache->tables, cache->count + 1, sizeof(struct cached_table)));
    TRY(array_reserve(&cache->bytes, cache->size + size, 1));
    *index = (uint32_t)cache->count++;
    *cached_table(cache, *index) =
        (struct cached_table){.table = *table, .at = cache->size, .next = *bucket};
    *bucket = *index + 1;
    cache->size += size;
    return JP_OK;
}

static void fill_one(void *argument, size_t index) {
    const struct weight_cache *cache = argument;
    index += cache->filled;
    table_fill(&cached_table(cache, index)->table, cached_weights(cache, index));
}

void weight_cache_fill(struct weight_cache *cache, struct threads *threads) {
    run_loop(threads, fill_one, cache, cache->count - cache->filled, TABLES_A_GRAIN);
    cache->filled = cache->count;
}

void weight_cache_free(struct weight_cache *cache) {
    free(cache->tables.items);
    free(cache->bytes.items);
    memset(cache, 0, sizeof *cache);
}
