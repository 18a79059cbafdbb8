#include "pipeline/arena.h"

/* A slab has room for several leases like the one that it is made for. */
enum { LEASES_IN_A_SLAB = 8 };

static const double SECONDS_AFTER_REFUSAL = 1;

/* Parts of many sizes pack best into one large slab, so a store grows in few steps. The pinned one
 * holds far less than the device's. On the CPU both are ordinary memory. */
void arena_init(struct arena *arena, struct memory *memory, mutex *lock, size_t budget,
                size_t cap) {
    jp_memory pinned = memory->device ? JP_MEMORY_PINNED : JP_MEMORY_HOST;
    *arena = (struct arena){
        .memory = memory,
        .cap = cap,
        .stores = {{.kind = {.kind = JP_MEMORY_DEVICE, .purpose = FOR_WORKSPACE},
                    .smallest_slab = 16 * MIB},
                   {.kind = {.kind = pinned, .purpose = FOR_STAGING}, .smallest_slab = 4 * MIB}}};
    for (struct store *store = arena->stores; store < arena->stores + STORE_COUNT; store++) {
        heap_init(&store->heap, lock, memory, store->kind.kind);
        store->heap.fits_best = true;
        store->budget = budget - budget % ROOM_ALIGNMENT;
        store->usual_limit = store->budget;
    }
    arena->stores[PINNED_STORE].usual_limit = budget * 3 / 10 / ROOM_ALIGNMENT * ROOM_ALIGNMENT;
    list_init(&arena->spare);
    list_init(&arena->spent);
}

static size_t in_store(struct room room, size_t kind) {
    return kind == DEVICE_STORE ? room.device : room.pinned;
}

static size_t bytes_together(struct need need, size_t kind) {
    return in_store(add_rooms(need.work, need.data), kind);
}

static size_t below_cap(const struct arena *arena, const struct store *store) {
    size_t used = store->heap.held + store->excess;
    return (max_size(arena->cap, used) - used) / ROOM_ALIGNMENT * ROOM_ALIGNMENT;
}

static bool trim_store(struct arena *arena, struct store *store) {
    struct link empty;
    list_init(&empty);
    size_t held = store->heap.held;
    heap_remove_empty(&store->heap, &empty);
    size_t freed = held - store->heap.held;
    if (!freed) return false;
    store->excess += freed, store->freeing++;
    mutex_unlock(store->heap.lock);
    slabs_free(arena->memory, &empty);
    mutex_lock(store->heap.lock);
    store->excess -= freed, store->freeing--;
    return true;
}

/* The largest slab that it may add. */
static size_t headroom(const struct arena *arena, const struct store *store, size_t limit) {
    size_t room = min_size(limit - min_size(limit, store->heap.held), below_cap(arena, store));
    const struct device *device = arena->memory->device;
    if (device) room = min_size(room, device->largest_allocation / MIB * MIB);
    return room;
}

static void grow(struct arena *arena, struct store *store, size_t least, size_t wanted,
                 size_t room) {
    size_t size = max_size(round_up(LEASES_IN_A_SLAB * wanted, MIB), store->smallest_slab);
    size = max_size(size, store->heap.held);
    /* A small remainder of the budget would be of no use. */
    if (size + size / 2 > room) size = room;
    /* A part's first task may need nothing of this store. */
    least = max_size(least, ROOM_ALIGNMENT);
    struct slab *slab;
    store->growing = true, store->excess += size;
    mutex_unlock(store->heap.lock);
    jp_status status = slab_alloc(arena->memory, store->kind, least, size, &slab);
    mutex_lock(store->heap.lock);
    store->growing = false, store->excess -= size;
    if (status < 0 || slab->block.size < size) {
        store->refused_until = monotonic_seconds() + SECONDS_AFTER_REFUSAL;
    }
    if (status == JP_OK) heap_add(&store->heap, slab);
}

static bool was_refused(const struct store *store) {
    return store->refused_until > 0 && monotonic_seconds() < store->refused_until;
}

/* For a lease that the heap cannot hold, and cannot grow for. GRANTED means blocks of its own.
 * Waiting for other leases and freeing empty slabs come first, where either could make room. */
