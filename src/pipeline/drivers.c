/* The loop of a thread that runs parts, and the workers that do so for submitted requests. */
#include "pipeline/context.h"
#include "pipeline/part.h"

/* Nothing tells the library when a caller's stream moves on, so a driver whose tasks may be waiting
 * for that looks again, at intervals that grow between these. */
static const double SHORTEST_POLL = 20e-6, LONGEST_POLL = 2e-3;

static void *work(void *argument);

static bool start_worker(jp_context *context) {
    struct scheduler *scheduler = &context->scheduler;
    unsigned count = scheduler->worker_count;
    if (array_reserve(&scheduler->workers, count + 1, sizeof(thread)) < 0 ||
        !thread_start((thread *)scheduler->workers.items + count, work, context)) {
        return false;
    }
    scheduler->worker_count++;
    scheduler->called_workers++;
    return true;
}

/* A worker holds one part at a time, and calls the next worker if it sees more work. So the limits
 * on parts bound their number, but for callbacks that dawdle. */
static void call_worker(jp_context *context) {
    enum { MOST_BESIDE_HOST_PARTS = 24 };
    struct scheduler *scheduler = &context->scheduler;
    if (scheduler->called_workers || scheduler->stopping) return;
    struct link *idle = list_pop(&scheduler->idle_workers);
    if (idle) {
        scheduler->called_workers++;
        call_driver(HOLDER_OF(idle, struct driver, link));
    } else if (scheduler->worker_count < context->threads.size + MOST_BESIDE_HOST_PARTS) {
        start_worker(context);
    }
}

/* Their number bounds their memory, and leaves workers for other requests. */
static bool can_start_errand(const jp_context *context) {
    const struct scheduler *scheduler = &context->scheduler;
    return !list_is_empty(&scheduler->errands) &&
           scheduler->running_errands <= context->threads.size;
}

/* For a thread that is about to drop the lock: finds others for the work that it leaves. */
static void offer_work(jp_context *context) {
    struct scheduler *scheduler = &context->scheduler;
    bool for_worker = !list_is_empty(&scheduler->finished) || can_start_errand(context);
    for (enum pace pace = 0; pace < PACE_COUNT; pace++) {
        const struct line *line = &scheduler->lines[pace];
        if (list_is_empty(&line->groups) || line->blocked || !has_lane(context, pace)) continue;
        const struct group *group = first_claim(context, pace, NULL);
        if (group && group->request->driver) call_driver(group->request->driver);
        for_worker |= group && !group->request->driver;
    }
    /* Submitted requests that wait for a stream need a worker to look at it. */
    for_worker |=
        scheduler->submitted && !scheduler->pollers && !list_is_empty(&scheduler->watched_streams);
    if (for_worker) call_worker(context);
}

void leave_scheduler(jp_context *context) {
    offer_work(context);
    mutex_unlock(&context->scheduler.lock);
}

/* The first group in the line, if it is this driver's to run. If it is another's, a blocking caller
 * may still start a group of its own that takes that one along as a guest. */
static struct group *choose_group(jp_context *context, const struct driver *driver,
                                  enum pace pace) {
    if (list_is_empty(&context->scheduler.lines[pace].groups) || !has_lane(context, pace)) {
        return NULL;
    }
    struct group *first = first_claim(context, pace, driver);
    jp_request *own = driver->request;
    if (!first || first->request->driver == (own ? driver : NULL)) return first;
    for (size_t i = 0; own && i < own->group_count; i++) {
        struct group *group = &own->groups[i];
        if (group->tasks.count && group->pace == pace && !group->held && !must_hold(group) &&
            can_join(first, group)) {
            return group;
        }
    }
    return NULL;
}

static struct part *first_part(const struct driver *driver, bool quick) {
    FOR_EACH_LINK(at, &driver->parts) {
        struct part *part = HOLDER_OF(at, struct part, link);
        if (!quick || part->pace == PACE_QUICK) return part;
    }
    return NULL;
}

