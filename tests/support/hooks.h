/* A context whose allocator hooks can refuse memory, and can hold a request up for as long as a
 * test likes. Any number of threads may be in them. */
#ifndef TESTS_HOOKS_H
#define TESTS_HOOKS_H

#include <stdatomic.h>

#include "native.h"

typedef struct hooks {
    device device;      /* the context that has them */
    const device *host; /* the suite's context, which supplies pinned memory */
    atomic_size_t bytes_out[JP_MEMORY_PINNED + 1], byte_limits[JP_MEMORY_PINNED + 1];
    atomic_size_t peak_device_bytes;
    atomic_uint refusal_period;  /* each allocation with a multiple of this number is refused */
    atomic_uint calls, refusals; /* of `alloc` */
    /* Called with each allocation before the library gets it. Set it while the context is idle. */
    void (*on_alloc)(void *user, jp_memory kind, void *memory, size_t size, void *stream);
    void *user;

    atomic_bool holding;
    pthread_t holder;
    long patience_ms;
    tally arrived, let_go;
} hooks;

hooks *hooks_open(const device *host, jp_context_options options);

/* Closes the context, and fails the test unless all memory has come back. */
void hooks_close(hooks *hooked);

/* Of both kinds. */
size_t hooks_bytes_out(const hooks *hooked);

/* From now on each hook grants no more than `spare_bytes` beyond what it has out. */
void hooks_limit(hooks *hooked, size_t spare_bytes);

/* From now on, other threads than this one stop in `alloc`, for `patience_ms` at most. Idle memory
 * is released first, so that the next request needs some. */
void hooks_hold(hooks *hooked, long patience_ms);

/* Waits until a thread has stopped there. */
void hooks_await_arrival(hooks *hooked);

/* Returns whether they were still being held. */
bool hooks_let_go(hooks *hooked);

#endif
