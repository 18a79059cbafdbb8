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
    jp_route route;
    /* Settles an order whose size is known: gives its file memory, or else fails its result and
     * returns false. Only for the calling thread. */
    bool (*claim_file)(void *owner, struct order *order, size_t size);
    void *owner;
};

/* The gpu or the hybrid route. An order that needs more memory than there is fails if the route was
 * asked for by name, and else is given the cpu route. One whose scan overflows the usual room is
 * left undone, for a second call. `parts` is a list that the stream keeps for this. */
jp_status encode_on_device(struct orders *orders, bool by_name, struct array *parts);

/* The cpu route, on any back end. */
jp_status encode_on_host(const struct orders *orders);

/* Makes files of what libjpeg-turbo has coded. */
jp_status deliver_coded(const struct orders *orders);

static inline bool is_on_device(const struct engine *engine, jp_memory memory) {
    return engine->device && memory == JP_MEMORY_DEVICE;
}

#endif