static enum answer go_beyond(struct arena *arena, struct store *store, size_t least,
                             struct traffic traffic) {
    bool within_budget = least <= store->budget, within_cap = least <= below_cap(arena, store);
    if (traffic.exceeding || (within_budget && (traffic.soon || traffic.slowly))) return WAIT;
    bool slabs_too_small = within_budget && least > heap_largest_slab(&store->heap);
    if ((slabs_too_small || !within_cap) && trim_store(arena, store)) return ASK_AGAIN;
    if (within_cap) return GRANTED;
    if (traffic.ever || store->freeing || !list_is_empty(&arena->spent)) return WAIT;
    set_error("the memory cap leaves no room for %zu bytes", least);
    return REFUSED;
}

/* Tries these, the cheapest first: a gap that holds all that is wanted; a new slab; a smaller gap,
 * to which the part is then cut; and waiting, or blocks outside the heap. A thrifty asker passes
 * the usual limit only if it has neither a gap nor a lease to wait for. */
static enum answer ask_store(struct arena *arena, struct store *store, size_t least, size_t wanted,
                             struct traffic traffic, size_t *room, bool *exceeds) {
    size_t gap = *room = wanted ? heap_largest_gap(&store->heap) : 0;
    if (gap >= wanted) return GRANTED;
    if (store->growing) return gap >= least ? GRANTED : WAIT;
    size_t more = headroom(arena, store, store->usual_limit);
    bool can_go_on = gap >= least || traffic.soon || traffic.slowly;
    if (!traffic.is_thrifty) more = headroom(arena, store, store->budget);
    if (more < least && !can_go_on)
        more = min_size(headroom(arena, store, store->budget), max_size(least, MIB));
    if (more >= least && more > gap && !was_refused(store)) {
        grow(arena, store, least, wanted, more);
        return ASK_AGAIN;
    }
    /* A runt of a part costs as many launches as a full one. */
    if (gap >= least) return traffic.soon && gap < wanted / 2 ? WAIT : GRANTED;
    *room = least, *exceeds = true;
    return go_beyond(arena, store, least, traffic);
}

/* Each store is asked for the work and the data in one piece. If those are over the budget, or the
 * cap refuses them, it is asked for the work alone, and the data goes apart. */
enum answer arena_ask(struct arena *arena, struct need least, struct need wanted,
                      struct traffic traffic, struct offer *offer) {
    *offer = (struct offer){0};
    size_t *rooms[] = {&offer->room.device, &offer->room.pinned};
    for (size_t kind = 0; kind < STORE_COUNT; kind++) {
        struct store *store = &arena->stores[kind];
        size_t all = bytes_together(least, kind), work = in_store(least.work, kind);
        bool *exceeds = &offer->exceeds[kind];
        enum answer answer = REFUSED;
        if (all == work || all <= store->budget) {
            answer = ask_store(arena, store, all, bytes_together(wanted, kind), traffic,
                               rooms[kind], exceeds);
        }
        if (answer == REFUSED && all > work) {
            if (traffic.exceeding) return WAIT;
            offer->apart[kind] = true, *exceeds = false;
            answer = ask_store(arena, store, work, work, traffic, rooms[kind], exceeds);
        }
        if (answer != GRANTED) return answer;
    }
    return GRANTED;
}

static jp_status lease_store(struct arena *arena, struct lease *lease, size_t kind,
                             const struct offer *offer) {
    struct store *store = &arena->stores[kind];
    size_t apart = offer->apart[kind] ? in_store(lease->need.data, kind) : 0;
    size_t size = bytes_together(lease->need, kind) - apart;
    lease->apart[kind] =
        (struct block){.kind = kind == DEVICE_STORE ? JP_MEMORY_DEVICE : JP_MEMORY_HOST,
                       .purpose = FOR_IMAGES,
                       .size = apart};
    if (!offer->exceeds[kind]) {
        return size ? heap_take(&store->heap, size, NULL, &lease->pieces[kind]) : JP_OK;
    }
    lease->excess[kind] = store->kind, lease->excess[kind].size = size;
    store->excess += size;
    return JP_OK;
}

jp_status arena_lease(struct arena *arena, struct need need, const struct offer *offer,
                      struct lease **taken) {
    struct link *spare = list_pop(&arena->spare);
    struct lease *lease = spare ? HOLDER_OF(spare, struct lease, link) : calloc(1, sizeof *lease);
    if (!lease) return FAIL(JP_ERROR_MEMORY, "no host memory for a lease");
    *lease = (struct lease){.need = need, .event = lease->event};
    list_init(&lease->link);
    for (size_t kind = 0; kind < STORE_COUNT; kind++) {
        jp_status status = lease_store(arena, lease, kind, offer);
        if (status == JP_OK) continue;
        arena_give_back(arena, lease);
        return status;
    }
    *taken = lease;
    return JP_OK;
}

