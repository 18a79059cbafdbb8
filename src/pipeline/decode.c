#include "pipeline/decode.h"

#include "base/trace.h"
#include "codecs/sources.h"
#include "gpu/copy.h"
#include "image/check.h"
#include "image/format.h"
#include "pipeline/context.h"
#include "pipeline/sources.h"

static jp_status check_limits(const jp_context *context, const struct header *header) {
    TRY(check_pixel_limit(context, header->info.width, header->info.height));
    uint32_t most = context->max_scans;
    if (header->info.codec != JP_CODEC_JPEG || has_one_scan(header) ||
        count_scans(header, most) <= most)
        return JP_OK;
    return FAIL(JP_ERROR_LIMIT, TOO_MANY_SCANS, most);
}

jp_status read_image_header(struct decode_task *task, const jp_source *source, jp_image *image) {
    TRY(prepare_decoding(&task->decoding, source, &decode_request_of(task)->options, image));
    TRY(check_limits(task->task.request->context, &task->decoding.header));
    return choose_colors(task, image);
}

static jp_status shape_image(struct decode_task *task, const jp_source *source) {
    const struct decode_request *request = decode_request_of(task);
    jp_image *image = task->decoding.image = &request->images[index_of(&task->task)];
    jp_image shaped = *image;
    TRY(read_image_header(task, source, &shaped));
    if (shaped.planes[0].data) {
        if (shaped.width != image->width || shaped.height != image->height) {
            return FAIL(JP_ERROR_ARGUMENT, "the output's size is %ux%u, but the image's is %ux%u",
                        image->width, image->height, shaped.width, shaped.height);
        }
        TRY(check_image(&shaped));
    } else {
        for (unsigned i = 0; request->options.packed_rows && i < plane_count(&shaped); i++) {
            shaped.planes[i].pitch = jp_image_extent(&shaped, i).row_bytes;
        }
        TRY(check_shape(&shaped));
    }
    *image = shaped;
    return JP_OK;
}

static jp_status download_host_images(struct part *part, size_t canvas_bytes) {
    for (struct task *task = part->tasks.first; canvas_bytes && task; task = task->next) {
        const struct decode_task *own = (struct decode_task *)task;
        if (own->decoding.image->memory == JP_MEMORY_DEVICE) continue;
        TRY(copy_image(part->workspace.target, &own->plan.canvas, own->decoding.image));
    }
    return JP_OK;
}

static const struct destination IMAGES = {.shape = shape_image, .deliver = download_host_images};

static jp_source source_at(const struct decode_request *request, size_t index) {
    jp_source source = request->sources[index];
    if (!source.path) return source;
    const struct decode_task *task = task_at(&request->request, index);
    source.data = task->file, source.size = task->file_size, source.path = NULL;
    return source;
}

static void init_task(struct decode_request *request, size_t index) {
    struct decode_task *task = task_at(&request->request, index);
    task_init(&task->task, &request->request);
    task->decoding.result = &task->task.result;
    task->planned = task->allocated = false, task->colors = NULL;
}

static void prepare_one(void *argument, size_t offset) {
    struct decode_request *request = argument;
    size_t index = request->first + offset;
    struct decode_task *task = task_at(&request->request, index);
    if (!request->has_paths) init_task(request, index);
    jp_source source = source_at(request, index);
    jp_status status = task->task.result.status;
    if (status < 0) set_error("%s", task->task.result.message);
    if (status == JP_OK) status = request->destination->shape(task, &source);
    if (status == JP_OK) choose_route(task);
    if (status < 0) fail_decoding(task, status);
}

static void provide_memory(struct decode_task *task, struct allocation *known) {
    jp_stream *stream = task->task.request->stream;
    jp_image *image = task->decoding.image;
    bool wanted = !image->planes[0].data;
    /* Rounds begin after the request has taken its place in the stream's order. */
    bool in_order = !decode_request_of(task)->has_paths;
    jp_status status = wanted ? pool_alloc_image(stream, image, in_order)
                              : check_image_memory(stream->context->device, image, known);
    task->allocated = wanted && status == JP_OK;
    if (status < 0) fail_decoding(task, status);
}

