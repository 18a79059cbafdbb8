/* The routes of decoding. An image that its route cannot take, at any step, fails if the route was
 * asked for by name, and otherwise goes to the cpu route with the reason. */
#include "cpu/coefficients.h"
#include "cpu/decode.h"
#include "gpu/copy.h"
#include "image/format.h"
#include "pipeline/context.h"
#include "pipeline/decode.h"

static const struct recipe BY_METHOD[METHOD_COUNT], ON_HOST;

static jp_context *context_of(const struct decode_task *task) {
    return task->task.request->context;
}

static const struct destination *destination_of(const struct task *task) {
    return ((const struct decode_request *)task->request)->destination;
}

static size_t picture_room(const struct decode_task *task) {
    return round_up(packed_size(task->decoding.image), ROOM_ALIGNMENT);
}

/* ---- What each route needs ---- */

static bool has_canvas(const struct decode_task *task) {
    if (task->task.result.status < 0) return false;
    return destination_of(&task->task)->is_indirect ||
           (task->task.result.route != JP_ROUTE_CPU &&
            task->decoding.image->memory != JP_MEMORY_DEVICE);
}

/* On the cpu route: whether the pixels are decoded into pinned memory, and then uploaded. */
static bool is_uploaded(const struct decode_task *task) {
    return task->task.result.status >= 0 && context_of(task)->device &&
           task->decoding.image->memory == JP_MEMORY_DEVICE;
}

/* A host thread may hold a whole picture's coefficients or pixels. One such buffer for each thread
 * is allowed for, and a larger one takes its place in the budget, though it lies elsewhere. */
static size_t outsized_scratch(const struct decode_task *task) {
    const jp_context *context = context_of(task);
    if (context->device || task->task.result.status < 0) return 0;
    size_t bytes = host_scratch_bytes(&task->decoding);
    return bytes > context->memory_budget / 2 / context->threads.size
               ? round_up(bytes, ROOM_ALIGNMENT)
               : 0;
}

static void assign(struct decode_task *task, const struct recipe *recipe, unsigned variant,
                   struct need need) {
    const struct destination *destination = destination_of(&task->task);
    if (has_canvas(task)) need.data.device += picture_room(task);
    task->task.recipe = recipe, task->task.need = need, task->table_bytes = 0;
    task->task.variant = 2 * variant + destination->is_indirect;
    if (destination->add_need) destination->add_need(task);
}

static void send_to_host(struct decode_task *task) {
    struct need need = {
        .data = {outsized_scratch(task), is_uploaded(task) ? picture_room(task) : 0}};
    task->task.needs_clear = !destination_of(&task->task)->is_indirect && !is_uploaded(task);
    assign(task, &ON_HOST, task->task.needs_clear, need);
}

void fail_decoding(struct decode_task *task, jp_status status) {
    task_fail(&task->task, status);
    if (!destination_of(&task->task)->is_indirect) return;
    task->task.started = true;
    send_to_host(task);
}

static void note_route(struct decode_task *task, jp_route route, const char *reason) {
    task->task.result.route = route;
    set_result(&task->task.result, JP_OK, reason);
    write_log(&context_of(task)->memory.logger, JP_LOG_INFO,
              "decoding image %zu passed over the gpu route for the %s route: %s",
              index_of(&task->task), jp_route_name(route), task->task.result.message);
}

void decline_decoding(struct decode_task *task, jp_status status) {
    if (decode_request_of(task)->options.route != JP_ROUTE_AUTO) {
        fail_decoding(task, status);
        return;
    }
    note_route(task, JP_ROUTE_CPU, jp_last_error());
    send_to_host(task);
}

static jp_status send_to_device(struct decode_task *task, jp_route route) {
    const struct decode_request *request = decode_request_of(task);
    const jp_context *context = context_of(task);
    struct plan *plan = &task->plan;
    struct plan_rules rules = {&context->tuning, request->options.route != JP_ROUTE_AUTO,
                               request->small_batch, request->bytes_in_decoding};
    TRY(check_colors_for_device(&task->decoding));
    task->planned = true;
    TRY(plan_image(plan, &task->decoding, route, rules));
    if (request->sources[index_of(&task->task)].path) plan->pinned = request->files;
    size_t colors = color_room(&task->decoding);
    struct room room = add_rooms(room_for_plan(plan), (struct room){colors, colors});
    TRY(check_workspace_limit(context, route, room.device));
    task->task.needs_clear = task->decoding.image->memory == JP_MEMORY_HOST;
    assign(task, &BY_METHOD[plan->method], plan_variant(plan), (struct need){.work = room});
    return JP_OK;
}

