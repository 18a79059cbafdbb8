#include "native.h"

#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <time.h>

#include "suite.h"

const native_api *native_api_of(jp_backend backend) {
    return backend == JP_BACKEND_CUDA ? &native_cuda : &native_opencl;
}

void *driver_function(const char *library, const char *name) {
    void *function = dlsym(dlopen(library, RTLD_NOW), name);
    assert_non_null(function);
    return function;
}

struct backlog {
    const native_api *api;
    void *gate;
    pthread_t keeper;
    sem_t ended;
    struct timespec deadline;
    bool expired;
};

static void *keep_gate(void *argument) {
    backlog *work = argument;
    work->expired = sem_timedwait(&work->ended, &work->deadline) != 0;
    work->api->open_gate(work->gate);
    return NULL;
}

static struct timespec time_after(long milliseconds) {
    enum { SECOND = 1000000000, MILLISECOND = 1000000 };
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    long nanoseconds = now.tv_nsec + milliseconds * MILLISECOND;
    return (struct timespec){now.tv_sec + nanoseconds / SECOND, nanoseconds % SECOND};
}

backlog *backlog_start(const native_api *api, void *stream, long patience_ms) {
    backlog *work = allocate(sizeof *work);
    work->api = api;
    work->gate = api->close_gate(stream);
    work->deadline = time_after(patience_ms);
    sem_init(&work->ended, 0, 0);
    assert_int_equal(pthread_create(&work->keeper, NULL, keep_gate, work), 0);
    return work;
}

bool backlog_end(backlog *work) {
    sem_post(&work->ended);
    pthread_join(work->keeper, NULL);
    bool was_pending = !work->expired;
    sem_destroy(&work->ended);
    free(work);
    return was_pending;
}
