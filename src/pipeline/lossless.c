/* The recipes of lossless jobs. Such a job is a request to decode, which reads the files and
 * chooses the routes. Its tasks then get the recipes here, which end as those of encoding do. */
#include "pipeline/lossless.h"

#include "cpu/lossless.h"
#include "image/turn.h"
#include "jpeg/copied_segments.h"
#include "jpeg/lossless.h"
#include "pipeline/context.h"
#include "pipeline/decode.h"
#include "pipeline/output_files.h"

struct lossless_request {
    struct decode_request decode;
    struct lossless_call call;
};

struct lossless_task {
    struct decode_task decode;
    jp_image picture; /* its shape alone, which planning asks for */
    struct writing writing;
};

static const struct recipe SEQUENTIAL, PROGRESSIVE, ON_HOST;

static const struct lossless_call *call_of(const struct lossless_task *task) {
    return &((const struct lossless_request *)task->decode.task.request)->call;
}

static struct lossless_task *task_of(const struct writing *writing) {
    return HOLDER_OF(writing, struct lossless_task, writing);
}

/* ---- Preparing ---- */

static jp_status shape_file(struct decode_task *decode, const jp_source *source) {
    struct lossless_task *task = (struct lossless_task *)decode;
    const jp_lossless_options *options = &call_of(task)->options;
    struct decoding *decoding = &decode->decoding;
    TRY(check_output_file(task->writing.file));
    if (task->writing.file->memory == JP_MEMORY_DEVICE) {
        return FAIL(JP_ERROR_ARGUMENT, "a lossless job's file must be in host or pinned memory");
    }
    if (source->scale > 1 || source->image) {
        return FAIL(JP_ERROR_ARGUMENT, "a lossless job takes a JPEG file at its own scale");
    }
    task->picture = (jp_image){.format = JP_FORMAT_RGB};
    decoding->image = &task->picture;
    TRY(read_image_header(decode, source, &task->picture));
    TRY(choose_blocks(decoding, options->turn ? turn_of(options->turn) : 0, options->trim));
    jp_rect size = transposed_if(decoding->crop, decoding->turn);
    bool progressive =
        options->progressive ||
        (!options->baseline && decoding->header.info.process == JP_PROCESS_PROGRESSIVE);
    task->writing.frame = (struct frame_spec){.width = size.width,
                                              .height = size.height,
                                              .progressive = progressive,
                                              .optimize = progressive || options->optimize};
    task->writing.source_bytes = decoding->header.reader.size - decoding->header.scan.data_at;
    decoding->rewritten = &task->writing.frame;
    return JP_OK;
}

static void choose_recipe(struct decode_task *decode) {
    struct task *task = &decode->task;
    task->needs_clear = true;
    if (task->result.route == JP_ROUTE_CPU) {
        task->recipe = &ON_HOST, task->need.data.pinned = 0;
        return;
    }
    struct writing *writing = &((struct lossless_task *)decode)->writing;
    task->recipe = decode->plan.method == BY_PROGRESSIVE_SCANS ? &PROGRESSIVE : &SEQUENTIAL;
    task->need.work =
        add_rooms(room_for_plan(&decode->plan), room_for_writing(writing, JP_ROUTE_GPU));
    jp_status status =
        check_workspace_limit(task->request->context, JP_ROUTE_GPU, task->need.work.device);
    if (status < 0) decline_decoding(decode, status);
}

/* Once the source has been decoded, which may tell where its scan ends. */
static void write_start(struct lossless_task *task, size_t scan_end) {
    const struct lossless_call *call = call_of(task);
    struct task *base = &task->decode.task;
    struct copying job = {&task->decode.decoding, call->options.strip,
                          call->options.upright || call->sources[index_of(base)].orientation,
                          scan_end};
    struct buffer start = {0};
    jp_status status = copy_segments(&job, &start);
    free(task->writing.start);
    task->writing.start = start.data, task->writing.metadata_size = start.size;
    if (status < 0) task_fail(base, status);
    if (status == JP_WARNING && base->result.status == JP_OK) {
        set_result(&base->result, status, jp_last_error());
    }
}

/* ---- The gpu route ---- */

static jp_status stage(struct part *part) {
    size_t count = part->tasks.count, i = 0;
    TRY(array_reserve(&part->lane.members, 2 * count, sizeof(void *)));
    struct plan **plans = part->lane.members.items;
    struct writing **writings = (struct writing **)(plans + count);
    for (struct task *task = part->tasks.first; task; task = task->next, i++) {
        struct lossless_task *own = (struct lossless_task *)task;
        plans[i] = &own->decode.plan, writings[i] = &own->writing;
    }
    lay_out_lossless(&part->lossless, &part->workspace, plans, writings, count);
    start_staging(part, &part->lossless.decoding);
    return JP_OK;
}