void choose_route(struct decode_task *task) {
    jp_route route = decode_request_of(task)->options.route;
    jp_result *result = &task->task.result;
    bool has_device = context_of(task)->device;
    task->task.bytes = task->decoding.header.reader.size;
    if (route == JP_ROUTE_CPU || (route == JP_ROUTE_AUTO && !has_device) ||
        !is_jpeg(&task->decoding)) {
        result->route = JP_ROUTE_CPU;
        send_to_host(task);
        return;
    }
    if (!has_device) {
        fail_decoding(task,
                      FAIL(JP_ERROR_UNSUPPORTED, "the %s route needs a CUDA%s device",
                           jp_route_name(route), route == JP_ROUTE_HARDWARE ? "" : " or OpenCL"));
        return;
    }
    result->route = route == JP_ROUTE_AUTO ? JP_ROUTE_GPU : route;
    if (route == JP_ROUTE_AUTO && task->decoding.header.info.arithmetic &&
        !task->decoding.rewritten) {
        note_route(task, JP_ROUTE_HYBRID, "arithmetic coding is decoded on the host");
    }
    jp_status status = send_to_device(task, result->route);
    if (status < 0) decline_decoding(task, status);
}

/* ---- What the routes share ---- */

/* Returns the bytes of the part's pictures that they take. */
static size_t place_canvases(struct part *part) {
    size_t at = 0;
    for (struct task *task = part->tasks.first; task; task = task->next) {
        struct decode_task *own = (struct decode_task *)task;
        if (has_canvas(own)) {
            own->plan.canvas = packed_image(own->decoding.image, JP_MEMORY_DEVICE,
                                            part->pictures.data, part->pictures.offset + at);
            at += picture_room(own);
        } else if (task->result.status >= 0) {
            own->plan.canvas = *own->decoding.image;
        }
    }
    return at;
}

/* Only what touches the caller's memory goes on the caller's stream. */
static struct queue *painter_of(const struct part *part) {
    const struct workspace *workspace = &part->workspace;
    return destination_of(part->tasks.first)->is_indirect ? workspace->lane : workspace->target;
}

static bool has_warning_under_strict(const struct decode_task *task) {
    return task->task.result.status == JP_WARNING && decode_request_of(task)->options.strict;
}

/* Largest first, so that no thread is left with a long file at the end. */
static int compare_sizes(const struct task *first, const struct task *second) {
    return (first->bytes < second->bytes) - (first->bytes > second->bytes);
}

static int compare_tasks(const void *a, const void *b) {
    return compare_sizes(*(struct task *const *)a, *(struct task *const *)b);
}

static struct decode_task *task_of(const struct plan *plan) {
    return HOLDER_OF(plan, struct decode_task, plan);
}

static int compare_plans(const void *a, const void *b) {
    return compare_sizes(&task_of(*(struct plan *const *)a)->task,
                         &task_of(*(struct plan *const *)b)->task);
}

/* ---- The gpu, hybrid and hardware routes ---- */

/* libjpeg-turbo decodes straight into the staging. */
static void stage_coefficients(void *argument, size_t index) {
    const struct decoding_part *part = argument;
    struct plan *plan = part->plans[index];
    struct block_job *jobs = stage_jobs(part, index);
    struct coefficient_plane planes[COMPONENT_SLOTS];
    for (unsigned i = 0; i < plan->decoding->header.info.components; i++) {
        planes[i] = (struct coefficient_plane){
            (int16_t *)(part->workspace->staging + jobs[i].coefficients_at),
            plan->components[i].stored_columns, plan->components[i].stored_rows,
            jobs[i].quantizers};
    }
    read_coefficients(&plan->decoding->header, planes, context_of(task_of(plan))->max_scans,
                      &plan->host_result);
    if (plan->host_result.status < 0) staged_verdicts(part)[index].trouble = TROUBLE_ON_HOST;
}

void start_staging(struct part *part, const struct decoding_part *decoding) {
    size_t copied = 0;
    for (size_t i = 0; i < decoding->count; i++) copied += decoding->plans[i]->staged_bytes;
    part->context->counters.copied_input_bytes += copied;
    describe_staging(decoding, &part->loop);
    start_loop(part);
}

static jp_status stage(struct part *part) {
    struct decoding_part *decoding = &part->decoding;
    struct plan **plans;
    size_t count = part->tasks.count;
    TRY(list_members(part, offsetof(struct decode_task, plan), &plans));
    bool is_hybrid = plans[0]->method == BY_HOST_COEFFICIENTS;
    if (is_hybrid) qsort(plans, count, sizeof(struct plan *), compare_plans);
    part->canvas_bytes = place_canvases(part);
    lay_out_part(decoding, &part->workspace, plans, count);
    if (is_hybrid) {
        run_loop(part->workspace.threads, stage_coefficients, decoding, count, 1);
        return JP_OK;
    }
    start_staging(part, decoding);
    return JP_OK;
}

static jp_status submit(struct part *part) {
    TRY(submit_planes(&part->decoding, &part->context->tuning, part->crowd));
    settle_target(part);
    return submit_painting(&part->decoding, painter_of(part));
}

