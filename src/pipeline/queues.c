/* The tasks that wait for a part, and the streams that hold some of them up. */
#include "pipeline/context.h"

/* A parked lease counts for at least this, which bounds their number and that of their events. */
static const size_t LEAST_PARKED_SHARE = 64 * KIB;

static struct scheduler *scheduler_of(const jp_request *request) {
    return &request->context->scheduler;
}

void call_driver(struct driver *driver) {
    driver->called = true;
    condition_wake_one(&driver->signal);
}

void unblock_lines(struct scheduler *scheduler) {
    for (size_t pace = 0; pace < PACE_COUNT; pace++) {
        scheduler->lines[pace].blocked = scheduler->lines[pace].passing = false;
    }
}

void give_lease_back(struct scheduler *scheduler, struct lease *lease) {
    arena_give_back(&scheduler->arena, lease);
    unblock_lines(scheduler);
}

struct mark mark_stream(jp_stream *stream, bool may_wait) {
    struct queue *queue = &stream->queue;
    /* Only its own thread can reach such a stream, and that has waited for it. */
    if (queue->thread_bound) return (struct mark){0};
    struct mark mark = {queue_ticket(queue), NULL};
    if (!may_wait && queue_is_idle(queue)) return mark;
    if (!may_wait && queue->device->backend->record(queue, &mark.event) == JP_OK) return mark;
    /* A stream that has failed has nothing more to do, and the parts will report the failure. */
    queue_wait(queue);
    queue_pass_ticket(queue, mark.ticket);
    return mark;
}

bool is_clear(const jp_request *request) {
    struct queue *queue = &request->stream->queue;
    if (queue_has_passed(queue, request->ticket)) return true;
    if (!queue->device->backend->has_passed(request->event)) return false;
    queue_pass_ticket(queue, request->ticket);
    return true;
}

static enum pace pace_of(const struct task *task) {
    const jp_context *context = task->request->context;
    bool is_large =
        share_of(task->need) > 2 * quick_share(context) || task->bytes > context->tuning.part_bytes;
    return task->recipe->pace == PACE_QUICK && is_large ? PACE_SLOW : task->recipe->pace;
}

static struct group *group_for(const struct task *task) {
    jp_request *request = task->request;
    enum pace pace = pace_of(task);
    struct group *unused = NULL;
    for (struct group *group = request->groups; group < request->groups + request->group_count;
         group++) {
        if (!group->tasks.count) {
            unused = group;
        } else if (group->recipe == task->recipe && group->variant == task->variant &&
                   group->pace == pace) {
            return group;
        }
    }
    /* No kind of request has as many as MAX_GROUPS kinds of task. */
    if (!unused) unused = &request->groups[request->group_count++];
    *unused = (struct group){
        .request = request, .recipe = task->recipe, .variant = task->variant, .pace = pace};
    list_insert_before(&scheduler_of(request)->lines[pace].groups, &unused->link);
    return unused;
}

static void queue_task(struct task *task) {
    if (task_is_cancelled(task)) return;
    struct group *group = group_for(task);
    task_list_add(&group->tasks, task);
    group->need = add_needs(group->need, task->need);
    group->bytes += task->bytes, group->longest = max_size(group->longest, task->bytes);
    group->needs_clear |= task->needs_clear;
    task->request->unfinished++;
}

void queue_tasks(jp_request *request, struct task_list tasks, struct mark *mark) {
    if (mark && mark->ticket > request->ticket) {
        void *earlier = request->event;
        request->ticket = mark->ticket, request->event = mark->event;
        mark->event = earlier;
    }
    for (struct task *task; (task = task_list_pop(&tasks));) queue_task(task);
}

static struct room subtract_room(struct room a, struct room b) {
    return (struct room){a.device - b.device, a.pinned - b.pinned};
}

struct task *take_task(struct group *group) {
    struct task *task = task_list_pop(&group->tasks);
    group->need.work = subtract_room(group->need.work, task->need.work);
    group->need.data = subtract_room(group->need.data, task->need.data);
    group->bytes -= task->bytes;
    if (!group->tasks.count) list_remove(&group->link);
    return task;
}

/* Files that wait for a stream must not keep requests on idle streams from reading theirs. */
static void count_files_as_held(jp_request *request) {
    if (!request->files) return;
    count_lease(request->context, &scheduler_of(request)->files, request->files, -1);
    scheduler_of(request)->held_file_share += request->files->counted;
    request->held_file_share += request->files->counted;
    request->files->counted = 0;
    unblock_lines(scheduler_of(request));
}

void keep_files(jp_request *request, struct lease *lease) {
    request->files = lease;
    for (size_t i = 0; i < request->group_count; i++) {
        if (request->groups[i].tasks.count && request->groups[i].held) count_files_as_held(request);
    }
}