static jp_status launch(struct part *part) {
    struct series series;
    begin_launches(part, &series);
    jp_status status = submit_lossless(&part->lossless, &part->context->tuning, part->crowd);
    return queue_end_series(&part->lane.queue, status);
}

static bool is_sound(const struct lossless_task *task) {
    return task->decode.task.result.status >= 0 && !task->decode.task.recipe;
}

static void start_file(void *argument, size_t index) {
    const struct lossless_part *part = argument;
    struct lossless_task *task = task_of(part->encoding.writings[index]);
    const struct verdict *verdict = &staged_verdicts(&part->decoding)[index];
    if (is_sound(task)) write_start(task, known_scan_end(&task->decode.plan, verdict));
    if (!is_sound(task)) drop_body(&part->encoding, index);
}

static jp_status fetch(struct part *part) {
    enum { FILES_WORTH_SHARING = 8 };
    struct encoding_part *encoding = &part->lossless.encoding;
    judge_plans(&part->lossless.decoding);
    run_loop(part->workspace.threads, start_file, &part->lossless, encoding->count,
             FILES_WORTH_SHARING);
    TRY(fetch_encoding(encoding, claim_file));
    release_device_memory(part, encoding->scratch_at);
    /* A body that overflowed its room has been measured, and goes again. */
    for (size_t i = 0; i < encoding->count; i++) {
        struct lossless_task *task = task_of(encoding->writings[i]);
        if (is_sound(task) && !task->writing.done) choose_recipe(&task->decode);
    }
    return JP_OK;
}

static jp_status deliver(struct part *part) {
    start_delivery(part, &part->lossless.encoding);
    return JP_OK;
}

static void fail_on_gpu(struct task *task, jp_status status) {
    if (task->result.status < 0) return;
    restart_file(&((struct lossless_task *)task)->writing);
    fail_on_device(task, status);
}

#define ON_GPU(title, its_pace)                                                                    \
    {                                                                                              \
        .name = "jetpeg: " title, .pace = (its_pace), .merges = true,                              \
        .most_tasks = MAX_PART_WRITINGS, .steps = {stage, launch, fetch, deliver},                 \
        .fail = fail_on_gpu                                                                        \
    }

static const struct recipe SEQUENTIAL = ON_GPU("rewrite sequential", PACE_QUICK);
static const struct recipe PROGRESSIVE = ON_GPU("rewrite progressive", PACE_SLOW);

/* ---- The cpu route ---- */

static void rewrite_one(void *argument, size_t index) {
    struct lossless_task *task = task_of(((struct writing **)argument)[index]);
    struct task *base = &task->decode.task;
    if (task_is_cancelled(base)) return;
    cpu_rewrite(&task->decode.decoding, &task->writing, base->request->context->max_scans);
    if (base->result.status == JP_WARNING && call_of(task)->options.strict) {
        base->result.status = JP_ERROR_DAMAGED;
    }
    if (base->result.status >= 0) write_start(task, 0);
}

static jp_status rewrite_on_host(struct part *part) {
    struct writing **writings;
    TRY(list_members(part, offsetof(struct lossless_task, writing), &writings));
    run_loop(part->workspace.threads, rewrite_one, writings, part->tasks.count, 1);
    return deliver_coded(part, writings);
}

static const struct recipe ON_HOST = {.name = "jetpeg: rewrite on the host",
                                      .pace = PACE_HOST,
                                      .most_tasks = MOST_HOST_WRITINGS,
                                      .steps = {rewrite_on_host},
                                      .fail = task_fail};

/* ---- The request ---- */

static void release(struct decode_task *decode) {
    struct writing *writing = &((struct lossless_task *)decode)->writing;
    if (decode->task.result.status < 0) discard_file(writing);
    free(writing->start);
}

static const struct destination FILES = {
    .shape = shape_file, .add_need = choose_recipe, .release = release};

jp_status start_lossless(jp_stream *stream, const struct lossless_call *call, jp_result *results,
                         struct ending ending) {
    static const jp_encoding JPEG;
    jp_request *base;
    jp_status status = request_create(stream, sizeof(struct lossless_request), call->count,
                                      sizeof(struct lossless_task), ending, &base);
    if (status < 0) return fail_results(results, call->count, status);
    struct lossless_request *request = (struct lossless_request *)base;
    request->call = *call;
    for (size_t i = 0; i < call->count; i++) {
        struct lossless_task *task = task_at(base, i);
        task->writing = (struct writing){
            .encoding = &JPEG, .file = &call->files[i], .result = &task->decode.task.result};
        call->files[i].size = 0;
    }
    request->decode.sources = call->sources, request->decode.destination = &FILES;
    request->decode.options = (jp_decode_options){.route = call->options.route,
                                                  .ignore_orientation = !call->options.upright,
                                                  .strict = call->options.strict};
    return run_decoding(&request->decode, results, ending);
}
