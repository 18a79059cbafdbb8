/* The CUDA or OpenCL calls that an application makes for itself, beside the library. */
#ifndef TESTS_NATIVE_H
#define TESTS_NATIVE_H

#include "suite.h"
#include "tally.h"

typedef struct native_api {
    void *(*create_stream)(void *context);
    void (*destroy_stream)(void *stream);
    /* Device memory in the stream's context. */
    void *(*alloc)(void *stream, size_t size);
    void (*free)(void *stream, void *memory);
    /* Queues work that does not end until its gate is opened, which any thread may do, once. */
    void *(*close_gate)(void *stream);
    void (*open_gate)(void *gate);
} native_api;

const native_api *native_api_of(jp_backend backend);

/* Both drivers are opened at run time, so that the tests start on a machine without them. */
void *driver_function(const char *library, const char *name);
extern const native_api native_cuda, native_opencl;

/* A device's context with a stream that the test made for itself. */
typedef struct caller {
    device device;
    const native_api *api;
    void *native;
} caller;

caller caller_open(const device *dev);
void caller_close(caller *app);

/* Unfinished work on a stream. It ends by itself after `patience_ms`, so that a call that waits
 * for it fails its test instead of hanging. */
typedef struct backlog backlog;
backlog *backlog_start(const native_api *api, void *stream, long patience_ms);

/* Lets the stream go on. Returns whether the work was still pending. */
bool backlog_end(backlog *work);

#endif
