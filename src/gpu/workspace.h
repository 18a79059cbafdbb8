/* A stream's device workspace and pinned staging, each used as a ring.
 *
 * Work leases a stretch of both, and hands it back with an event on the stream. A lease waits only
 * when the ring has come round to a stretch whose event is still pending. */
#ifndef JP_GPU_WORKSPACE_H
#define JP_GPU_WORKSPACE_H

#include "device/memory.h"

enum { MAX_LEASES = 64, LEASE_ALIGNMENT = 256 };

/* A number of bytes, or an offset, in each of the two rings. */
struct room {
    size_t device, pinned;
};

struct lease {
    struct room at, size;
    void *event;
};

struct workspace {
    struct memory *memory;
    struct queue *queue; /* the stream's */
    struct block device, pinned;
    struct room head;
    struct lease leases[MAX_LEASES];
    size_t oldest, count;
};

void workspace_init(struct workspace *workspace, struct memory *memory, struct queue *queue);

/* Grows each ring to the given size, if it is smaller. All leases must have been handed back. */
jp_status workspace_reserve(struct workspace *workspace, struct room size);

/* Whether the next lease, of this size, needs the place of one that is out. */
bool workspace_would_evict(const struct workspace *workspace, struct room size,
                           const struct lease *lease);

/* Sizes are multiples of LEASE_ALIGNMENT. Any lease in the way must have been handed back. */
jp_status workspace_lease(struct workspace *workspace, struct room size, struct lease **lease);

/* The stretch is free once the stream has done what it has been given so far. */
jp_status workspace_hand_back(struct workspace *workspace, struct lease *lease);

/* Forgets every lease, after a failure. Nothing may be using the rings. */
void workspace_reset(struct workspace *workspace);

/* Waits for every lease, and frees everything. The workspace can be used again. */
void workspace_release(struct workspace *workspace);

static inline struct address lease_address(const struct workspace *workspace,
                                           const struct lease *lease, size_t offset) {
    return workspace->queue->device->backend->address(workspace->device.data,
                                                      lease->at.device + offset);
}

static inline uint8_t *lease_staging(const struct workspace *workspace, const struct lease *lease) {
    return (uint8_t *)workspace->pinned.data + lease->at.pinned;
}

#endif