static void end_round(jp_request *request) {
    struct task *next = request->next_round;
    struct scheduler *scheduler = scheduler_of(request);
    if (request->files) {
        count_lease(request->context, &scheduler->files, request->files, -1);
        scheduler->held_file_share -= request->held_file_share;
        give_lease_back(scheduler, request->files);
    }
    request->files = NULL, request->held_file_share = 0, request->next_round = NULL;
    if (next) queue_task(next);
}

void count_done(jp_request *request, size_t count) {
    request->unfinished -= count;
    if (!request->unfinished) end_round(request);
    if (request->unfinished) return;
    if (request->submitted) {
        list_insert_before(&scheduler_of(request)->finished, &request->in_finished);
    } else if (request->driver->idle) {
        call_driver(request->driver);
    }
}

void drop_tasks(jp_request *request) {
    struct task_list waiting = {0};
    for (size_t i = 0; i < request->group_count; i++) {
        struct group *group = &request->groups[i];
        while (group->tasks.count) task_list_add(&waiting, take_task(group));
    }
    if (!waiting.count) return;
    queue_tasks(request, waiting, NULL);
    count_done(request, waiting.count);
    unblock_lines(scheduler_of(request));
}

/* Streams with a backlog get half of the budget between them. Beyond that, a request waits for its
 * stream's earlier work, and can then run on a lane alone. Operations cannot, and have small
 * tables, so they may go further and then wait for their stream's own leases. */
bool must_hold(const struct group *group) {
    const jp_request *request = group->request;
    size_t budget = request->context->memory_budget, first = share_of(group->tasks.first->need);
    size_t parked = scheduler_of(request)->parked_share + first;
    if (group->pace == PACE_DIRECT) {
        return first && parked > budget / 4 * 3 && !list_is_empty(&request->stream->parked);
    }
    if (group->pace == PACE_READ) parked += scheduler_of(request)->held_file_share;
    return (group->needs_clear || parked > budget / 2) && !is_clear(request);
}

static void watch(jp_stream *stream) {
    if (!list_is_empty(&stream->watched)) return;
    list_insert_before(&stream->context->scheduler.watched_streams, &stream->watched);
}

/* A submitted request's later rounds and routes may come after those of its successors. */
static struct link *place_among_held(const struct group *group) {
    struct link *held = &group->request->stream->held, *after = held;
    while (after->previous != held &&
           HOLDER_OF(after->previous, struct group, link)->request->ticket >
               group->request->ticket) {
        after = after->previous;
    }
    return after;
}

static void hold(struct group *group) {
    list_remove(&group->link);
    list_insert_before(place_among_held(group), &group->link);
    unblock_lines(scheduler_of(group->request));
    group->held = true;
    watch(group->request->stream);
    count_files_as_held(group->request);
    /* It has to start looking at the stream. */
    struct driver *driver = group->request->driver;
    if (driver && driver->idle) call_driver(driver);
}

struct group *first_claim(jp_context *context, enum pace pace, const struct driver *driver) {
    const struct line *line = &context->scheduler.lines[pace];
    FOR_EACH_LINK(at, &line->groups) {
        struct group *group = HOLDER_OF(at, struct group, link);
        const struct driver *own = group->request->driver;
        if (must_hold(group)) {
            hold(group);
        } else if ((!own || own == driver || own->idle) && (!line->passing || is_slight(group))) {
            return group;
        }
    }
    return NULL;
}

void park_lease(jp_stream *stream, struct lease *lease) {
    struct scheduler *scheduler = &stream->context->scheduler;
    lease->counted = max_size(share_of(lease->need), LEAST_PARKED_SHARE);
    scheduler->parked_share += lease->counted;
    list_insert_before(&stream->parked, &lease->link);
    stream->has_parked = true;
    watch(stream);
}

void unpark_leases(jp_stream *stream, bool all) {
    struct scheduler *scheduler = &stream->context->scheduler;
    FOR_EACH_LINK(at, &stream->parked) {
        struct lease *lease = HOLDER_OF(at, struct lease, link);
        if (!all && !stream->queue.device->backend->has_passed(lease->event)) break;
        scheduler->parked_share -= lease->counted;
        give_lease_back(scheduler, lease);
    }
    stream->has_parked = !list_is_empty(&stream->parked);
    /* Groups come in the stream's order, so the first that waits for it speaks for the rest. */
    FOR_EACH_LINK(at, &stream->held) {
        struct group *group = HOLDER_OF(at, struct group, link);
        bool stays = must_hold(group);
        if (stays && group->pace == PACE_DIRECT) continue;
        if (stays) break;
        list_move_to_end(&scheduler->lines[group->pace].groups, at);
        group->held = false;
    }
    if (list_is_empty(&stream->parked) && list_is_empty(&stream->held)) {
        list_remove(&stream->watched);
    }
}

void poll_watched_streams(jp_context *context) {
    FOR_EACH_LINK(at, &context->scheduler.watched_streams) {
        unpark_leases(HOLDER_OF(at, jp_stream, watched), false);
    }
}
