/* The workspace that all of a context's requests share: device memory and pinned memory, each in a
 * store that grows on demand up to its budget. Everything here needs the scheduler's lock. */
#ifndef JP_PIPELINE_ARENA_H
#define JP_PIPELINE_ARENA_H

#include "gpu/workspace.h"
#include "pipeline/heap.h"

enum store_kind { DEVICE_STORE, PINNED_STORE, STORE_COUNT };

/* What work needs of the arena. `data` is whole pictures and files, which the memory cap does not
 * count: where budget or cap has no room for them they get memory apart, as images do. */
struct need {
    struct room work, data;
};

struct store {
    struct heap heap;
    struct block kind;          /* and purpose, of its slabs */
    size_t budget, usual_limit; /* a thrifty asker grows it only to the latter, if it can */
    size_t smallest_slab;
    size_t excess; /* bytes in the blocks of leases, and on their way in or out */
    bool growing;
    unsigned freeing;     /* threads */
    double refused_until; /* the time before which it does not try to grow again */
};

struct arena {
    struct memory *memory;
    size_t cap;
    struct store stores[STORE_COUNT];
    struct link spare, spent; /* leases; the spent ones still have blocks to free */
};

/* In each store, the data and then the work. A lone image that the heap cannot hold gets blocks of
 * its own, which are freed with the lease. */
struct lease {
    struct link link;
    struct need need;
    struct piece *pieces[STORE_COUNT];
    struct block excess[STORE_COUNT], apart[STORE_COUNT];
    size_t counted; /* the share that the scheduler has it down for */
    void *event;    /* kept from use to use */
};

/* What an asker knows of the leases that are out, which tells whether waiting could help. */
struct traffic {
    bool soon;       /* some will come back shortly */
    bool slowly;     /* some will in the end, and the asker has no hurry */
    bool ever;       /* some will at all, if only once a caller's stream moves on */
    bool is_thrifty; /* the asker would rather wait than have much pinned memory added */
    bool exceeding;  /* one that is at work has blocks of its own */
};

enum answer {
    GRANTED,
    ASK_AGAIN, /* the lock has been dropped meanwhile */
    WAIT,
    REFUSED /* the last error says why */
};

/* The most that a lease may take of each store now; more than its heap has if `exceeds`, and
 * without its data if `apart`. */
struct offer {
    struct room room;
    bool exceeds[STORE_COUNT], apart[STORE_COUNT];
};

static inline bool is_for_one_task(const struct offer *offer) {
    return offer->exceeds[DEVICE_STORE] || offer->exceeds[PINNED_STORE] ||
           offer->apart[DEVICE_STORE] || offer->apart[PINNED_STORE];
}

void arena_init(struct arena *arena, struct memory *memory, mutex *lock, size_t budget, size_t cap);
void arena_close(struct arena *arena);

/* Makes room for `wanted` if it can, and else for no less than `least`. */
enum answer arena_ask(struct arena *arena, struct need least, struct need wanted,
                      struct traffic traffic, struct offer *offer);

/* For a need within the offer, before the lock is dropped. */
jp_status arena_lease(struct arena *arena, struct need need, const struct offer *offer,
                      struct lease **taken);

/* Without the lock: allocates the lease's own blocks, if it has any, and finds its places. */
jp_status lease_open(struct arena *arena, struct lease *lease, jp_plane work[STORE_COUNT],
                     jp_plane data[STORE_COUNT]);

bool lease_has_blocks(const struct lease *lease);

/* Gives back the end of the work's room, which nothing has used. */
void lease_shrink(struct lease *lease, struct room used);

/* Gives back its piece of the device's store early: what follows `kept` bytes of work, or all. */
void lease_cut_device(struct lease *lease, size_t kept);

void arena_give_back(struct arena *arena, struct lease *lease);

/* These drop the lock while they free memory: that of spent leases, and the empty slabs. The
 * first returns whether there was any. */
bool arena_sweep(struct arena *arena);
void arena_trim(struct arena *arena);

static inline struct room add_rooms(struct room a, struct room b) {
    return (struct room){a.device + b.device, a.pinned + b.pinned};
}

static inline struct need add_needs(struct need a, struct need b) {
    return (struct need){add_rooms(a.work, b.work), add_rooms(a.data, b.data)};
}

/* How much of the budget a need takes, in the store where that is more. */
static inline size_t share_of(struct need need) {
    struct room all = add_rooms(need.work, need.data);
    return max_size(all.device, all.pinned);
}

#endif
