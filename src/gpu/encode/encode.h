/* The routes of encoding. Each starts on an idle stream, and returns with its files complete. */
#ifndef JP_GPU_ENCODE_ENCODE_H
#define JP_GPU_ENCODE_ENCODE_H

#include "gpu/engine.h"
#include "jpeg/order.h"

/* Orders that take the same route. */
struct orders {
    struct engine *engine;
    struct order **list;
    size_t count;
    /* Settles an order whose size is known: gives its file memory, or else fails its result and
     * returns false. Only for the calling thread. */
    bool (*claim_file)(void *owner, struct order *order, size_t size);
    void *owner;
};

/* The cpu route, on any back end. */
jp_status encode_on_host(const struct orders *orders);

/* Makes files of what libjpeg-turbo has coded. */
jp_status deliver_coded(const struct orders *orders);

static inline bool is_on_device(const struct engine *engine, jp_memory memory) {
    return engine->device && memory == JP_MEMORY_DEVICE;
}

#endif
