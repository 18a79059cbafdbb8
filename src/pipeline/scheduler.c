/* The ways into the scheduler, each of which takes its lock. */
#include "pipeline/context.h"
#include "pipeline/part.h"

/* Takes the lock. A blocking caller whose tasks need a clear stream may as well wait for it here.
 */
static void enter_with_tasks(jp_request *request, struct task_list tasks, bool may_wait) {
    jp_context *context = request->context;
    bool touches_memory = false, needs_clear = false;
    for (const struct task *task = tasks.first; task; task = task->next) {
        touches_memory |= task->recipe->pace != PACE_DIRECT;
        needs_clear |= task->needs_clear;
    }
    struct mark mark = {0};
    if (touches_memory) mark = mark_stream(request->stream, may_wait && needs_clear);
    mutex_lock_eagerly(&context->scheduler.lock);
    queue_tasks(request, tasks, &mark);
    if (mark.event) context->device->backend->free_event(mark.event);
}

void submit_request(jp_request *request, struct task_list tasks) {
    jp_context *context = request->context;
    enter_with_tasks(request, tasks, false);
    request->serial = ++context->scheduler.last_serial;
    list_insert_before(&request->stream->requests, &request->in_stream);
    request->stream->submitted++;
    if (request->errand) {
        request->unfinished++;
        list_insert_before(&context->scheduler.errands, &request->in_finished);
    }
    count_done(request, 0); /* ends a request that has nothing to do */
    leave_scheduler(context);
}

void drive_request(jp_request *request, struct task_list tasks) {
    struct driver driver = {.request = request};
    request->driver = &driver;
    enter_with_tasks(request, tasks, true);
    drive(request->context, &driver);
    request->driver = NULL;
    leave_scheduler(request->context);
}

void add_tasks(jp_request *request, struct task_list tasks) {
    mutex_lock_eagerly(&request->context->scheduler.lock);
    queue_tasks(request, tasks, NULL);
    leave_scheduler(request->context);
}

void cancel_request(jp_request *request) {
    jp_context *context = request->context;
    mutex_lock(&context->scheduler.lock);
    request->cancelled = true;
    drop_tasks(request);
    leave_scheduler(context);
}

void release_device_memory(struct part *part, size_t kept) {
    mutex_lock_eagerly(&part->context->scheduler.lock);
    lease_cut_device(part->lease, kept);
    unblock_lines(&part->context->scheduler);
    leave_scheduler(part->context);
}

void collect_leases(jp_stream *stream, bool all) {
    struct scheduler *scheduler = &stream->context->scheduler;
    if (!all && !stream->has_parked) return;
    mutex_lock_eagerly(&scheduler->lock);
    unpark_leases(stream, all);
    if (arena_sweep(&scheduler->arena)) unblock_lines(scheduler);
    leave_scheduler(stream->context);
}

void scheduler_init(jp_context *context) {
    struct scheduler *scheduler = &context->scheduler;
    arena_init(&scheduler->arena, &context->memory, &scheduler->lock, context->memory_budget,
               context->memory_cap);
    for (size_t pace = 0; pace < PACE_COUNT; pace++) list_init(&scheduler->lines[pace].groups);
    list_init(&scheduler->watched_streams);
    list_init(&scheduler->spare_parts);
    list_init(&scheduler->finished);
    list_init(&scheduler->errands);
    list_init(&scheduler->idle_workers);
}

void scheduler_release_memory(jp_context *context) {
    struct scheduler *scheduler = &context->scheduler;
    struct link spare;
    list_init(&spare);
    mutex_lock(&scheduler->lock);
    poll_watched_streams(context);
    arena_sweep(&scheduler->arena);
    arena_trim(&scheduler->arena);
    FOR_EACH_LINK(at, &scheduler->spare_parts) list_move_to_end(&spare, at);
    unblock_lines(scheduler);
    leave_scheduler(context);
    for (struct link *link; (link = list_pop(&spare));)
        part_free(HOLDER_OF(link, struct part, link));
}

void scheduler_close(jp_context *context) {
    struct scheduler *scheduler = &context->scheduler;
    mutex_lock(&scheduler->lock);
    scheduler->stopping = true;
    FOR_EACH_LINK(at, &scheduler->idle_workers) call_driver(HOLDER_OF(at, struct driver, link));
    mutex_unlock(&scheduler->lock);
    for (unsigned i = 0; i < scheduler->worker_count; i++) {
        thread_join(((thread *)scheduler->workers.items)[i]);
    }
    free(scheduler->workers.items);
    scheduler_release_memory(context);
    arena_close(&scheduler->arena);
}
