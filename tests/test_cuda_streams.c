/* What only CUDA has: graph capture, its default streams, and waits for events. */
#include <stdio.h>
#include <string.h>

#include "support/call.h"
#include "support/cuda_calls.h"

enum { SPECIMENS = 3, SIDE = 80, SCRATCH_BYTES = 256 };

/* The library is called on a thread with a current context here, as it is under PyTorch. */
static void enter_context(const device *dev) {
    CUDA(cuCtxPushCurrent_v2, jp_context_native(dev->context));
}

static void leave_context(void) {
    void *context = NULL;
    CUDA(cuCtxPopCurrent_v2, &context);
}

/* In the global mode, a call that may synchronise breaks the capture from any thread. */
static void begin_capture(const caller *app, void *scratch) {
    enum { CAPTURE_MODE_GLOBAL = 0 };
    enter_context(&app->device);
    CUDA(cuStreamBeginCapture_v2, app->native, CAPTURE_MODE_GLOBAL);
    CUDA(cuMemsetD8Async, scratch, 1, SCRATCH_BYTES, app->native);
}

static void assert_capture_ends_with_only_its_own_work(const caller *app) {
    void *graph = NULL;
    size_t nodes = 0;
    CUDA(cuStreamEndCapture, app->native, &graph);
    CUDA(cuGraphGetNodes, graph, NULL, &nodes);
    CUDA(cuGraphDestroy, graph);
    leave_context();
    assert_int_equal(nodes, 1);
}

/* Checks are put off until the capture has ended, so that a failure leaves none running. */
static bool names_the_capture(jp_status status, const char *label) {
    if (status == JP_ERROR_ARGUMENT && strstr(jp_last_error(), "captur")) return true;
    print_error("%s gave \"%s\": %s\n", label, jp_status_name(status),
                status < 0 ? jp_last_error() : "");
    return false;
}

static void a_call_on_a_capturing_stream_fails_clearly_and_spares_the_capture(device *dev) {
    specimen *photos = specimens_create(SPECIMENS, SIDE);
    caller app = caller_open(dev);
    void *scratch = app.api->alloc(app.native, SCRATCH_BYTES);
    for (call_kind kind = CALL_DECODE; kind <= CALL_RESIZE; kind++) {
        call *work = call_of(&app.device, kind, photos, SPECIMENS, 2);
        begin_capture(&app, scratch);
        bool clear = names_the_capture(call_run(work), "a blocking call");
        if (kind == CALL_RESIZE) {
            jp_stream *stream = app.device.stream;
            clear &=
                names_the_capture(jp_image_copy(stream, &work->canvas, &work->witness), "a copy");
            clear &= names_the_capture(jp_stream_wait(stream), "a wait");
        } else {
            clear &= names_the_capture(call_submit(work, NULL), "a submission");
        }
        assert_capture_ends_with_only_its_own_work(&app);
        assert_true(clear);
        assert_call_runs_right(work);
    }
    app.api->free(app.native, scratch);
    caller_close(&app);
    specimens_free(photos, SPECIMENS);
}

typedef struct bystander {
    device device;
    const specimen *photos;
    char fault[400];
} bystander;

static void work_once(bystander *self, call_kind kind, jp_memory memory, bool submitted) {
    call *work = call_create(&self->device, kind);
    work->memory = memory;
    work->allocates = submitted;
    for (size_t i = 0; i < SPECIMENS; i++) call_add(work, &self->photos[i]);
    call_prepare(work);
    if (submitted && kind != CALL_RESIZE)
        call_submit(work, NULL);
    else
        call_run(work);
    const char *fault = call_fault(work);
    if (fault && !self->fault[0]) snprintf(self->fault, sizeof self->fault, "%s", fault);
    call_free(work);
}

/* Cold, warm, and cold again with its kernels loaded. */
static void *work_beside_capture(void *argument) {
    bystander *self = argument;
    for (int round = 0; round < 3; round++) {
        for (call_kind kind = CALL_DECODE; kind <= CALL_RESIZE; kind++) {
            for (jp_memory memory = JP_MEMORY_DEVICE; memory <= JP_MEMORY_PINNED; memory++) {
                work_once(self, kind, memory, false);
                work_once(self, kind, memory, true);
            }
        }
        if (round) jp_context_release_memory(self->device.context);
    }
    return NULL;
}

