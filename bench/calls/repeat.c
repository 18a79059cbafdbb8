/* The harness's loop over calls, in C so that threads do not share Python's lock. */
#include <time.h>

#include "caller.h"

/* The clock of Python's time.monotonic. */
static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static int finish(caller *self) {
    CHECK(jp_stream_wait(self->stream));
    for (size_t slot = 0; self->requests && slot < self->slots; slot++) {
        const int status = self->requests[slot] ? jp_request_poll(self->requests[slot]) : 0;
        jp_request_free(self->requests[slot]);
        self->requests[slot] = NULL;
        CHECK(status);
    }
    return 0;
}

long repeat(caller *self, timed_call *call, long least, double end, double *durations, long room);

/* Makes at least `least` calls, and goes on until `end`. Returns their number, or an error. */
long repeat(caller *self, timed_call *call, long least, double end, double *durations, long room) {
    const long series = self->in_work && !self->requests ? (long)self->in_work : 0;
    long calls = 0;
    for (double time = now(); calls < least || time < end;) {
        CHECK(call(self, self->next_slot));
        self->next_slot = (self->next_slot + self->batch) % self->slots;
        if (series && calls % series == series - 1) CHECK(jp_stream_wait(self->stream));
        const double began = time;
        time = now();
        durations[calls++ % room] = time - began;
    }
    if (self->in_work) CHECK(finish(self));
    return calls;
}
