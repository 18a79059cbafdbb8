#include "pipeline/encode.h"

#include "codecs/files.h"
#include "image/check.h"
#include "pipeline/context.h"
#include "pipeline/output_files.h"

/* Preparing a writing takes a fraction of a microsecond. */
enum { WRITINGS_A_GRAIN = 128 };

static jp_status check_writing(struct encode_task *task, size_t index) {
    const struct encode_call *call = call_of(task);
    const jp_image *image = &call->images[index];
    TRY(check_output_file(task->writing.file));
    jp_status status =
        prepare_encoding(&task->writing, image, call->encodings ? &call->encodings[index] : NULL);
    TRY(status);
    if (status == JP_WARNING) set_result(&task->task.result, status, jp_last_error());
    TRY(check_pixel_limit(task->task.request->context, image->width, image->height));
    TRY(check_image(image));
    return choose_encoding_route(task);
}

static void prepare_one(void *argument, size_t index) {
    struct encode_request *request = argument;
    struct encode_task *task = task_at(&request->request, index);
    task_init(&task->task, &request->request);
    task->task.needs_clear = true;
    task->writing =
        (struct writing){.file = &request->call.files[index], .result = &task->task.result};
    task->writing.file->size = 0;
    jp_status status = check_writing(task, index);
    if (status < 0) task_fail(&task->task, status);
}

static jp_status check_file_memory(struct device *device, const jp_file *file,
                                   struct allocation *known) {
    if (!device || file->memory != JP_MEMORY_DEVICE || !file->data || !file->capacity) return JP_OK;
    struct address at = device->backend->address(file->data, file->offset);
    if (check_device_span(device, at, file->capacity, known) == JP_OK) return JP_OK;
    return FAIL(JP_ERROR_ARGUMENT, "the file's room does not lie in this device's memory");
}

static struct task_list tasks_with_sound_memory(const jp_request *request) {
    struct device *device = request->context->device;
    struct allocation of_images = {0}, of_files = {0};
    struct task_list tasks = {0};
    for (size_t i = 0; i < request->count; i++) {
        struct encode_task *task = task_at(request, i);
        if (!task->task.recipe) continue;
        jp_status status = check_image_memory(device, task->writing.image, &of_images);
        if (status == JP_OK) status = check_file_memory(device, task->writing.file, &of_files);
        if (status < 0) task_fail(&task->task, status);
        if (status == JP_OK) task_list_add(&tasks, &task->task);
    }
    return tasks;
}

static void conclude(jp_request *request) {
    for (size_t i = 0; i < request->count; i++) {
        struct encode_task *task = task_at(request, i);
        if (task->task.result.status < 0) discard_file(&task->writing);
        free(task->writing.start);
    }
}

jp_status start_encode(jp_stream *stream, const struct encode_call *call, jp_result *results,
                       struct ending ending) {
    jp_request *request;
    jp_status status = request_create(stream, sizeof(struct encode_request), call->count,
                                      sizeof(struct encode_task), ending, &request);
    if (status < 0) return fail_results(results, call->count, status);
    ((struct encode_request *)request)->call = *call;
    request->results = results, request->conclude = conclude;
    run_loop(&stream->context->threads, prepare_one, request, call->count, WRITINGS_A_GRAIN);
    return request_run(request, tasks_with_sound_memory(request), ending);
}
