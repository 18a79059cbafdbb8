#include "native.h"

#include <dlfcn.h>
#include <stdlib.h>

const native_api *native_api_of(jp_backend backend) {
    return backend == JP_BACKEND_CUDA ? &native_cuda : &native_opencl;
}

void *driver_function(const char *library, const char *name) {
    void *function = dlsym(dlopen(library, RTLD_NOW), name);
    assert_non_null(function);
    return function;
}

caller caller_open(const device *dev) {
    caller app = {.device = *dev, .api = native_api_of(dev->info.backend)};
    app.native = app.api->create_stream(jp_context_native(dev->context));
    assert_ok(jp_stream_wrap(dev->context, app.native, &app.device.stream));
    assert_ptr_equal(jp_stream_native(app.device.stream), app.native);
    return app;
}

void caller_close(caller *app) {
    jp_stream_destroy(app->device.stream);
    app->api->destroy_stream(app->native);
}

struct backlog {
    const native_api *api;
    void *gate;
    pthread_t keeper;
    tally ended;
    long patience_ms;
    bool expired;
};

static void *keep_gate(void *argument) {
    backlog *work = argument;
    work->expired = !tally_await(&work->ended, 1, work->patience_ms);
    work->api->open_gate(work->gate);
    return NULL;
}

backlog *backlog_start(const native_api *api, void *stream, long patience_ms) {
    backlog *work = allocate(sizeof *work);
    work->api = api;
    work->gate = api->close_gate(stream);
    work->patience_ms = patience_ms;
    work->ended = TALLY_ZERO;
    assert_int_equal(pthread_create(&work->keeper, NULL, keep_gate, work), 0);
    return work;
}

bool backlog_end(backlog *work) {
    tally_raise(&work->ended);
    pthread_join(work->keeper, NULL);
    bool was_pending = !work->expired;
    free(work);
    return was_pending;
}
