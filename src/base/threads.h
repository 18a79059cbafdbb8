/* Host threads that run loops in parallel, for any number of callers at once. Their workers are not
 * the scheduler's: these only help with loops, the oldest first, and never run a part. */
#ifndef JP_BASE_THREADS_H
#define JP_BASE_THREADS_H

#include <stdatomic.h>

#include "base/system.h"

/* Zeroed, with `size` set, it is ready. Workers start when a loop first has use for them. */
struct threads {
    unsigned size; /* the calling thread counts as one */
    mutex lock;
    condition wanted, left;
    struct loop *_Atomic loops;
    thread *workers;
    unsigned started, idle, asleep;
    bool stopping;
};

/* Calls run(argument, i) for each i below `count`, of which a thread takes `grain` at a time. */
struct loop {
    void (*run)(void *argument, size_t index);
    void *argument;
    size_t count, grain;
    bool feeds_device; /* then a few threads are enough, and it wakes no more */

    atomic_size_t next;
    atomic_uint workers;
    struct loop *later;
};

/* Returns whether other threads may be at it. The caller is free until it calls loop_finish, which
 * it must. */
bool loop_start(struct threads *threads, struct loop *loop);

/* Joins in, and returns once every call has returned. */
void loop_finish(struct threads *threads, struct loop *loop);

void run_loop(struct threads *threads, void (*run)(void *, size_t), void *argument, size_t count,
              size_t grain);

/* As run_loop, for a loop that feeds a device. */
void run_feeding_loop(struct threads *threads, void (*run)(void *, size_t), void *argument,
                      size_t count, size_t grain);

void threads_stop(struct threads *threads);

#endif
