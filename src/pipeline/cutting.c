/* Makes a part of waiting tasks, and takes it apart when it is done.
 *
 * Merging needs no timer: requests wait only while every lane is taken, and the next part then
 * takes along all the small ones that are like its own.
 *
 * The lead is the group that starts a part. A small group is one that may be a guest: it would fill
 * at most half of a quick part. A slight one needs so little that it has a reserve of its own. */
#include "pipeline/context.h"
#include "pipeline/part.h"

/* A slow part leaves a GPU mostly idle, so many can run. */
enum { SLOW_LANES = 12 };

/* Groups that a part looks at in vain before it stops looking for guests. */
enum { MOST_MISSES = 32 };

/* A part takes as long as its longest file. So two groups share one only if the longest file of
 * each is at most twice the other's, plus this. */
static const size_t QUICK_LEEWAY = 1 * MIB, SLOW_LEEWAY = 32 * KIB;

size_t quick_share(const jp_context *context) {
    return min_size(context->memory_budget / context->tuning.parts_in_budget, LARGEST_PART);
}

static size_t staggered_share(const jp_context *context) {
    return min_size(context->memory_budget / context->tuning.staggered_in_budget, LARGEST_PART);
}

/* Parts that the budget keeps small leave the device idle between two. With parts of full size, a
 * third slows two callers by a tenth. Measured on an H100. */
unsigned staggered_parts(const jp_context *context) {
    return staggered_share(context) < 96 * MIB ? 3 : 2;
}

static size_t slight_share(const jp_context *context) {
    return context->memory_budget / 32;
}

bool is_slight(const struct group *group) {
    return share_of(group->need) <= slight_share(group->request->context);
}

void count_lease(const jp_context *context, struct holding *holding, const struct lease *lease,
                 int sign) {
    holding->share += (size_t)sign * lease->counted;
    if (lease->counted > slight_share(context)) holding->large += (unsigned)sign;
}

/* The most that files may take, and that slow work may. Both leave room for the rest. */
static size_t allowance(const jp_context *context, enum pace pace) {
    return context->memory_budget / 4 * (pace == PACE_READ ? 1 : 3);
}

/* No lease counts for more than its allowance, so the slight always find their reserve. */
static size_t allowance_left(const struct group *lead) {
    const jp_context *context = lead->request->context;
    const struct scheduler *scheduler = &context->scheduler;
    size_t all = allowance(context, lead->pace) + (is_slight(lead) ? 2 * slight_share(context) : 0);
    size_t taken = lead->pace == PACE_READ ? scheduler->files.share
                                           : scheduler->slow.share + scheduler->parked_share;
    return all - min_size(all, taken);
}

size_t round_bytes(const jp_context *context) {
    return context->memory_budget / 10;
}

static bool is_slow(enum pace pace) {
    return pace == PACE_SLOW || pace == PACE_HOST;
}

bool has_lane(jp_context *context, enum pace pace) {
    struct scheduler *scheduler = &context->scheduler;
    unsigned running = scheduler->lines[pace].running;
    if (pace == PACE_SLOW) return running < SLOW_LANES;
    if (pace != PACE_QUICK) return true;
    for (enum pace other = 0; other < PACE_COUNT; other++) {
        if (scheduler->lines[other].draining && first_claim(context, other, NULL)) return false;
    }
    return running < context->tuning.quick_lanes;
}

/* The most that a part may take, but for its first task. */
struct limit {
    size_t share, bytes, tasks;
    struct room room;
};

static struct limit limit_for(const struct group *lead, bool on_stream) {
    const jp_context *context = lead->request->context;
    size_t budget = context->memory_budget, most_tasks = lead->recipe->most_tasks;
    struct limit limit = {
        quick_share(context), SIZE_MAX, most_tasks ? most_tasks : SIZE_MAX, {SIZE_MAX, SIZE_MAX}};
    if (lead->recipe->is_staggered) limit.share = staggered_share(context);
    if (is_slow(lead->pace)) {
        /* The CPU has no other parts, and two at a time keep its threads busy. */
        limit.share = min_size(allowance_left(lead), context->device ? LARGEST_PART : budget / 2);
    }
    if (context->scheduler.lines[lead->pace].passing) {
        limit.share = min_size(limit.share, slight_share(context));
    }
    if (on_stream && lead->pace != PACE_DIRECT) {
        limit.share = min_size(limit.share,
                               budget / 2 - min_size(budget / 2, context->scheduler.parked_share));
    }
    if (lead->recipe->pace == PACE_QUICK) {
        /* Parts of equal size, so that the last is not a runt. */
        size_t usual = context->tuning.part_bytes;
        limit.bytes = lead->bytes <= usual ? usual : lead->bytes / (lead->bytes / usual + 1) + 1;
    }
    return limit;
}

