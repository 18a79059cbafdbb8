/* What a stream keeps for running pipelines on a device. */
#ifndef JP_GPU_ENGINE_H
#define JP_GPU_ENGINE_H

#include "base/threads.h"
#include "gpu/tuning.h"
#include "gpu/workspace.h"

/* Parts of a batch run side by side on this many queues, which hides each one's slow tail. */
enum { LANE_COUNT = 4 };

/* Offsets within a part are 32 bits. */
#define LARGEST_PART (4000 * MIB)

/* A queue of the library's own, for work that need not wait for the caller's. */
struct lane {
    struct queue queue;
    void *event;
    bool busy;
};

struct engine {
    struct device *device;
    struct threads *threads;
    const struct tuning *tuning;
    atomic_uint_least64_t *copied_input_bytes;
    size_t share; /* of the memory cap: the most that either ring may take */

    struct queue queue; /* the caller's */
    struct workspace workspace;
    struct lane lanes[LANE_COUNT];
    unsigned next_lane;

    /* Lists that every call needs, kept so that a warm call allocates nothing. */
    struct array jobs, job_starts, job_data;
};

/* Makes the rings large enough for a call that leases `total` in all and `largest` at most. */
jp_status engine_reserve(struct engine *engine, struct room total, struct room largest);

/* The most that one lease should take, so that several can be under way. */
struct room engine_lease_limit(const struct engine *engine);

jp_status engine_take_lane(struct engine *engine, struct lane **lane);

/* Makes the caller's queue wait for what the lane has been given so far. */
jp_status engine_join_lane(struct engine *engine, struct lane *lane);

jp_status engine_wait_for_lanes(struct engine *engine);

/* After a failure: waits until nothing runs, and forgets the leases. Keeps the last error. */
void engine_recover(struct engine *engine);

void engine_close(struct engine *engine);

#endif
