/* The end of a submitted request, and waiting for it. */
#include "pipeline/context.h"

static _Thread_local bool is_notifying;

static void notify(jp_request *request) {
    struct scheduler *scheduler = &request->context->scheduler;
    is_notifying = true;
    if (request->completion.notify) request->completion.notify(request->completion.user, request);
    is_notifying = false;
    /* A waiter sets `awaited` and then reads the state. This does the reverse, so one of the two
     * sees the other's write, and the lock is spared when nobody waits. */
    request->state = NOTIFIED;
    if (!request->awaited) return;
    mutex_lock_eagerly(&scheduler->lock);
    condition_wake_all(&scheduler->notified);
    mutex_unlock(&scheduler->lock);
}

/* All end before the first callback, which may then free any of them. */
void end_finished_requests(jp_context *context) {
    struct scheduler *scheduler = &context->scheduler;
    struct link ended;
    list_init(&ended);
    FOR_EACH_LINK(at, &scheduler->finished) list_move_to_end(&ended, at);
    leave_scheduler(context);
    FOR_EACH_LINK(at, &ended) {
        jp_request *request = HOLDER_OF(at, jp_request, in_finished);
        request_conclude(request);
        scheduler->submitted--;
        request->state = ENDED;
    }
    FOR_EACH_LINK(at, &ended) notify(HOLDER_OF(at, jp_request, in_finished));
    mutex_lock_eagerly(&scheduler->lock);
    FOR_EACH_LINK(at, &ended) {
        jp_request *request = HOLDER_OF(at, jp_request, in_finished);
        list_remove(&request->in_stream);
        request->stream->submitted--;
        request_release(request);
    }
    if (scheduler->stream_waiters) condition_wake_all(&scheduler->notified);
}

/* A callback does not wait for a request that has ended: that one's notification may be this very
 * call, or come after it on the same thread. */
void await_request(jp_request *request, double seconds) {
    struct scheduler *scheduler = &request->context->scheduler;
    if (is_notifying && request->state != IN_WORK) return;
    double start = monotonic_seconds(), spin = SPINS * spin_seconds();
    double until = start + (seconds >= 0 && seconds < spin ? seconds : spin);
    while (request->state != NOTIFIED && monotonic_seconds() < until) thread_yield();
    if (request->state == NOTIFIED) return;
    mutex_lock(&scheduler->lock);
    request->awaited = true;
    while (request->state != NOTIFIED) {
        double left = seconds < 0 ? 1 : start + seconds - monotonic_seconds();
        if (!(left > 0)) break;
        condition_wait_for(&scheduler->notified, &scheduler->lock, left < 1 ? left : 1);
    }
    mutex_unlock(&scheduler->lock);
}

void await_stream_requests(jp_stream *stream) {
    struct scheduler *scheduler = &stream->context->scheduler;
    if (!stream->submitted) return;
    mutex_lock_eagerly(&scheduler->lock);
    uint64_t last = scheduler->last_serial;
    scheduler->stream_waiters++;
    while (!list_is_empty(&stream->requests) &&
           HOLDER_OF(stream->requests.next, jp_request, in_stream)->serial <= last) {
        condition_wait(&scheduler->notified, &scheduler->lock);
    }
    scheduler->stream_waiters--;
    mutex_unlock(&scheduler->lock);
}
