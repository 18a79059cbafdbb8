/* Who works on what, and when. A driver is a thread that runs parts: a blocking caller, for its own
 * request, or one of the context's workers, for submitted ones.
 *
 *     scheduler.c the ways in
 *     queues.c    the tasks that wait, and the streams that hold some up
 *     cutting.c   makes a part of waiting tasks, and takes it apart again
 *     drivers.c   the loop of a driver, and the workers
 *     endings.c   the end of a submitted request
 *
 * One lock guards all of it, and the arena. It is never held across a wait, a launch, an allocation
 * on the device or a call of the user's code. */
#ifndef JP_PIPELINE_SCHEDULER_H
#define JP_PIPELINE_SCHEDULER_H

#include "pipeline/request.h"

/* Waiting for a part, a thread spins this many times spin_seconds: about as long as a quick one
 * takes. */
enum { SPINS = 4 };

struct driver {
    struct link link;    /* among the idle workers */
    jp_request *request; /* null for a worker */
    struct link parts;   /* that it has begun, the next to advance first */
    condition signal;
    bool idle; /* it waits to be called */
    atomic_bool called;
};

/* One for each pace. */
struct line {
    struct link groups; /* that wait, in their order of arrival */
    unsigned running;   /* parts */
    bool blocked;       /* the first group found no memory, and none has come back since */
    bool draining;      /* and no quick part may start until it has some */
    bool passing;       /* a large group has long to wait, so slight ones go ahead of it */
};

/* A share of the budget, and how many of the leases in it are not slight. */
struct holding {
    size_t share;
    unsigned large;
};

struct scheduler {
    mutex lock;
    struct arena arena;
    struct line lines[PACE_COUNT];
    /* Shares of the budget that will not come back soon: in slow and host parts, in parts that end
     * on a caller's stream, and in files. */
    struct holding slow, files;
    size_t parked_share;
    size_t held_file_share; /* in files whose tasks have had to wait for a stream */
    unsigned exceeding;     /* running parts whose leases have blocks of their own */
    struct link watched_streams, spare_parts;
    struct link finished; /* submitted requests without tasks, for a driver to end */
    struct link errands;  /* requests that wait for a worker, by the same link */
    unsigned running_errands;

    atomic_uint_least64_t submitted; /* requests that have not ended */
    uint64_t last_serial;
    condition notified;
    unsigned stream_waiters;

    struct array workers;
    atomic_uint worker_count;
    struct link idle_workers;
    unsigned called_workers; /* that have yet to look for work */
    unsigned pollers;        /* idle ones that look at the watched streams */
    bool stopping;
};

/* ---- scheduler.c: these take the lock ---- */

void scheduler_init(jp_context *context);
void scheduler_close(jp_context *context);

/* Frees the arena's empty slabs and the spare lanes. */
void scheduler_release_memory(jp_context *context);

void submit_request(jp_request *request, struct task_list tasks);

/* Returns once all of the request's tasks are done. */
void drive_request(jp_request *request, struct task_list tasks);

/* For a step: adds tasks, at the request's own place in its stream's order. */
void add_tasks(jp_request *request, struct task_list tasks);

void cancel_request(jp_request *request);

/* For a step whose part takes a while yet, but needs only the first `kept` bytes of its device
 * workspace. */
void release_device_memory(struct part *part, size_t kept);

/* Takes back a stream's parked leases: those that it has finished with, or all of them. */
void collect_leases(jp_stream *stream, bool all);

/* ---- drivers.c ---- */

/* Starts the first worker, unless there is one. It takes the lock. */
jp_status have_worker(jp_context *context);

/* With the lock: runs parts until the driver's request is done or, for a worker, the context ends.
 */
void drive(jp_context *context, struct driver *driver);

/* Drops the lock, once it has found drivers for the work that could start. */
void leave_scheduler(jp_context *context);

/* ---- endings.c ---- */

/* With the lock, which it drops meanwhile. */
void end_finished_requests(jp_context *context);

/* Until its caller has been notified, or the time is over. A negative time has no limit. */
void await_request(jp_request *request, double seconds);
void await_stream_requests(jp_stream *stream);

/* ---- queues.c: with the lock, unless it says otherwise ---- */

/* The point in a stream's order that tasks must follow. */
struct mark {
    uint64_t ticket;
    void *event; /* null if the ticket has passed */
};

/* Without the lock. `may_wait` lets it wait for the stream instead. */
struct mark mark_stream(jp_stream *stream, bool may_wait);

/* Queues tasks of one request. `mark` may be null, and comes back with an event to free or none. */
void queue_tasks(jp_request *request, struct task_list tasks, struct mark *mark);

/* Counts tasks as done, which may end the request's round, or the request. */
void count_done(jp_request *request, size_t count);

/* Removes the group's first task, and the group from its line if that was the last. */
struct task *take_task(struct group *group);

/* Ends the waiting tasks that have not started. */
void drop_tasks(jp_request *request);

/* Whether the request may touch the caller's memory now, from any queue or thread. */
bool is_clear(const jp_request *request);

/* Whether the group must wait for its stream. */
bool must_hold(const struct group *group);

/* The first waiting group of a pace that `driver` or an idle one could start, or null. Groups on
 * the way that must wait for their stream leave the line, for the stream's held ones. */
struct group *first_claim(jp_context *context, enum pace pace, const struct driver *driver);

/* Until the request's round ends. */
void keep_files(jp_request *request, struct lease *lease);

void park_lease(jp_stream *stream, struct lease *lease);
void give_lease_back(struct scheduler *scheduler, struct lease *lease);

/* Takes back what streams have finished with, and lets the groups go that they held up. */
void poll_watched_streams(jp_context *context);
void unpark_leases(jp_stream *stream, bool all);

void unblock_lines(struct scheduler *scheduler);

void call_driver(struct driver *driver);

/* ---- cutting.c: with the lock ---- */

/* The most of the budget that a quick part takes. */
size_t quick_share(const jp_context *context);

/* How many parts of a staggered recipe a driver launches ahead. */
unsigned staggered_parts(const jp_context *context);

/* The most that the files of one round should take. Needs no lock. */
size_t round_bytes(const jp_context *context);

/* Whether a group needs so little that it should never wait for a large one to end. */
bool is_slight(const struct group *group);

/* `sign` is 1 as the lease joins the holding, and -1 as it leaves. */
void count_lease(const jp_context *context, struct holding *holding, const struct lease *lease,
                 int sign);

/* Whether one more part of this pace may run. */
bool has_lane(jp_context *context, enum pace pace);

/* Whether `guest` may go, whole, into a part that `lead` starts. */
bool can_join(const struct group *guest, const struct group *lead);

/* Gives a part of the group's first tasks and of guests, or null. `*again` is then set if something
 * has changed, and the lock may have been dropped. */
struct part *cut_part(struct group *lead, bool *again);

/* For a step that has not used the part's target yet, and called without the lock. If the stream
 * has caught up since the part was cut, the lane becomes its target. */
void settle_target(struct part *part);

/* For a part that is done, and called without the lock, which it takes. */
void retire_part(struct part *part);

#endif