jp_status lease_open(struct arena *arena, struct lease *lease, jp_plane work[STORE_COUNT],
                     jp_plane data[STORE_COUNT]) {
    for (size_t kind = 0; kind < STORE_COUNT; kind++) {
        struct block *excess = &lease->excess[kind], *apart = &lease->apart[kind];
        if (excess->size) TRY(block_alloc_up_to(arena->memory, excess, excess->size, excess->size));
        if (apart->size) TRY(block_alloc_up_to(arena->memory, apart, apart->size, apart->size));
        struct piece *piece = lease->pieces[kind];
        work[kind] = piece ? piece_place(piece) : (jp_plane){.data = excess->data};
        data[kind] = apart->size ? (jp_plane){.data = apart->data} : work[kind];
        if (!apart->size) work[kind].offset += in_store(lease->need.data, kind);
    }
    return JP_OK;
}

bool lease_has_blocks(const struct lease *lease) {
    size_t size = 0;
    for (size_t kind = 0; kind < STORE_COUNT; kind++) {
        size += lease->excess[kind].size + lease->apart[kind].size;
    }
    return size > 0;
}

void lease_shrink(struct lease *lease, struct room used) {
    if (lease_has_blocks(lease)) return;
    lease->need.work = used;
    for (size_t kind = 0; kind < STORE_COUNT; kind++) {
        size_t size = in_store(add_rooms(used, lease->need.data), kind);
        if (lease->pieces[kind]) piece_shrink(lease->pieces[kind], max_size(size, ROOM_ALIGNMENT));
    }
}

void lease_cut_device(struct lease *lease, size_t kept) {
    struct piece **piece = &lease->pieces[DEVICE_STORE];
    if (!*piece) return;
    if (kept) {
        piece_shrink(*piece, lease->need.data.device + round_up(kept, ROOM_ALIGNMENT));
    } else {
        heap_give_back(*piece, NULL, 0);
        *piece = NULL;
    }
}

void arena_give_back(struct arena *arena, struct lease *lease) {
    for (size_t kind = 0; kind < STORE_COUNT; kind++) {
        if (lease->pieces[kind]) heap_give_back(lease->pieces[kind], NULL, 0);
    }
    list_move_to_end(lease_has_blocks(lease) ? &arena->spent : &arena->spare, &lease->link);
}

bool arena_sweep(struct arena *arena) {
    mutex *lock = arena->stores[DEVICE_STORE].heap.lock;
    bool swept = false;
    for (struct link *link; (link = list_pop(&arena->spent)); swept = true) {
        struct lease *lease = HOLDER_OF(link, struct lease, link);
        size_t sizes[STORE_COUNT];
        for (size_t kind = 0; kind < STORE_COUNT; kind++) arena->stores[kind].freeing++;
        mutex_unlock(lock);
        for (size_t kind = 0; kind < STORE_COUNT; kind++) {
            sizes[kind] = lease->excess[kind].size;
            block_free(arena->memory, &lease->excess[kind]);
            block_free(arena->memory, &lease->apart[kind]);
        }
        mutex_lock(lock);
        for (size_t kind = 0; kind < STORE_COUNT; kind++) {
            arena->stores[kind].excess -= sizes[kind], arena->stores[kind].freeing--;
        }
        list_insert_before(&arena->spare, link);
    }
    return swept;
}

void arena_trim(struct arena *arena) {
    for (size_t kind = 0; kind < STORE_COUNT; kind++) {
        trim_store(arena, &arena->stores[kind]);
        arena->stores[kind].refused_until = 0;
    }
}

void arena_close(struct arena *arena) {
    for (struct link *link; (link = list_pop(&arena->spare));) {
        struct lease *lease = HOLDER_OF(link, struct lease, link);
        if (lease->event) arena->memory->device->backend->free_event(lease->event);
        free(lease);
    }
    for (size_t kind = 0; kind < STORE_COUNT; kind++) {
        heap_close(&arena->stores[kind].heap, arena->memory);
    }
}
