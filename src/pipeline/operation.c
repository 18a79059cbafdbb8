#include "pipeline/operation.h"

#include "pipeline/context.h"
#include "pipeline/part.h"

struct operation_request {
    jp_request request;
    const struct items *items;
};

static jp_status queue_kernels(struct part *part) {
    const struct task *first = part->tasks.first;
    const struct items *items = ((const struct operation_request *)first->request)->items;
    struct table table = table_at_end(&part->workspace, part->workspace.size.device);
    size_t begin = index_of(first),
           end = part->context->device ? begin + part->tasks.count : items->count;
    jp_status status = items->run(items->call, part, &table, begin, end);
    size_t used = table.staging ? round_up(table.used, ROOM_ALIGNMENT) : 0;
    part->used = (struct room){used, used};
    return status;
}

/* At this pace a request's tasks stay in one group, so a part is a range of them. */
static const struct recipe OPERATING = {
    .name = "jetpeg: operate", .pace = PACE_DIRECT, .steps = {queue_kernels}, .fail = task_fail};

static jp_status find_need(const jp_context *context, const struct items *items, size_t index,
                           struct need *need) {
    *need = items->need(items->call, index);
    size_t table = round_up(need->work.device, ROOM_ALIGNMENT);
    need->work = (struct room){table, table};
    if (table <= largest_workspace(context)) return JP_OK;
    return FAIL(JP_ERROR_LIMIT, "an image needs %zu bytes of tables, over the memory cap", table);
}

jp_status run_items(jp_stream *stream, const struct items *items) {
    const jp_context *context = stream->context;
    size_t count = context->device ? items->count : 1;
    jp_request *request;
    struct task_list tasks = {0};
    TRY(request_create(stream, sizeof(struct operation_request), count, sizeof(struct task),
                       (struct ending){0}, &request));
    ((struct operation_request *)request)->items = items;
    for (size_t i = 0; i < count; i++) {
        struct task *task = task_at(request, i);
        task_init(task, request);
        task->recipe = &OPERATING;
        task_list_add(&tasks, task);
        jp_status status = context->device ? find_need(context, items, i, &task->need) : JP_OK;
        if (status == JP_OK) continue;
        request_release(request);
        return status;
    }
    return request_run(request, tasks, (struct ending){0});
}
