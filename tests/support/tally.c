#include "tally.h"

#include <time.h>

void tally_raise(tally *counter) {
    pthread_mutex_lock(&counter->lock);
    counter->count++;
    pthread_cond_broadcast(&counter->raised);
    pthread_mutex_unlock(&counter->lock);
}

unsigned tally_read(tally *counter) {
    pthread_mutex_lock(&counter->lock);
    unsigned count = counter->count;
    pthread_mutex_unlock(&counter->lock);
    return count;
}

static struct timespec time_after(long milliseconds) {
    enum { SECOND = 1000000000, MILLISECOND = 1000000 };
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    long nanoseconds = now.tv_nsec + milliseconds * MILLISECOND;
    return (struct timespec){now.tv_sec + nanoseconds / SECOND, nanoseconds % SECOND};
}

bool tally_await(tally *counter, unsigned count, long patience_ms) {
    struct timespec deadline = time_after(patience_ms);
    pthread_mutex_lock(&counter->lock);
    for (int late = 0; counter->count < count && !late;)
        late = pthread_cond_timedwait(&counter->raised, &counter->lock, &deadline);
    bool reached = counter->count >= count;
    pthread_mutex_unlock(&counter->lock);
    return reached;
}
