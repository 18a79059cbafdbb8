#include "base/threads.h"

#include <stdlib.h>

#include "base/cores.h"
#include "base/sizes.h"

/* This many fill the bus. More would only spin, on cores that the callers and the driver need. */
enum { FEEDING_WORKERS = 9 };

static void take_grains(struct loop *loop) {
    for (size_t first; (first = atomic_fetch_add(&loop->next, loop->grain)) < loop->count;) {
        size_t end = min_size(first + loop->grain, loop->count);
        for (size_t i = first; i < end; i++) loop->run(loop->argument, i);
    }
}

static void unlist(struct threads *threads, struct loop *loop) {
    if (threads->loops == loop) threads->loops = loop->later;
    for (struct loop *listed = threads->loops; listed; listed = listed->later) {
        if (listed->later == loop) listed->later = loop->later;
    }
}

/* With the lock held. Returns null when the threads stop. */
static struct loop *await_loop(struct threads *threads) {
    while (!threads->loops && !threads->stopping) {
        mutex_unlock(&threads->lock);
        double until = monotonic_seconds() + spin_seconds();
        while (!threads->loops && monotonic_seconds() < until) thread_yield();
        mutex_lock_eagerly(&threads->lock);
        if (threads->loops || threads->stopping) break;
        threads->asleep++;
        condition_wait(&threads->wanted, &threads->lock);
        threads->asleep--;
    }
    return threads->loops;
}

static void *work(void *argument) {
    struct threads *threads = argument;
    mutex_lock_eagerly(&threads->lock);
    for (struct loop *loop; (loop = await_loop(threads));) {
        threads->idle--;
        loop->workers++;
        mutex_unlock(&threads->lock);
        take_grains(loop);
        mutex_lock_eagerly(&threads->lock);
        unlist(threads, loop);
        threads->idle++;
        if (--loop->workers == 0) condition_wake_all(&threads->left);
    }
    mutex_unlock(&threads->lock);
    return NULL;
}

/* If no thread can be had, the caller just does more of the loop itself. */
static void wake_workers(struct threads *threads, size_t wanted) {
    if (!threads->workers) threads->workers = calloc(threads->size, sizeof *threads->workers);
    while (threads->workers && threads->idle < wanted && threads->started + 1 < threads->size &&
           thread_start(&threads->workers[threads->started], work, threads)) {
        threads->started++;
        threads->idle++;
    }
    if (wanted >= threads->idle) {
        condition_wake_all(&threads->wanted);
        return;
    }
    for (size_t awake = threads->idle - threads->asleep; awake < wanted; awake++) {
        condition_wake_one(&threads->wanted);
    }
}

static bool is_shared(const struct threads *threads, const struct loop *loop) {
    return threads->size > 1 && loop->count > loop->grain;
}

static size_t workers_wanted(const struct threads *threads, const struct loop *loop) {
    size_t grains = (loop->count - 1) / loop->grain, busy = threads->started - threads->idle;
    if (!loop->feeds_device) return grains;
    return min_size(grains, max_size(FEEDING_WORKERS, busy) - busy);
}

bool loop_start(struct threads *threads, struct loop *loop) {
    loop->next = 0;
    loop->workers = 0;
    loop->later = NULL;
    if (!is_shared(threads, loop)) return false;
    mutex_lock_eagerly(&threads->lock);
    struct loop *last = threads->loops;
    while (last && last->later) last = last->later;
    if (last) {
        last->later = loop;
    } else {
        threads->loops = loop;
    }
    wake_workers(threads, workers_wanted(threads, loop));
    mutex_unlock(&threads->lock);
    return true;
}

void loop_finish(struct threads *threads, struct loop *loop) {
    take_grains(loop);
    if (!is_shared(threads, loop)) return;
    double until = monotonic_seconds() + spin_seconds();
    while (loop->workers && monotonic_seconds() < until) thread_yield();
    mutex_lock_eagerly(&threads->lock);
    unlist(threads, loop);
    while (loop->workers) condition_wait(&threads->left, &threads->lock);
    mutex_unlock(&threads->lock);
}

void run_loop(struct threads *threads, void (*run)(void *, size_t), void *argument, size_t count,
              size_t grain) {
    struct loop loop = {.run = run, .argument = argument, .count = count, .grain = grain};
    loop_start(threads, &loop);
    loop_finish(threads, &loop);
}

void run_feeding_loop(struct threads *threads, void (*run)(void *, size_t), void *argument,
                      size_t count, size_t grain) {
    struct loop loop = {
        .run = run, .argument = argument, .count = count, .grain = grain, .feeds_device = true};
    loop_start(threads, &loop);
    loop_finish(threads, &loop);
}

void threads_stop(struct threads *threads) {
    mutex_lock_eagerly(&threads->lock);
    threads->stopping = true;
    condition_wake_all(&threads->wanted);
    mutex_unlock(&threads->lock);
    for (unsigned i = 0; i < threads->started; i++) thread_join(threads->workers[i]);
    free(threads->workers);
}
