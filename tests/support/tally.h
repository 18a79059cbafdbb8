/* A count that threads raise and wait for. */
#ifndef TESTS_TALLY_H
#define TESTS_TALLY_H

#include <pthread.h>
#include <stdbool.h>

/* Neither is a deadline to beat. The first ends a wait that should never have begun, so that its
 * test fails instead of hanging, and the second one that a call is allowed to make. */
enum { RESCUE_MS = 60000, BRIEF_MS = 100 };

typedef struct tally {
    pthread_mutex_t lock;
    pthread_cond_t raised;
    unsigned count;
} tally;

#define TALLY_ZERO ((tally){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0})

void tally_raise(tally *counter);
unsigned tally_read(tally *counter);

/* Returns false if the count is still below `count` after `patience_ms`. */
bool tally_await(tally *counter, unsigned count, long patience_ms);

#endif
