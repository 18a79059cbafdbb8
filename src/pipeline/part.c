#include "pipeline/part.h"

#include "base/trace.h"
#include "pipeline/context.h"

static uint8_t *host_pointer(jp_plane place) {
    return place.data ? (uint8_t *)place.data + place.offset : NULL;
}

static jp_status begin(struct part *part) {
    jp_context *context = part->context;
    struct lane *lane = &part->lane;
    jp_plane work[STORE_COUNT], data[STORE_COUNT];
    for (struct task *task = part->tasks.first; task; task = task->next) task->recipe = NULL;
    if (context->device) TRY(queue_open(&lane->queue, context->device));
    /* The caller may have begun a capture since it submitted the request. */
    if (part->stream && part->pace != PACE_DIRECT) TRY(queue_refuse_capture(&part->stream->queue));
    TRY(lease_open(&context->scheduler.arena, part->lease, work, data));
    part->pictures = data[DEVICE_STORE], part->files = host_pointer(data[PINNED_STORE]);
    part->workspace =
        (struct workspace){.threads = &context->threads,
                           .lists = &lane->job_lists,
                           .lane = &lane->queue,
                           .target = part->stream ? &part->stream->queue : &lane->queue,
                           .event = &lane->event,
                           .data = work[DEVICE_STORE].data,
                           .offset = work[DEVICE_STORE].offset,
                           .staging = host_pointer(work[PINNED_STORE]),
                           .is_mapped = maps_pinned_memory(&context->memory),
                           .size = part->lease->need.work};
    return JP_OK;
}

static bool has_step(const struct part *part) {
    return part->step < MAX_STEPS && part->recipe->steps[part->step];
}

/* A direct part's lane only carries its table, for which its target waits. */
static bool waits_for_lane(const struct part *part) {
    const struct queue *lane = &part->lane.queue;
    return part->pace != PACE_DIRECT && lane->passed_ticket < lane->last_ticket;
}

static jp_status wait_for_lane(struct part *part) {
    trace_begin("jetpeg: wait for the device");
    jp_status status = queue_wait(&part->lane.queue);
    trace_end();
    return status;
}

static void finish_loop(struct part *part) {
    trace_begin("jetpeg: copy on the host");
    loop_finish(&part->context->threads, &part->loop);
    part->is_looping = false;
    trace_end();
}

/* One graph spares the driver's lock, for which parts that run side by side would queue. A part on
 * its own is done sooner if each kernel starts while the next is being launched. */
void begin_launches(struct part *part, struct series *series) {
    if (part->crowd > 1) queue_begin_series(&part->lane.queue, series);
}

void start_loop(struct part *part) {
    part->is_looping = loop_start(&part->context->threads, &part->loop);
    if (!part->is_looping) finish_loop(part);
}

static jp_status run_steps(struct part *part) {
    if (part->is_looping) {
        finish_loop(part);
    } else {
        TRY(part->step ? wait_for_lane(part) : begin(part));
    }
    while (has_step(part)) {
        TRY(part->recipe->steps[part->step++](part));
        if (part->is_looping || waits_for_lane(part)) break;
    }
    return JP_OK;
}

void fail_tasks(struct task_list tasks, const struct recipe *recipe, jp_status status) {
    jp_result cause;
    set_result(&cause, status, jp_last_error());
    for (struct task *task = tasks.first; task; task = task->next) {
        set_error("%s", cause.message);
        task->recipe = NULL;
        recipe->fail(task, status);
    }
}

/* The lane must be done with the tasks' memory before they go elsewhere. */
static void abandon_part(struct part *part, jp_status status) {
    jp_result cause;
    set_result(&cause, status, jp_last_error());
    queue_wait(&part->lane.queue);
    fail_tasks(part->tasks, part->recipe, FAIL(status, "%s", cause.message));
}

bool advance_part(struct part *part) {
    trace_begin(part->recipe->name);
    jp_status status = run_steps(part);
    if (status < 0) abandon_part(part, status);
    trace_end();
    return status < 0 || (!part->is_looping && !waits_for_lane(part));
}

jp_status list_members(struct part *part, size_t offset, void *members) {
    TRY(array_reserve(&part->lane.members, part->tasks.count, sizeof(void *)));
    void **next = *(void ***)members = part->lane.members.items;
    for (struct task *task = part->tasks.first; task; task = task->next) {
        *next++ = (char *)task + offset;
    }
    return JP_OK;
}

void part_free(struct part *part) {
    struct lane *lane = &part->lane;
    queue_wait(&lane->queue);
    hardware_close(lane->hardware);
    if (lane->event) lane->queue.device->backend->free_event(lane->event);
    queue_close(&lane->queue);
    weight_cache_free(&lane->weights);
    free(lane->job_lists.jobs.items);
    free(lane->job_lists.starts.items);
    free(lane->members.items);
    free(lane->resize_tasks.items);
    free(lane->stages.items);
    free(lane->passes.items);
    free(part);
}
