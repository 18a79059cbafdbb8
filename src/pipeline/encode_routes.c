/* The routes of encoding. An image that the device cannot take fails if the route was asked for by
 * name, and otherwise goes to the cpu route with the reason. */
#include "cpu/encode.h"
#include "cpu/other_codecs.h"
#include "gpu/copy.h"
#include "image/format.h"
#include "pipeline/context.h"
#include "pipeline/encode.h"
#include "pipeline/output_files.h"

static const struct recipe ON_GPU, HYBRID, ON_HOST;

static struct encode_task *task_of(const struct writing *writing) {
    return HOLDER_OF(writing, struct encode_task, writing);
}

static bool is_on_device(const struct encode_task *task, jp_memory memory) {
    return task->task.request->context->device && memory == JP_MEMORY_DEVICE;
}

/* ---- Choosing a route ---- */

static void send_to_host(struct encode_task *task) {
    const jp_image *image = task->writing.image;
    size_t size = is_on_device(task, image->memory) ? packed_size(image) : 0;
    task->task.result.route = JP_ROUTE_CPU, task->task.recipe = &ON_HOST;
    task->task.need = (struct need){.data.pinned = round_up(size, ROOM_ALIGNMENT)};
}

static void log_route(const struct encode_task *task, const char *reason) {
    write_log(&task->task.request->context->memory.logger, JP_LOG_INFO,
              "encoding image %zu passed over the gpu route for the %s route: %s",
              index_of(&task->task), jp_route_name(task->task.result.route), reason);
}

/* A file that has been begun starts afresh. */
static void decline(struct encode_task *task, jp_status status) {
    bool device_is_well =
        status == JP_ERROR_UNSUPPORTED || status == JP_ERROR_MEMORY || status == JP_ERROR_LIMIT;
    restart_file(&task->writing);
    if (call_of(task)->route != JP_ROUTE_AUTO || !device_is_well ||
        task->task.result.route == JP_ROUTE_CPU) {
        task_fail(&task->task, status);
        return;
    }
    if (task->task.result.status == JP_OK) set_result(&task->task.result, JP_OK, jp_last_error());
    send_to_host(task);
    log_route(task, jp_last_error());
}

static void send_to_device(struct encode_task *task) {
    jp_route route = task->task.result.route;
    struct room room = room_for_writing(&task->writing, route);
    jp_status status =
        room.device > LARGEST_PART
            ? FAIL(JP_ERROR_LIMIT, "the image or its file is too large for the %s route",
                   jp_route_name(route))
            : check_workspace_limit(task->task.request->context, route, room.device);
    if (status < 0) {
        decline(task, status);
    } else {
        task->task.recipe = route == JP_ROUTE_GPU ? &ON_GPU : &HYBRID;
        task->task.need = (struct need){.work = room};
        /* A body usually fills less than half of its room. */
        task->task.bytes = route == JP_ROUTE_GPU ? room.pinned / 2 : 0;
    }
}

jp_status choose_encoding_route(struct encode_task *task) {
    bool has_device = task->task.request->context->device;
    jp_route asked = call_of(task)->route, *route = &task->task.result.route;
    *route = asked != JP_ROUTE_AUTO ? asked : has_device ? JP_ROUTE_GPU : JP_ROUTE_CPU;
    if (*route == JP_ROUTE_CPU || !is_jpeg_writing(&task->writing)) {
        send_to_host(task);
        return JP_OK;
    }
    if (!has_device) {
        return FAIL(JP_ERROR_UNSUPPORTED, "the %s route needs a CUDA or OpenCL device",
                    jp_route_name(*route));
    }
    send_to_device(task);
    return JP_OK;
}

/* ---- The recipes ---- */

static jp_status launch(struct part *part) {
    struct writing **writings;
    TRY(list_members(part, offsetof(struct encode_task, writing), &writings));
    lay_out_encoding(&part->encoding, &part->workspace, writings, part->tasks.count,
                     writings[0]->result->route);
    struct series series;
    begin_launches(part, &series);
    return queue_end_series(&part->lane.queue, submit_encoding(&part->encoding));
}

static jp_status fetch(struct part *part) {
    TRY(fetch_encoding(&part->encoding, claim_file));
    release_device_memory(part, part->encoding.scratch_at);
    return JP_OK;
}

static jp_status deliver(struct part *part) {
    start_delivery(part, &part->encoding);
    return JP_OK;
}

/* A body that overflowed its usual room has been measured, and goes again. */
static jp_status retry_overflows(struct part *part) {
    for (size_t i = 0; i < part->encoding.count; i++) {
        if (!part->encoding.writings[i]->done) send_to_device(task_of(part->encoding.writings[i]));
    }
    return JP_OK;
}

static void code_coefficients(void *argument, size_t index) {
    const struct encoding_part *part = argument;
    const uint8_t *coefficients =
        part->workspace->staging + staged_jobs(part)[index].coefficients.values_at;
    cpu_encode_coefficients(part->writings[index], (const int16_t *)coefficients);
}

static jp_status code_on_host(struct part *part) {
    run_loop(part->workspace.threads, code_coefficients, &part->encoding, part->tasks.count, 1);
    return deliver_coded(part, part->encoding.writings);
}

static jp_image host_image(const struct encode_task *task) {
    const jp_image *image = task->writing.image;
    return task->host_pixels ? packed_image(image, JP_MEMORY_HOST, task->host_pixels, 0) : *image;
}

static jp_status download(struct part *part) {
    size_t at = 0;
    for (struct task *task = part->tasks.first; task; task = task->next) {
        struct encode_task *own = (struct encode_task *)task;
        own->host_pixels = task->need.data.pinned ? part->files + at : NULL;
        at += task->need.data.pinned;
        jp_image pixels = host_image(own);
        if (own->host_pixels) TRY(copy_image(part->workspace.lane, own->writing.image, &pixels));
    }
    return JP_OK;
}

static void encode_one(void *argument, size_t index) {
    struct encode_task *task = task_of(((struct writing **)argument)[index]);
    jp_image pixels = host_image(task);
    if (task_is_cancelled(&task->task)) return;
    (is_jpeg_writing(&task->writing) ? cpu_encode : encode_other)(&task->writing, &pixels);
}

static jp_status encode_on_host(struct part *part) {
    struct writing **writings;
    TRY(list_members(part, offsetof(struct encode_task, writing), &writings));
    run_loop(part->workspace.threads, encode_one, writings, part->tasks.count, 1);
    return deliver_coded(part, writings);
}

static void fail(struct task *task, jp_status status) {
    if (task->result.status >= 0) decline((struct encode_task *)task, status);
}

static const struct recipe ON_GPU = {.name = "jetpeg: encode",
                                     .pace = PACE_QUICK,
                                     .merges = true,
                                     .is_staggered = true,
                                     .most_tasks = MAX_PART_WRITINGS,
                                     .steps = {launch, fetch, deliver, retry_overflows},
                                     .fail = fail};
static const struct recipe HYBRID = {.name = "jetpeg: encode hybrid",
                                     .pace = PACE_HOST,
                                     .most_tasks = MOST_HOST_WRITINGS,
                                     .steps = {launch, code_on_host},
                                     .fail = fail};
static const struct recipe ON_HOST = {.name = "jetpeg: encode on the host",
                                      .pace = PACE_HOST,
                                      .most_tasks = MOST_HOST_WRITINGS,
                                      .steps = {download, encode_on_host},
                                      .fail = fail};
