/* Arithmetic on sizes, and host arrays that grow and are then reused. */
#ifndef JP_BASE_SIZES_H
#define JP_BASE_SIZES_H

#include <stdlib.h>

#include "base/error.h"

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static inline size_t min_size(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t max_size(size_t a, size_t b) {
    return a > b ? a : b;
}

static inline size_t round_up(size_t value, size_t multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

struct array {
    void *items;
    size_t capacity;
};

/* Keeps the items that are there. */
static inline jp_status array_reserve(struct array *array, size_t count, size_t item_size) {
    if (count <= array->capacity) return JP_OK;
    size_t capacity = max_size(count, 2 * array->capacity);
    void *items = reallocarray(array->items, capacity, item_size);
    if (!items) return FAIL(JP_ERROR_MEMORY, "no host memory for a list of %zu items", count);
    *array = (struct array){items, capacity};
    return JP_OK;
}

#endif
