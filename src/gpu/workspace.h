/* What the pipeline lends to one part: memory, queues and host threads. */
#ifndef JP_GPU_WORKSPACE_H
#define JP_GPU_WORKSPACE_H

#include "base/threads.h"
#include "device/device.h"
#include "gpu/tuning.h"

enum { ROOM_ALIGNMENT = 256 };

/* Offsets within a part are 32 bits. */
#define LARGEST_PART (4000 * MIB)

/* Bytes of each kind of memory, in multiples of ROOM_ALIGNMENT. */
struct room {
    size_t device, pinned;
};

/* Where jobs are gathered, kept so that a warm call allocates nothing. */
struct job_lists {
    struct array jobs, starts;
};

struct workspace {
    struct threads *threads;
    struct job_lists *lists;

    /* A queue of the library's own, on which nothing waits for the caller's work. */
    struct queue *lane;
    /* For what touches the caller's memory: the caller's stream, or the lane if that is idle. */
    struct queue *target;
    void **event; /* for making the target follow the lane */

    void *data; /* device memory, as in a jp_plane */
    size_t offset;
    uint8_t *staging;
    bool is_mapped; /* kernels reach the staging by its pointer */
    struct room size;
};

static inline struct address workspace_address(const struct workspace *workspace, size_t offset) {
    return workspace->lane->device->backend->address(workspace->data, workspace->offset + offset);
}

#endif
