/* Threads that start tasks in the order they were submitted. */
#ifndef CLI_WORKERS_H
#define CLI_WORKERS_H

#include <stdbool.h>

/* Lives in the submitter's memory. A zeroed task counts as finished. */
typedef struct task {
    struct task *next;
    void *argument;
    bool pending;
} task;

typedef struct workers workers;

workers *workers_start(unsigned threads, void (*run)(void *shared, void *argument), void *shared);
void workers_submit(workers *pool, task *work, void *argument);
void workers_wait(workers *pool, const task *work);
bool workers_finished(workers *pool, const task *work);

/* Finishes the submitted tasks first. Null is allowed. */
void workers_stop(workers *pool);

#endif
