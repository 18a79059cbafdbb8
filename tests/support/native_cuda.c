/* Every call leaves the thread's current CUDA context as it found it, so that the library is
 * tested on threads that have none. */
#include <semaphore.h>
#include <stdlib.h>

#include "cuda_calls.h"

static void enter_context_of(void *stream) {
    void *context = NULL;
    CUDA(cuStreamGetCtx, stream, &context);
    CUDA(cuCtxPushCurrent_v2, context);
}

static void leave_context(void) {
    void *context = NULL;
    CUDA(cuCtxPopCurrent_v2, &context);
}

static void *create_stream(void *context) {
    enum { NON_BLOCKING = 1 };
    void *stream = NULL;
    CUDA(cuCtxPushCurrent_v2, context);
    CUDA(cuStreamCreate, &stream, NON_BLOCKING);
    leave_context();
    return stream;
}

static void destroy_stream(void *stream) {
    enter_context_of(stream);
    CUDA(cuStreamDestroy_v2, stream);
    leave_context();
}

static void *alloc_memory(void *stream, size_t size) {
    void *memory = NULL;
    enter_context_of(stream);
    CUDA(cuMemAlloc_v2, &memory, size);
    leave_context();
    return memory;
}

static void free_memory(void *stream, void *memory) {
    enter_context_of(stream);
    CUDA(cuMemFree_v2, memory);
    leave_context();
}

static void wait_at_gate(void *gate) {
    sem_wait(gate);
    sem_destroy(gate);
    free(gate);
}

static void *close_gate(void *stream) {
    sem_t *gate = allocate(sizeof *gate);
    sem_init(gate, 0, 0);
    enter_context_of(stream);
    CUDA(cuLaunchHostFunc, stream, wait_at_gate, gate);
    leave_context();
    return gate;
}

static void open_gate(void *gate) {
    sem_post(gate);
}

const native_api native_cuda = {create_stream, destroy_stream, alloc_memory,
                                free_memory,   close_gate,     open_gate};