/* Makes `bytes` the request's share of the context's total, and returns that total. A decrease
 * wraps round, and so subtracts. */
static size_t count_bytes(struct decode_request *request, size_t bytes) {
    size_t change = bytes - request->counted_bytes;
    request->counted_bytes = bytes;
    return atomic_fetch_add(&request->request.context->bytes_in_decoding, change) + change;
}

/* Blocked callers are few, so they gain from short chunks even on a busier device. */
static bool is_small_batch(const struct decode_request *request, size_t bytes) {
    size_t most = request->request.context->tuning.small_batch_bytes;
    return bytes <= most &&
           request->bytes_in_decoding <= (request->request.submitted ? most : 4 * most);
}

/* A file of several scans is searched to its end, so large files are shared out more finely. */
static size_t headers_a_grain(size_t count, size_t bytes) {
    return min_size(count * MIB / (bytes + 1) + 1, HEADERS_A_GRAIN);
}

struct task_list prepare_round(struct decode_request *request) {
    jp_context *context = request->request.context;
    size_t bytes = 0;
    for (size_t i = request->first; i < request->end; i++) bytes += source_at(request, i).size;
    request->bytes_in_decoding = count_bytes(request, bytes);
    request->small_batch = is_small_batch(request, bytes);
    trace_begin("jetpeg: read headers");
    size_t count = request->end - request->first;
    run_feeding_loop(&context->threads, prepare_one, request, count, headers_a_grain(count, bytes));
    trace_end();
    struct task_list tasks = {0};
    struct allocation known = {0};
    for (size_t i = request->first; i < request->end; i++) {
        struct decode_task *task = task_at(&request->request, i);
        if (request->images && task->task.recipe) provide_memory(task, &known);
        if (task->task.recipe) task_list_add(&tasks, &task->task);
    }
    return tasks;
}

static void conclude(jp_request *base) {
    struct decode_request *request = (struct decode_request *)base;
    count_bytes(request, 0);
    for (size_t i = 0; i < base->count; i++) {
        struct decode_task *task = task_at(base, i);
        if (task->planned) plan_free(&task->plan);
        conclude_colors(task);
        if (request->destination->release) request->destination->release(task);
        /* Even one that could not be measured, since a failure would promise a zeroed slot. */
        if (request->has_paths && i >= request->end) task_is_cancelled(&task->task);
        /* Its download may still be queued, behind the stream's backlog. */
        if (task->allocated && task->task.result.status < 0)
            pool_free_image(&request->images[i], true);
    }
}

jp_status run_decoding(struct decode_request *request, jp_result *results, struct ending ending) {
    jp_request *base = &request->request;
    struct task_list tasks = {0};
    base->results = results, base->conclude = conclude;
    for (size_t i = 0; i < base->count; i++) request->has_paths |= request->sources[i].path != NULL;
    if (request->has_paths) {
        for (size_t i = 0; i < base->count; i++) init_task(request, i);
        task_list_add(&tasks, start_reading(request));
    } else {
        request->end = base->count;
        tasks = prepare_round(request);
    }
    return request_run(base, tasks, ending);
}

jp_status start_decode(jp_stream *stream, const jp_source *sources, jp_image *images,
                       jp_result *results, size_t count, const jp_decode_options *options,
                       struct ending ending) {
    jp_request *base;
    jp_status status = request_create(stream, sizeof(struct decode_request), count,
                                      sizeof(struct decode_task), ending, &base);
    if (status < 0) return fail_results(results, count, status);
    struct decode_request *request = (struct decode_request *)base;
    request->sources = sources, request->images = images;
    request->options = *options, request->destination = &IMAGES;
    return run_decoding(request, results, ending);
}
