#include "gpu/workspace.h"

#include "base/sizes.h"

void workspace_init(struct workspace *workspace, struct memory *memory, struct queue *queue) {
    *workspace = (struct workspace){
        .memory = memory,
        .queue = queue,
        .device = {.kind = JP_MEMORY_DEVICE, .purpose = FOR_WORKSPACE, .stream = queue->native},
        .pinned = {.kind = JP_MEMORY_PINNED, .purpose = FOR_STAGING, .stream = queue->native},
    };
}

static jp_status retire_oldest(struct workspace *workspace) {
    void *event = workspace->leases[workspace->oldest].event;
    workspace->oldest = (workspace->oldest + 1) % MAX_LEASES;
    workspace->count--;
    return workspace->queue->device->backend->wait_for_event(event);
}

static jp_status grow(struct workspace *workspace, struct block *ring, size_t size) {
    if (size <= ring->size) return JP_OK;
    while (workspace->count) TRY(retire_oldest(workspace));
    workspace_reset(workspace);
    block_free(workspace->memory, ring);
    TRY(block_alloc(workspace->memory, ring, size));
    /* A hook's memory may still be in use by earlier work on the stream, and other queues are
     * about to write to it. */
    bool hooked = workspace->memory->device_hooks.alloc || workspace->memory->pinned_hooks.alloc;
    return hooked ? queue_wait(workspace->queue) : JP_OK;
}

jp_status workspace_reserve(struct workspace *workspace, struct room size) {
    TRY(grow(workspace, &workspace->device, size.device));
    return grow(workspace, &workspace->pinned, size.pinned);
}

static struct room next_place(const struct workspace *workspace, struct room size) {
    struct room head = workspace->head;
    return (struct room){head.device + size.device <= workspace->device.size ? head.device : 0,
                         head.pinned + size.pinned <= workspace->pinned.size ? head.pinned : 0};
}

static bool overlap(size_t at, size_t size, size_t other_at, size_t other_size) {
    return max_size(at, other_at) < min_size(at + size, other_at + other_size);
}

bool workspace_would_evict(const struct workspace *workspace, struct room size,
                           const struct lease *lease) {
    struct room at = next_place(workspace, size);
    return overlap(at.device, size.device, lease->at.device, lease->size.device) ||
           overlap(at.pinned, size.pinned, lease->at.pinned, lease->size.pinned);
}

jp_status workspace_lease(struct workspace *workspace, struct room size, struct lease **lease) {
    size_t in_the_way = workspace->count == MAX_LEASES;
    for (size_t i = 0; i < workspace->count; i++) {
        const struct lease *held = &workspace->leases[(workspace->oldest + i) % MAX_LEASES];
        if (workspace_would_evict(workspace, size, held)) in_the_way = i + 1;
    }
    while (in_the_way--) TRY(retire_oldest(workspace));
    struct room at = next_place(workspace, size);
    *lease = &workspace->leases[(workspace->oldest + workspace->count++) % MAX_LEASES];
    (*lease)->at = at, (*lease)->size = size;
    workspace->head = (struct room){at.device + size.device, at.pinned + size.pinned};
    return JP_OK;
}

jp_status workspace_hand_back(struct workspace *workspace, struct lease *lease) {
    return workspace->queue->device->backend->record(workspace->queue, &lease->event);
}

void workspace_reset(struct workspace *workspace) {
    workspace->count = 0;
    workspace->head = (struct room){0};
}

void workspace_release(struct workspace *workspace) {
    while (workspace->count) retire_oldest(workspace);
    workspace_reset(workspace);
    block_free(workspace->memory, &workspace->device);
    block_free(workspace->memory, &workspace->pinned);
    for (size_t i = 0; i < MAX_LEASES; i++) {
        void **event = &workspace->leases[i].event;
        if (*event) workspace->queue->device->backend->free_event(*event);
        *event = NULL;
    }
}