/* Gives the oldest of the driver's parts that pass the test, if at least that many do. */
static struct part *find_part(const struct driver *driver, bool (*test)(const struct part *),
                              unsigned least) {
    struct part *oldest = NULL;
    unsigned count = 0;
    FOR_EACH_LINK(at, &driver->parts) {
        struct part *part = HOLDER_OF(at, struct part, link);
        if (test(part) && !count++) oldest = part;
    }
    return count >= least ? oldest : NULL;
}

static bool is_staging(const struct part *part) {
    return part->is_looping && part->loop.feeds_device;
}

static bool has_no_grains_left(const struct part *part) {
    return part->is_looping && part->loop.next >= part->loop.count;
}

static bool awaits_quick_lane(const struct part *part) {
    return !part->is_looping && part->pace == PACE_QUICK;
}

static bool is_launched_ahead(const struct part *part) {
    return part->recipe->is_staggered && part->step == 1;
}

/* A quick part may have guests, who must not wait for the host's work. */
static struct part *start_part(jp_context *context, const struct driver *driver, bool *again) {
    if (find_part(driver, is_staging, 2)) return NULL;
    bool is_busy = first_part(driver, true) || find_part(driver, is_staging, 1);
    for (enum pace pace = 0; pace < (is_busy ? PACE_HOST : PACE_COUNT) && !*again; pace++) {
        struct group *group = choose_group(context, driver, pace);
        if (!group) continue;
        if (group->recipe->is_staggered &&
            find_part(driver, is_launched_ahead, staggered_parts(context)))
            continue;
        struct part *part = cut_part(group, again);
        if (part) return part;
    }
    return NULL;
}

static bool has_waiting_tasks(const jp_request *request, bool quick) {
    for (size_t i = 0; i < request->group_count; i++) {
        const struct group *group = &request->groups[i];
        if (group->tasks.count && (!quick || (group->pace == PACE_QUICK && !group->held)))
            return true;
    }
    return false;
}

/* The driver joins a loop that delivers only when it has no lane to see to. A slow part can wait
 * while others' quick ones are about to free a lane. */
static struct part *part_to_advance(const jp_context *context, const struct driver *driver) {
    struct part *part = find_part(driver, is_staging, 1);
    if (!part) part = find_part(driver, has_no_grains_left, 1);
    if (!part) part = find_part(driver, awaits_quick_lane, 1);
    if (!part) part = first_part(driver, true);
    if (part || (driver->request && has_waiting_tasks(driver->request, true) &&
                 context->scheduler.lines[PACE_QUICK].running)) {
        return part;
    }
    return first_part(driver, false);
}

/* A driver with nothing else to see to spares the lock, which small requests from many threads
 * would otherwise queue for. */
static void run_part(struct driver *driver, struct part *part) {
    struct link *younger = part->link.next;
    list_remove(&part->link);
    bool has_more =
        driver->request && (first_part(driver, false) || has_waiting_tasks(driver->request, false));
    leave_scheduler(part->context);
    bool done = advance_part(part);
    while (!done && !has_more) done = advance_part(part);
    if (done) {
        retire_part(part);
        return;
    }
    list_insert_before(younger, &part->link);
    mutex_lock_eagerly(&part->context->scheduler.lock);
}

/* One that has put a slow part off must come back to it, even if others do its quick tasks. */
static bool should_poll(const jp_context *context, const struct driver *driver) {
    const struct scheduler *scheduler = &context->scheduler;
    if (first_part(driver, false)) return true;
    if (list_is_empty(&scheduler->watched_streams)) return false;
    return driver->request ? has_waiting_tasks(driver->request, false)
                           : scheduler->submitted && !scheduler->pollers;
}

/* Until the driver is called or, if it polls, for a time that grows with `waited`, which it adds
 * to. The first of that time is spent spinning, since waking a thread takes as long as a short
 * part. */