/* Delivering does not wait for the verdicts. What it writes for a bad file is replaced later. */
static jp_status launch(struct part *part) {
    if (part->decoding.plans[0]->method == BY_HARDWARE) {
        if (!part->lane.hardware) TRY(hardware_open(part->context->device, &part->lane.hardware));
        TRY(decode_on_hardware(&part->decoding, part->lane.hardware));
    }
    struct series series;
    begin_launches(part, &series);
    TRY(queue_end_series(&part->lane.queue, submit(part)));
    TRY(convert_canvases(part, painter_of(part)));
    return destination_of(part->tasks.first)->deliver(part, part->canvas_bytes);
}

void judge_plans(const struct decoding_part *decoding) {
    for (size_t i = 0; i < decoding->count; i++) {
        const struct plan *plan = decoding->plans[i];
        const struct verdict *verdict = &staged_verdicts(decoding)[i];
        struct decode_task *task = task_of(plan);
        if (verdict->notes) context_of(task)->counters.notes |= verdict->notes;
        jp_status status = check_verdict(plan, verdict);
        const char *warning = status < 0 ? NULL : warning_of(plan, verdict);
        jp_result on_host;
        if (warning && is_doubtful(plan, verdict)) {
            warning = cpu_find_warning(&task->decoding, context_of(task)->max_scans, &on_host);
        }
        if (status < 0) decline_decoding(task, status);
        if (warning) set_result(&task->task.result, JP_WARNING, warning);
        if (has_warning_under_strict(task))
            fail_decoding(task, FAIL(JP_ERROR_DAMAGED, "%s", warning));
    }
}

static jp_status judge(struct part *part) {
    judge_plans(&part->decoding);
    return JP_OK;
}

/* The host can stand in for a kernel that does not run, or for memory that is not to be had. */
void fail_on_device(struct task *task, jp_status status) {
    bool device_is_well = status == JP_ERROR_UNSUPPORTED || status == JP_ERROR_MEMORY;
    if (device_is_well) {
        decline_decoding((struct decode_task *)task, status);
    } else {
        task_fail(task, status);
    }
}

#define ON_DEVICE(title, its_pace)                                                                 \
    {                                                                                              \
        .name = "jetpeg: " title, .pace = (its_pace), .merges = (its_pace) != PACE_HOST,           \
        .steps = {stage, launch, judge}, .fail = fail_on_device                                    \
    }

static const struct recipe BY_METHOD[METHOD_COUNT] = {
    [BY_PROGRESSIVE_SCANS] = ON_DEVICE("decode progressive", PACE_SLOW),
    [BY_SEQUENTIAL_SCANS] = ON_DEVICE("decode sequential", PACE_QUICK),
    [BY_HARDWARE] = ON_DEVICE("decode on the engines", PACE_HOST),
    [BY_HOST_COEFFICIENTS] = ON_DEVICE("decode hybrid", PACE_HOST)};

/* ---- The cpu route ---- */

static jp_image host_image(const struct decode_task *task) {
    return task->host_pixels
               ? packed_image(task->decoding.image, JP_MEMORY_HOST, task->host_pixels, 0)
               : task->plan.canvas;
}

static void decode_one(void *argument, size_t index) {
    struct decode_task *task = ((struct decode_task **)argument)[index];
    if (task->task.result.status < 0 || task_is_cancelled(&task->task)) return;
    jp_image image = host_image(task);
    cpu_decode(&task->decoding, &image, context_of(task)->max_scans);
    if (has_warning_under_strict(task)) task->task.result.status = JP_ERROR_DAMAGED;
}

static jp_status decode_on_host(struct part *part) {
    struct decode_task **tasks;
    size_t count = part->tasks.count, canvas_bytes = place_canvases(part);
    TRY(list_members(part, 0, &tasks));
    for (size_t i = 0, at = 0; i < count; at += tasks[i++]->task.need.data.pinned) {
        tasks[i]->host_pixels = is_uploaded(tasks[i]) ? part->files + at : NULL;
    }
    qsort(tasks, count, sizeof(struct decode_task *), compare_tasks);
    run_loop(part->workspace.threads, decode_one, tasks, count, 1);
    settle_target(part);
    for (size_t i = 0; i < count; i++) {
        if (!is_uploaded(tasks[i])) continue;
        jp_image image = host_image(tasks[i]);
        TRY(copy_image(painter_of(part), &image, &tasks[i]->plan.canvas));
    }
    return destination_of(part->tasks.first)->deliver(part, canvas_bytes);
}

/* A file's own fault stays its result, unless that would promise a zeroed slot. */
static void fail_on_host(struct task *task, jp_status status) {
    if (task->result.status >= 0 || destination_of(task)->is_indirect) task_fail(task, status);
}

static const struct recipe ON_HOST = {.name = "jetpeg: decode on the host",
                                      .pace = PACE_HOST,
                                      .steps = {decode_on_host},
                                      .fail = fail_on_host};
