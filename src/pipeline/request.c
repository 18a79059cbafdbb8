#include "pipeline/request.h"

#include <string.h>

#include "pipeline/context.h"

static jp_status admit(jp_context *context) {
    if (context->scheduler.submitted++ >= context->max_requests) {
        context->scheduler.submitted--;
        return FAIL(JP_ERROR_BUSY, "the limit of %llu requests are in work",
                    (unsigned long long)context->max_requests);
    }
    jp_status status = have_worker(context);
    if (status < 0) context->scheduler.submitted--;
    return status;
}

jp_status request_create(jp_stream *stream, size_t size, size_t count, size_t task_size,
                         struct ending ending, jp_request **made) {
    jp_context *context = stream->context;
    TRY(queue_refuse_capture(&stream->queue));
    if (ending.request) TRY(admit(context));
    size = round_up(size, _Alignof(max_align_t));
    bool is_sane = count <= (PTRDIFF_MAX - size) / task_size;
    jp_request *request = is_sane ? malloc(size + count * task_size) : NULL;
    if (!request) {
        context->scheduler.submitted -= ending.request != NULL;
        return FAIL(JP_ERROR_MEMORY, "no host memory for a request of %zu images", count);
    }
    /* The groups are most of the struct, and each is set up when it is first used. */
    memset(request, 0, offsetof(jp_request, groups));
    memset(request + 1, 0, size - sizeof *request);
    request->context = context, request->stream = stream;
    request->tasks = (char *)request + size, request->count = count, request->task_size = task_size;
    request->submitted = ending.request != NULL;
    if (ending.completion) request->completion = *ending.completion;
    /* A submitted request belongs to its caller and to the scheduler. */
    atomic_init(&request->references, 1 + request->submitted);
    *made = request;
    return JP_OK;
}

jp_status request_run(jp_request *request, struct task_list tasks, struct ending ending) {
    struct queue *queue = &request->stream->queue;
    request->context->counters.requests++;
    /* No other thread could reach such a stream, so it is finished with here. */
    if (queue->thread_bound && request->results) queue_wait(queue);
    if (request->submitted) {
        *ending.request = request;
        submit_request(request, tasks);
        return JP_OK;
    }
    drive_request(request, tasks);
    request_conclude(request);
    jp_status status = request_status(request);
    request_release(request);
    return status;
}

void request_conclude(jp_request *request) {
    jp_context *context = request->context;
    if (request->conclude) request->conclude(request);
    if (request->event) context->device->backend->free_event(request->event);
    if (!request->results) return;
    uint64_t images[COUNT_OF(context->counters.images)] = {0};
    for (size_t i = 0; i < request->count; i++) {
        const jp_result *result = &((struct task *)task_at(request, i))->result;
        images[result->route] += result->status >= 0;
        request->results[i] = *result;
    }
    for (size_t route = 0; route < COUNT_OF(images); route++) {
        if (images[route]) context->counters.images[route] += images[route];
    }
}

void request_release(jp_request *request) {
    if (--request->references == 0) free(request);
}

jp_status request_status(const jp_request *request) {
    for (size_t i = 0; i < request->count; i++) {
        const jp_result *result = &((struct task *)task_at(request, i))->result;
        if (result->status >= 0) continue;
        set_error("%s", result->message);
        return request->results ? blame(result->status, "image", i) : result->status;
    }
    return JP_OK;
}

void task_init(struct task *task, jp_request *request) {
    *task = (struct task){.request = request};
}

void task_fail(struct task *task, jp_status status) {
    set_result(&task->result, status, jp_last_error());
    task->recipe = NULL;
}

bool task_is_cancelled(struct task *task) {
    if (task->started || !task->request->cancelled) return false;
    task_fail(task, FAIL(JP_ERROR_CANCELLED, "the request was cancelled"));
    return true;
}