static void rest(jp_context *context, struct driver *driver, double *waited) {
    struct scheduler *scheduler = &context->scheduler;
    bool polls = should_poll(context, driver), is_worker = !driver->request;
    double start = monotonic_seconds(), spin = SPINS * spin_seconds() - *waited;
    double patience = *waited / 4 < LONGEST_POLL ? SHORTEST_POLL + *waited / 4 : LONGEST_POLL;
    bool only_spins = polls && patience < spin;
    driver->idle = true, driver->called = false;
    scheduler->pollers += polls && is_worker;
    if (is_worker) list_insert_before(scheduler->idle_workers.next, &driver->link);
    leave_scheduler(context);
    double until = start + (only_spins ? patience : spin);
    while (!driver->called && monotonic_seconds() < until) thread_yield();
    mutex_lock_eagerly(&scheduler->lock);
    if (polls && !only_spins && !driver->called) {
        condition_wait_for(&driver->signal, &scheduler->lock, patience);
    }
    while (!polls && !driver->called) condition_wait(&driver->signal, &scheduler->lock);
    driver->idle = false;
    scheduler->pollers -= polls && is_worker;
    scheduler->called_workers -= is_worker && driver->called;
    if (is_worker) list_remove(&driver->link);
    *waited += monotonic_seconds() - start;
}

static void run_errand(jp_context *context) {
    struct scheduler *scheduler = &context->scheduler;
    jp_request *request = HOLDER_OF(list_pop(&scheduler->errands), jp_request, in_finished);
    scheduler->running_errands++;
    leave_scheduler(context);
    jp_status status = request->errand(request);
    if (status < 0) task_fail(task_at(request, 0), status);
    mutex_lock_eagerly(&scheduler->lock);
    scheduler->running_errands--;
    count_done(request, 1);
}

/* With the lock: does the most urgent thing that there is. Freeing memory and ending requests come
 * first. Starting a part comes before advancing one, which may wait for its lane, so that the
 * device has work meanwhile. Returns false if there was nothing to do. */
static bool do_something(jp_context *context, struct driver *driver) {
    struct scheduler *scheduler = &context->scheduler;
    if (arena_sweep(&scheduler->arena)) {
        unblock_lines(scheduler);
        return true;
    }
    if (!driver->request && !list_is_empty(&scheduler->finished)) {
        end_finished_requests(context);
        return true;
    }
    if (!driver->request || has_waiting_tasks(driver->request, false))
        poll_watched_streams(context);
    bool again = false;
    struct part *part = start_part(context, driver, &again);
    if (!part && again) return true;
    if (part) list_insert_before(&driver->parts, &part->link);
    if (!part) part = part_to_advance(context, driver);
    bool has_errand = !part && !driver->request && can_start_errand(context);
    if (part) run_part(driver, part);
    if (has_errand) run_errand(context);
    return part || has_errand;
}

void drive(jp_context *context, struct driver *driver) {
    const jp_request *own = driver->request;
    double waited = 0;
    list_init(&driver->parts);
    while (own ? own->unfinished || first_part(driver, false) : !context->scheduler.stopping) {
        if (do_something(context, driver)) {
            waited = 0;
        } else {
            rest(context, driver, &waited);
        }
    }
    if (arena_sweep(&context->scheduler.arena)) unblock_lines(&context->scheduler);
}

static void *work(void *argument) {
    jp_context *context = argument;
    struct driver driver = {0};
    device_enter(context->device);
    mutex_lock(&context->scheduler.lock);
    context->scheduler.called_workers--;
    drive(context, &driver);
    mutex_unlock(&context->scheduler.lock);
    device_leave(context->device);
    return NULL;
}

jp_status have_worker(jp_context *context) {
    struct scheduler *scheduler = &context->scheduler;
    if (scheduler->worker_count) return JP_OK;
    mutex_lock(&scheduler->lock);
    bool has_one = scheduler->worker_count || start_worker(context);
    mutex_unlock(&scheduler->lock);
    return has_one ? JP_OK : FAIL(JP_ERROR_MEMORY, "no thread could be started for the request");
}