static bool is_small(const struct group *group) {
    const jp_context *context = group->request->context;
    return share_of(group->need) <= quick_share(context) / 2 &&
           group->bytes <= context->tuning.part_bytes / 2;
}

static bool can_join_on(const struct group *guest, const struct group *lead,
                        const jp_stream *stream) {
    const jp_request *leader = lead->request, *request = guest->request;
    if (!lead->recipe->merges || guest->recipe != lead->recipe || guest->variant != lead->variant ||
        !is_small(guest)) {
        return false;
    }
    /* A blocking caller sees to its slow parts last. */
    if (lead->pace == PACE_SLOW && !leader->submitted && leader->unfinished > lead->tasks.count) {
        return false;
    }
    size_t leeway = lead->pace == PACE_SLOW ? SLOW_LEEWAY : QUICK_LEEWAY;
    if (max_size(guest->longest, lead->longest) >
        2 * min_size(guest->longest, lead->longest) + leeway)
        return false;
    /* One stream's backlog must not hold another's memory. */
    return stream ? request->stream == stream && !guest->needs_clear : is_clear(request);
}

/* The stream that the group's part ends on, or null for its lane. */
static jp_stream *target_of(const struct group *lead) {
    const jp_request *request = lead->request;
    if (!request->context->device || lead->pace == PACE_READ) return NULL;
    return lead->pace == PACE_DIRECT || !is_clear(request) ? request->stream : NULL;
}

bool can_join(const struct group *guest, const struct group *lead) {
    return can_join_on(guest, lead, target_of(lead));
}

struct filling {
    struct limit limit;
    struct need need;
    size_t bytes, tasks, requests;
    struct task_list *taken; /* null to measure only */
};

static bool add_if_room(struct filling *filling, struct need need, size_t bytes, size_t tasks) {
    const struct limit *limit = &filling->limit;
    need = add_needs(filling->need, need);
    struct room room = add_rooms(need.work, need.data);
    if (filling->tasks && (share_of(need) > limit->share || room.device > limit->room.device ||
                           room.pinned > limit->room.pinned || filling->bytes >= limit->bytes ||
                           filling->tasks + tasks > limit->tasks)) {
        return false;
    }
    filling->need = need, filling->bytes += bytes, filling->tasks += tasks;
    return true;
}

static void take_tasks(const struct filling *filling, struct group *group, size_t count) {
    while (filling->taken && count--) task_list_add(filling->taken, take_task(group));
}

static void add_guests(struct filling *filling, const struct group *lead, const jp_stream *stream) {
    unsigned misses = 0;
    FOR_EACH_LINK(at, &lead->request->context->scheduler.lines[lead->pace].groups) {
        struct group *guest = HOLDER_OF(at, struct group, link);
        if (guest == lead) continue;
        if (!can_join_on(guest, lead, stream)) {
            if (++misses == MOST_MISSES) break;
            continue;
        }
        if (!add_if_room(filling, guest->need, guest->bytes, guest->tasks.count)) break;
        take_tasks(filling, guest, guest->tasks.count);
        filling->requests++;
    }
}

/* Guests come before the lead's later tasks, so a small request never waits for a large one. */
static struct filling fill(struct group *lead, const jp_stream *stream, struct limit limit,
                           struct task_list *taken) {
    struct filling filling = {.limit = limit, .requests = 1, .taken = taken};
    const struct task *task = lead->tasks.first;
    size_t count = 1;
    add_if_room(&filling, task->need, task->bytes, 1);
    if (lead->recipe->merges) add_guests(&filling, lead, stream);
    while ((task = task->next) && add_if_room(&filling, task->need, task->bytes, 1)) count++;
    take_tasks(&filling, lead, count);
    return filling;
}

static struct traffic traffic_for(const struct scheduler *scheduler, enum pace pace) {
    const struct line *lines = scheduler->lines;
    bool slow = scheduler->slow.share > 0;
    bool soon = lines[PACE_QUICK].running || lines[PACE_DIRECT].running;
    /* Files come back only after their parts have run, so no part may count on them. */
    bool files = pace == PACE_READ && scheduler->files.share;
    return (struct traffic){.soon = soon,
                            .slowly = (slow && is_slow(pace)) || files,
                            .ever = soon || slow || files || scheduler->parked_share,
                            .is_thrifty = !is_slow(pace),
                            .exceeding = scheduler->exceeding > 0};
}

