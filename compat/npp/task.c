/* Runs an operation on the caller's stream. NPP has no handles, so each place gets a site, with a
 * context and its streams, which are made on first use and last as long as the process. */
#include "npp/task.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* A wrapped stream can never be released, since the caller's may be gone. Past this many, calls
 * share the device's bridge. */
enum { MAX_WRAPPED = 32 };

/* cudaStreamPerThread, which means another stream in each thread. */
#define PER_THREAD_STREAM ((void *)2)

struct queue {
    pthread_mutex_t lock;
    void *native;
    struct bridge bridge; /* of a wrapped stream, only `stream` is set */
};

struct site {
    struct site *next;
    struct place place;
    jp_context *context;
    struct queue shared, wrapped[MAX_WRAPPED];
    size_t wrapped_count;
};

static pthread_mutex_t sites_lock = PTHREAD_MUTEX_INITIALIZER;
static struct site *sites;

static struct site *open_site(const struct place *place) {
    struct site *site = calloc(1, sizeof *site);
    if (!site || create_context_at(place, (jp_context_options){0}, &site->context) < 0) {
        free(site);
        return NULL;
    }
    site->place = *place, site->next = sites;
    pthread_mutex_init(&site->shared.lock, NULL);
    return sites = site;
}

static struct site *current_site(void) {
    struct place place = current_place();
    pthread_mutex_lock(&sites_lock);
    struct site *site = sites;
    while (site && memcmp(&site->place, &place, sizeof place) != 0) site = site->next;
    if (!site) site = open_site(&place);
    pthread_mutex_unlock(&sites_lock);
    return site;
}

jp_context *current_context(void) {
    struct site *site = current_site();
    return site ? site->context : NULL;
}

static jp_status find_queue(struct site *site, void *native, struct queue **found) {
    for (size_t i = 0; i < site->wrapped_count; i++) {
        *found = &site->wrapped[i];
        if ((*found)->native == native) return JP_OK;
    }
    if (!is_cuda(site->context) || native == PER_THREAD_STREAM ||
        site->wrapped_count == MAX_WRAPPED) {
        *found = &site->shared;
        return site->shared.bridge.stream ? JP_OK
                                          : bridge_open(&site->shared.bridge, site->context);
    }
    struct queue *queue = *found = &site->wrapped[site->wrapped_count];
    ENSURE(jp_stream_wrap(site->context, native, &queue->bridge.stream));
    pthread_mutex_init(&queue->lock, NULL);
    queue->native = native;
    site->wrapped_count++;
    return JP_OK;
}

static NppStatus status_of(jp_status status) {
    switch (status) {
    case JP_OK: return NPP_SUCCESS;
    case JP_ERROR_ARGUMENT: return NPP_BAD_ARGUMENT_ERROR;
    case JP_ERROR_UNSUPPORTED: return NPP_NOT_SUPPORTED_MODE_ERROR;
    case JP_ERROR_LIMIT: return NPP_SIZE_ERROR;
    case JP_ERROR_MEMORY: return NPP_MEMORY_ALLOCATION_ERR;
    default: return NPP_CUDA_KERNEL_EXECUTION_ERROR;
    }
}

static jp_status work_on_copies(jp_stream *stream, struct task task) {
    size_t count = task.inputs + task.outputs;
    jp_image *staged = calloc(count, sizeof *staged);
    if (!staged) return JP_ERROR_MEMORY;
    jp_status status = JP_OK;
    for (size_t i = 0; i < count && status == JP_OK; i++) {
        task.images[i].memory = JP_MEMORY_HOST;
        status = stage_image(stream, &task.images[i], &staged[i]);
    }
    if (status == JP_OK) status = task.work(stream, staged, task.details);
    for (size_t i = task.inputs; i < count && status == JP_OK; i++) {
        status = unstage_image(stream, &staged[i], &task.images[i]);
    }
    for (size_t i = 0; i < count; i++) jp_image_free(&staged[i]);
    free(staged);
    return status;
}

static jp_status work_on_bridge(jp_context *context, struct bridge *bridge, void *native,
                                struct task task) {
    if (caller_memory(context) == JP_MEMORY_HOST) return work_on_copies(bridge->stream, task);
    ENSURE(bridge_enter(bridge, native));
    jp_status status = task.work(bridge->stream, task.images, task.details);
    jp_status left = bridge_leave(bridge, native);
    return status < 0 ? status : left;
}

NppStatus run_task(struct call call, struct task task) {
    for (size_t i = 0; i < task.inputs + task.outputs; i++) {
        if (!task.images[i].width || !task.images[i].height) return NPP_SUCCESS;
    }
    struct site *site = current_site();
    if (!site) return NPP_CUDA_KERNEL_EXECUTION_ERROR;
    struct queue *queue;
    pthread_mutex_lock(&sites_lock);
    jp_status status = find_queue(site, call.stream, &queue);
    pthread_mutex_unlock(&sites_lock);
    if (status < 0) return status_of(status);
    pthread_mutex_lock(&queue->lock);
    status = work_on_bridge(site->context, &queue->bridge, call.stream, task);
    pthread_mutex_unlock(&queue->lock);
    return status_of(status);
}

NppStatus read_list(struct call call, void *to, const void *from, size_t size) {
    jp_context *context = current_context();
    if (!context) return NPP_CUDA_KERNEL_EXECUTION_ERROR;
    return copy_bytes(context, to, from, size, call.stream) ? NPP_MEMCPY_ERROR : NPP_SUCCESS;
}
