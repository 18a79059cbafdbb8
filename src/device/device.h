/* One table of calls over CUDA and OpenCL. Nothing above it knows which of them it is using. */
#ifndef JP_DEVICE_DEVICE_H
#define JP_DEVICE_DEVICE_H

#include <stdatomic.h>

#include "base/system.h"
#include "device/kernels.h"
#include "jetpeg.h"

enum { MAX_DEVICES = 64, MAX_KERNEL_BUFFERS = 5 }; /* of each back end; of each kernel */

/* Each back end's own struct starts with this. */
struct device {
    const struct backend *backend;
    jp_device_info info;
    void *native;
    size_t largest_allocation;
    unsigned cores;          /* multiprocessors, or their like */
    bool maps_pinned_memory; /* at the host's own addresses */
    atomic_uint_least64_t launches;
};

/* Any number of threads may use one. A ticket stands for all that the queue had been given at some
 * time; tickets rise. */
struct queue {
    struct device *device;
    void *native;
    bool open, borrowed;
    bool follows_others; /* its work waits for other queues', which a query of it does not show */
    bool thread_bound;   /* `native` means another queue on each thread */
    atomic_bool exposed; /* others than the library may give it work */
    atomic_uint_least64_t last_ticket, passed_ticket;
    mutex launch_lock;           /* of the back end, as are the next two */
    void *kernels[KERNEL_COUNT]; /* found on first use */
    struct graph *graphs;
    struct series *series; /* that is being gathered */
};

/* Device memory as kernels take it: one argument, and an offset among their parameters. */
struct address {
    void *buffer;
    uint64_t offset;
};

/* Rows between host and device memory, in either direction. */
struct transfer {
    struct address device;
    void *host;
    size_t device_pitch, host_pitch;
    size_t row_bytes, rows;
    bool to_device;
};

/* A kernel's arguments are its buffers, then one struct by value. */
struct launch {
    enum kernel kernel;
    uint32_t groups, threads;
    void *buffers[MAX_KERNEL_BUFFERS];
    unsigned buffer_count;
    const void *parameters;
    size_t parameter_size;
};

enum { SERIES_LAUNCHES = 16, SERIES_PARAMETER_BYTES = 64 };

/* Launches that are handed to the driver together. */
struct series {
    struct launch launches[SERIES_LAUNCHES];
    uint64_t parameters[SERIES_LAUNCHES][SERIES_PARAMETER_BYTES / sizeof(uint64_t)];
    size_t count;
};

/* The allocation around some memory. For device memory, `begin` and `end` compare with an
 * address's offset; for pinned memory, with a pointer. */
struct allocation {
    void *buffer;
    uint64_t begin, end;
};

struct backend {
    const char *name;
    bool has_handles; /* for device memory, in place of pointers */
    /* Fills up to MAX_DEVICES, all but their ids. The reason stays empty for one that can be used.
     * When there is none, the last error says why. */
    size_t (*list)(jp_refused_device *devices);
    jp_status (*open)(unsigned index, struct device **device);
    void (*close)(struct device *device);

    /* The calls below may be made only between these two, which nest. */
    void (*enter)(struct device *device);
    void (*leave)(struct device *device);

    jp_status (*alloc)(struct device *device, jp_memory kind, size_t size, void **memory);
    void (*free)(struct device *device, jp_memory kind, void *memory);
    struct address (*address)(void *data, size_t offset);
    /* Both return false for memory of another kind. */
    bool (*find_device_memory)(struct device *device, struct address address,
                               struct allocation *found);
    bool (*find_pinned_memory)(struct device *device, const void *memory, struct allocation *found);

    /* Makes `native`, unless the queue is `borrowed`. */
    jp_status (*open_queue)(struct queue *queue);
    void (*close_queue)(struct queue *queue);
    jp_status (*wait_for_queue)(struct queue *queue);
    /* Neither waits. Both may be null, for a back end that cannot tell or has no graphs. */
    bool (*is_idle)(struct queue *queue);
    bool (*is_capturing)(struct queue *queue);
    jp_status (*transfer)(struct queue *queue, const struct transfer *transfer);
    /* JP_ERROR_UNSUPPORTED if the device cannot build or run this kernel, and is otherwise well. */
    jp_status (*launch)(struct queue *queue, const struct launch *launch);
    /* May be null. Returns false, having launched nothing, to have them launched one by one. */
    bool (*launch_series)(struct queue *queue, const struct series *series);

    /* Marks the queue's present end, and makes sure that the device is working towards it.
     * `*event` starts null and can be recorded again. */
    jp_status (*record)(struct queue *queue, void **event);
    jp_status (*order_after)(struct queue *queue, void *event);
    bool (*has_passed)(void *event); /* does not wait; true after a failure too */
    void (*free_event)(void *event);
};

extern const struct backend CUDA_BACKEND, OPENCL_BACKEND;

/* These work in a context of the caller's. */
jp_status adopt_cuda_context(void *context, struct device **device);
jp_status adopt_opencl_context(void *context, struct device **device);

/* Gives a listed device the last error as its reason, if `status` is a failure. */
void note_refusal(jp_refused_device *device, jp_status status);

/* Both allow a null device. */
void device_enter(struct device *device);
void device_leave(struct device *device);

/* Does nothing for a queue that is open. */
jp_status queue_open(struct queue *queue, struct device *device);
void queue_close(struct queue *queue);

/* Does nothing for a queue that is not open. */
jp_status queue_wait(struct queue *queue);

/* Whether all that it has been given is known to have finished. Does not wait. */
bool queue_is_idle(struct queue *queue);

/* Fails while the caller is capturing a CUDA graph on the queue. */
jp_status queue_refuse_capture(struct queue *queue);

/* For all that it has been given so far. An exposed queue gives a new one each time. */
uint64_t queue_ticket(struct queue *queue);

/* For a caller who knows that the queue has got that far. */
void queue_pass_ticket(struct queue *queue, uint64_t ticket);

/* As far as the waits and queries so far have shown. */
static inline bool queue_has_passed(const struct queue *queue, uint64_t ticket) {
    return queue->passed_ticket >= ticket;
}

/* Makes `queue` wait for what `earlier` has been given so far. `*event` is as for `record`. */
jp_status queue_follow(struct queue *queue, struct queue *earlier, void **event);

/* For a queue that one thread has to itself. Until queue_end_series, which must follow, launches
 * are gathered, and go out together ahead of the next transfer or queue_follow. */
void queue_begin_series(struct queue *queue, struct series *series);

/* Returns `status` if that is a failure. */
jp_status queue_end_series(struct queue *queue, jp_status status);

/* Does nothing for no groups. */
jp_status queue_launch(struct queue *queue, const struct launch *launch);

jp_status queue_transfer(struct queue *queue, const struct transfer *transfer);
jp_status queue_upload(struct queue *queue, struct address to, const void *from, size_t size);
jp_status queue_download(struct queue *queue, void *to, struct address from, size_t size);

/* With a null device, the offset is the host's address. */
static inline struct address plane_address(const struct device *device, const jp_plane *plane) {
    if (!device) return (struct address){NULL, (uintptr_t)plane->data + plane->offset};
    return device->backend->address(plane->data, plane->offset);
}

static inline bool allocation_holds(const struct allocation *allocation, void *buffer,
                                    uint64_t begin, uint64_t size) {
    return buffer == allocation->buffer && begin >= allocation->begin && begin < allocation->end &&
           size <= allocation->end - begin;
}

#endif