/* Whether work of the group's kind has had its share. One part of each kind may always run. */
static bool is_over_allowance(const struct group *lead) {
    const jp_context *context = lead->request->context;
    const struct scheduler *scheduler = &context->scheduler;
    size_t first = share_of(lead->tasks.first->need);
    if (lead->pace == PACE_READ) return scheduler->files.share && first > allowance_left(lead);
    if (lead->pace == PACE_QUICK) {
        const struct tuning *tuning = &context->tuning;
        unsigned lanes =
            lead->request->submitted ? tuning->submitted_lanes : tuning->blocking_lanes;
        return scheduler->lines[PACE_QUICK].running >= lanes && is_small(lead);
    }
    /* One more for the slight, or they would wait for a large file to free a thread. */
    if (lead->pace == PACE_HOST && lead->request->submitted &&
        scheduler->lines[PACE_HOST].running >=
            max_size(context->threads.size, 2) + (is_slight(lead) && scheduler->slow.large)) {
        return true;
    }
    /* Rather than a runt, which would take as long as a full part. */
    size_t worthwhile = max_size(first, min_size(share_of(lead->need), quick_share(context)));
    return is_slow(lead->pace) && scheduler->slow.share && worthwhile > allowance_left(lead);
}

/* Takes the first tasks that are of one request, and queues those that have another recipe. If a
 * part has put work on the stream, `marks` makes their next part follow that. */
static void hand_on(struct task_list *tasks, bool marks) {
    jp_request *request = tasks->first->request;
    jp_context *context = request->context;
    struct task_list onward = {0};
    struct mark mark = {0};
    size_t count = 0;
    for (; tasks->first && tasks->first->request == request; count++) {
        struct task *task = task_list_pop(tasks);
        if (task->recipe) task_list_add(&onward, task);
    }
    if (marks && onward.count) {
        mutex_unlock(&context->scheduler.lock);
        mark = mark_stream(request->stream, false);
        mutex_lock(&context->scheduler.lock);
    }
    queue_tasks(request, onward, &mark);
    if (mark.event) context->device->backend->free_event(mark.event);
    count_done(request, count);
}

/* Their recipe may give them another way, and may call the logger. */
static void refuse_tasks(jp_context *context, struct task_list tasks, jp_status status) {
    mutex_unlock(&context->scheduler.lock);
    fail_tasks(tasks, tasks.first->recipe, status);
    mutex_lock(&context->scheduler.lock);
    while (tasks.count) hand_on(&tasks, false);
}

/* The latest is used first, since its caches are the warmest. */
static void keep_as_spare(struct scheduler *scheduler, struct part *part) {
    list_insert_before(scheduler->spare_parts.next, &part->link);
}

static jp_status equip_part(jp_context *context, struct need need, const struct offer *offer,
                            struct part **made) {
    struct scheduler *scheduler = &context->scheduler;
    struct link *spare = list_pop(&scheduler->spare_parts);
    struct part *part = spare ? HOLDER_OF(spare, struct part, link) : calloc(1, sizeof *part);
    if (!part) return FAIL(JP_ERROR_MEMORY, "no host memory for a part");
    jp_status status = arena_lease(&scheduler->arena, need, offer, &part->lease);
    if (status < 0) {
        keep_as_spare(scheduler, part);
        return status;
    }
    part->context = context, part->step = 0, part->used = need.work;
    *made = part;
    return JP_OK;
}

/* `sign` is 1 as it begins, and -1 as it ends. Files count until their round ends. */
static void count_part(const struct part *part, int sign) {
    struct scheduler *scheduler = &part->context->scheduler;
    scheduler->lines[part->pace].running += (unsigned)sign;
    if (part->pace == PACE_READ) {
        if (sign > 0) count_lease(part->context, &scheduler->files, part->lease, sign);
        return;
    }
    if (is_slow(part->pace)) count_lease(part->context, &scheduler->slow, part->lease, sign);
    if (part->stream) scheduler->parked_share += (size_t)sign * part->lease->counted;
    if (lease_has_blocks(part->lease)) scheduler->exceeding += (unsigned)sign;
}

static struct part *make_part(struct group *lead, struct limit limit, const struct offer *offer,
                              jp_stream *stream) {
    jp_context *context = lead->request->context;
    struct task_list tasks = {0};
    struct part *part;
    limit.room = offer->room;
    if (is_for_one_task(offer)) limit.tasks = 1;
    struct filling filling = fill(lead, stream, limit, &tasks);
    /* What is left of a large request lets the others go first. */
    if (lead->tasks.count)
        list_move_to_end(&context->scheduler.lines[lead->pace].groups, &lead->link);
    jp_status status = equip_part(context, filling.need, offer, &part);
    if (status < 0) {
        refuse_tasks(context, tasks, status);
        return NULL;
    }
    part->recipe = lead->recipe, part->pace = lead->pace;
    part->tasks = tasks, part->stream = stream;
    part->lease->counted = min_size(share_of(filling.need), allowance(context, lead->pace));
    count_part(part, 1);
    part->crowd = context->scheduler.lines[part->pace].running;
    context->counters.parts += lead->pace != PACE_READ;
    context->counters.merged_parts += filling.requests > 1;
    return part;
}

