#include "workers.h"

#include "support.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct workers {
    void (*run)(void *shared, void *argument);
    void *shared;
    pthread_mutex_t lock;
    pthread_cond_t submitted, finished;
    task *first, *last;
    bool stopping;
    unsigned thread_count;
    pthread_t threads[];
};

static void *serve(void *argument) {
    workers *pool = argument;
    pthread_mutex_lock(&pool->lock);
    while (pool->first || !pool->stopping) {
        task *work = pool->first;
        if (!work) {
            pthread_cond_wait(&pool->submitted, &pool->lock);
            continue;
        }
        pool->first = work->next;
        pthread_mutex_unlock(&pool->lock);
        pool->run(pool->shared, work->argument);
        pthread_mutex_lock(&pool->lock);
        work->pending = false;
        pthread_cond_broadcast(&pool->finished);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

workers *workers_start(unsigned threads, void (*run)(void *shared, void *argument), void *shared) {
    workers *pool = must_have(calloc(1, sizeof *pool + threads * sizeof(pthread_t)));
    pool->run = run;
    pool->shared = shared;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->submitted, NULL);
    pthread_cond_init(&pool->finished, NULL);
    for (; pool->thread_count < threads; pool->thread_count++) {
        int error = pthread_create(&pool->threads[pool->thread_count], NULL, serve, pool);
        if (error) {
            complain("cannot start %u threads: %s", threads, strerror(error));
            exit(EXIT_FAILURE);
        }
    }
    return pool;
}

void workers_submit(workers *pool, task *work, void *argument) {
    *work = (task){.argument = argument, .pending = true};
    pthread_mutex_lock(&pool->lock);
    if (pool->first)
        pool->last->next = work;
    else
        pool->first = work;
    pool->last = work;
    pthread_cond_signal(&pool->submitted);
    pthread_mutex_unlock(&pool->lock);
}

void workers_wait(workers *pool, const task *work) {
    pthread_mutex_lock(&pool->lock);
    while (work->pending) pthread_cond_wait(&pool->finished, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

bool workers_finished(workers *pool, const task *work) {
    pthread_mutex_lock(&pool->lock);
    bool finished = !work->pending;
    pthread_mutex_unlock(&pool->lock);
    return finished;
}

void workers_stop(workers *pool) {
    if (!pool) return;
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->submitted);
    pthread_mutex_unlock(&pool->lock);
    for (unsigned i = 0; i < pool->thread_count; i++) pthread_join(pool->threads[i], NULL);
    pthread_cond_destroy(&pool->finished);
    pthread_cond_destroy(&pool->submitted);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}