static void a_capture_survives_another_threads_cold_and_warm_work(device *dev) {
    specimen *photos = specimens_create(SPECIMENS, SIDE);
    bystander other = {device_open(&dev->info, (jp_context_options){0}), photos, ""};
    /* The context knows the capturing stream, and has workspace and an image to get back from it.
     */
    caller app = caller_open(&other.device);
    void *scratch = app.api->alloc(app.native, SCRATCH_BYTES);
    assert_call_runs_right(call_of(&app.device, CALL_RESIZE, photos, SPECIMENS, 2));
    pthread_t thread;
    begin_capture(&app, scratch);
    if (pthread_create(&thread, NULL, work_beside_capture, &other) == 0) pthread_join(thread, NULL);
    assert_capture_ends_with_only_its_own_work(&app);
    assert_string_equal(other.fault, "");
    assert_true(jp_context_stats(other.device.context).gpu_images > 0);
    app.api->free(app.native, scratch);
    caller_close(&app);
    device_close(&other.device);
    specimens_free(photos, SPECIMENS);
}

/* The call's stream gets no work of its own. A reader of its outputs waits behind a backlog on
 * `earlier`, which the call must follow: by itself, or through `event` if there is one. */
static void assert_calls_follow(const device *dev, const caller *earlier, void *event) {
    specimen *photos = specimens_create(SPECIMENS, SIDE);
    /* The first rounds are cold, and a driver that allocates may wait for every stream. */
    for (int round = 0; round < 16; round++) {
        call *work = call_of(dev, round % 2 ? CALL_LOAD : CALL_DECODE, photos, SPECIMENS, 2);
        assert_ok(jp_stream_wait(dev->stream));
        backlog *pending = backlog_start(earlier->api, earlier->native, BRIEF_MS);
        call_queue_witness(work, earlier->device.stream);
        if (event) {
            CUDA(cuEventRecord, event, earlier->native);
            CUDA(cuStreamWaitEvent, jp_stream_native(dev->stream), event, 0);
        }
        if (round / 2 % 2)
            assert_ok(call_submit(work, NULL));
        else
            call_run(work);
        /* Leaves the backlog to end by itself, so that a kernel that is out of order has time. */
        assert_ok(jp_stream_wait(earlier->device.stream));
        backlog_end(pending);
        assert_call_ends_right(work);
    }
    specimens_free(photos, SPECIMENS);
}

static caller caller_on(const device *dev, void *native) {
    caller app = {.device = *dev, .api = &native_cuda, .native = native};
    assert_ok(jp_stream_wrap(dev->context, native, &app.device.stream));
    return app;
}

static void the_default_stream_follows_a_backlog_on_another_blocking_stream(device *dev) {
    enum { BLOCKING = 0 };
    void *native = NULL;
    enter_context(dev);
    CUDA(cuStreamCreate, &native, BLOCKING);
    caller blocking = caller_on(dev, native), legacy = caller_on(dev, NULL);
    assert_calls_follow(&legacy.device, &blocking, NULL);
    assert_calls_follow(&blocking.device, &legacy, NULL);
    jp_stream_destroy(legacy.device.stream);
    caller_close(&blocking);
    leave_context();
}

static void a_stream_that_only_waits_for_an_event_is_not_taken_for_idle(device *dev) {
    enum { DISABLE_TIMING = 2 };
    void *event = NULL;
    enter_context(dev);
    CUDA(cuEventCreate, &event, DISABLE_TIMING);
    caller earlier = caller_open(dev), wrapped = caller_open(dev);
    assert_calls_follow(&wrapped.device, &earlier, event);
    assert_calls_follow(dev, &earlier, event);
    caller_close(&wrapped);
    caller_close(&earlier);
    CUDA(cuEventDestroy_v2, event);
    leave_context();
}

/* On any other thread the same handle is another stream, which has no backlog. */
static void work_on_the_per_thread_stream_follows_the_calling_threads_backlog(device *dev) {
    enum { STREAM_PER_THREAD = 2 };
    enter_context(dev);
    caller own = caller_on(dev, (void *)STREAM_PER_THREAD);
    assert_calls_follow(&own.device, &own, NULL);
    jp_stream_destroy(own.device.stream);
    leave_context();
}

int main(void) {
    static const test tests[] = {
        TEST(a_call_on_a_capturing_stream_fails_clearly_and_spares_the_capture, ON_CUDA),
        TEST(a_capture_survives_another_threads_cold_and_warm_work, ON_CUDA),
        TEST(the_default_stream_follows_a_backlog_on_another_blocking_stream, ON_CUDA),
        TEST(a_stream_that_only_waits_for_an_event_is_not_taken_for_idle, ON_CUDA),
        TEST(work_on_the_per_thread_stream_follows_the_calling_threads_backlog, ON_CUDA),
    };
    return run_suite(tests, COUNT(tests));
}