/* Slight groups pass only one that waits for large leases or for a stream, so they cannot starve
 * it. */
static void block_line(const struct group *lead, bool is_brief) {
    struct scheduler *scheduler = &lead->request->context->scheduler;
    struct line *line = &scheduler->lines[lead->pace];
    const struct holding *ahead = lead->pace == PACE_READ ? &scheduler->files : &scheduler->slow;
    bool may_pass = !is_brief && !is_slight(lead) && (ahead->large || !ahead->share);
    line->passing |= may_pass, line->blocked = !may_pass;
}

/* The part is filled twice: once only to measure what to ask of the arena, and then for good,
 * within what the arena offers. If the arena says to wait, the line is blocked until memory comes
 * back. Where running quick parts hold that memory, new ones are kept from starting, or they would
 * take it again. */
struct part *cut_part(struct group *lead, bool *again) {
    jp_context *context = lead->request->context;
    struct scheduler *scheduler = &context->scheduler;
    struct line *line = &scheduler->lines[lead->pace];
    line->blocked = line->draining = false;
    if (is_over_allowance(lead)) {
        block_line(lead, lead->pace == PACE_QUICK);
        return NULL;
    }
    jp_stream *stream = target_of(lead);
    struct limit limit = limit_for(lead, stream != NULL);
    struct traffic traffic = traffic_for(scheduler, lead->pace);
    bool can_drain = traffic.soon && !traffic.slowly && !traffic.exceeding;
    if (is_slight(lead) && (scheduler->slow.large || scheduler->files.large))
        traffic.slowly = false;
    struct offer offer;
    enum answer answer = arena_ask(&scheduler->arena, lead->tasks.first->need,
                                   fill(lead, stream, limit, NULL).need, traffic, &offer);
    *again = answer != WAIT;
    if (answer == GRANTED) return make_part(lead, limit, &offer, stream);
    if (answer == WAIT) {
        block_line(lead, can_drain);
        line->draining = can_drain && lead->pace != PACE_QUICK;
    } else {
        unblock_lines(scheduler);
    }
    if (answer == REFUSED) {
        struct task_list first = {0};
        task_list_add(&first, take_task(lead));
        refuse_tasks(context, first, JP_ERROR_MEMORY);
    }
    return NULL;
}

void settle_target(struct part *part) {
    if (!part->stream) return;
    struct scheduler *scheduler = &part->context->scheduler;
    const struct task *task = part->tasks.first;
    mutex_lock_eagerly(&scheduler->lock);
    while (task && is_clear(task->request)) task = task->next;
    if (!task) {
        scheduler->parked_share -= part->lease->counted;
        part->stream = NULL, part->workspace.target = part->workspace.lane;
    }
    mutex_unlock(&scheduler->lock);
}

/* Returns whether the stream has yet to finish with the lease. */
static bool mark_lease(struct part *part) {
    if (!part->stream || !share_of((struct need){part->used, part->lease->need.data})) return false;
    struct queue *queue = &part->stream->queue;
    if (queue_refuse_capture(queue) < 0) return false;
    if (queue->device->backend->record(queue, &part->lease->event) == JP_OK) return true;
    queue_wait(queue);
    return false;
}

void retire_part(struct part *part) {
    struct scheduler *scheduler = &part->context->scheduler;
    struct task_list tasks = part->tasks;
    struct lease *lease = part->lease;
    jp_request *lead = tasks.first->request;
    bool parks = mark_lease(part), on_stream = part->stream != NULL;
    for (struct task *task = tasks.first; task; task = task->next) {
        task->started = part->pace != PACE_READ;
    }
    mutex_lock_eagerly(&scheduler->lock);
    count_part(part, -1);
    unblock_lines(scheduler);
    if (parks) {
        lease_shrink(lease, part->used);
        park_lease(part->stream, lease);
    } else if (part->pace == PACE_READ && lease->counted) {
        keep_files(lead, lease);
    } else {
        give_lease_back(scheduler, lease);
    }
    keep_as_spare(scheduler, part);
    /* So that a request which has ended holds nothing beyond the budget. */
    if (arena_sweep(&scheduler->arena)) unblock_lines(scheduler);
    while (tasks.count) hand_on(&tasks, on_stream);
}
