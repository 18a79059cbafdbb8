/* Sources that are paths. Their files are read in rounds, each into a lease that the request keeps
 * until that round's images are done, so a batch of any size takes a bounded share of the budget.
 *
 * A reader is a task that stands for no image. The first measures all the files. Each later one
 * reads a round, queues its images' tasks, and leaves the next reader as the request's next_round.
 */
#include "pipeline/context.h"
#include "pipeline/decode.h"
#include "pipeline/sources.h"

/* A larger file must show a header before it is given memory. */
static const size_t WORTH_A_LOOK = 1 * MIB;

static const struct recipe READING;

static struct decode_request *request_of(const struct part *part) {
    return (struct decode_request *)part->tasks.first->request;
}

static void measure_one(void *argument, size_t index) {
    const struct decode_request *request = argument;
    const jp_source *source = &request->sources[index];
    struct decode_task *task = task_at(&request->request, index);
    task->file = NULL, task->file_size = 0;
    if (!source->path) return;
    jp_status status = measure_path(source->path, &task->file_size);
    if (source->data || source->image || (status == JP_OK && task->file_size > WORTH_A_LOOK)) {
        status = look_at_start(request->request.context, source, request->options.codecs);
    }
    if (status >= 0) return;
    task->file_size = 0;
    task_fail(&task->task, status);
}

static size_t room_for_file(const struct decode_request *request, size_t index) {
    const struct decode_task *task = task_at(&request->request, index);
    return round_up(task->file_size, ROOM_ALIGNMENT);
}

/* Rounds of equal size, so that the last is not a runt. */
static size_t end_of_next_round(const struct decode_request *request, size_t *bytes) {
    size_t most = max_size(request->round_limit, 1), left = request->unread_bytes;
    size_t even = left / (left / most + 1), end = request->end + 1;
    *bytes = room_for_file(request, request->end);
    for (; end < request->request.count; end++) {
        size_t more = room_for_file(request, end);
        if (more && *bytes && (*bytes > even || *bytes + more > most)) break;
        *bytes += more;
    }
    return end;
}

/* `reader` is still in its part, so the next round gets the other of the two. */
static void plan_next_round(struct decode_request *request, const struct task *reader) {
    if (request->end == request->request.count) return;
    struct task *next = &request->readers[reader == request->readers];
    task_init(next, &request->request);
    next->recipe = &READING;
    request->next_end = end_of_next_round(request, &next->need.data.pinned);
    request->request.next_round = next;
}

static void measure_all(struct decode_request *request, const struct task *reader) {
    size_t count = request->request.count;
    run_loop(&request->request.context->threads, measure_one, request, count, FILES_A_GRAIN);
    for (size_t i = 0; i < count; i++) request->unread_bytes += room_for_file(request, i);
    plan_next_round(request, reader);
}

static jp_status measure_files(struct part *part) {
    measure_all(request_of(part), part->tasks.first);
    return JP_OK;
}

/* It has no use for the part that it could not get. */
static void measure_anyway(struct task *reader, jp_status status) {
    (void)status;
    measure_all((struct decode_request *)reader->request, reader);
}

static void read_one(void *argument, size_t offset) {
    const struct decode_request *request = argument;
    size_t index = request->first + offset;
    struct decode_task *task = task_at(&request->request, index);
    if (!task->file) return;
    jp_status status = read_path(request->sources[index].path, task->file, &task->file_size);
    if (status < 0) task_fail(&task->task, status);
}

/* Without `files`, they fail with `status`. They are neighbours, and so are uploaded together. */
static void start_round(struct task *reader, uint8_t *files, jp_status status) {
    struct decode_request *request = (struct decode_request *)reader->request;
    request->first = request->end, request->end = request->next_end;
    request->unread_bytes -= reader->need.data.pinned;
    for (size_t i = request->first, at = 0; i < request->end; at += room_for_file(request, i++)) {
        struct decode_task *task = task_at(&request->request, i);
        if (task->file_size && files) task->file = files + at;
        if (task->file_size && !files) task_fail(&task->task, status);
    }
    run_loop(&request->request.context->threads, read_one, request, request->end - request->first,
             FILES_A_GRAIN);
    struct task_list tasks = prepare_round(request);
    plan_next_round(request, reader);
    add_tasks(&request->request, tasks);
}

static jp_status read_files(struct part *part) {
    uintptr_t begin = (uintptr_t)part->files, size = part->lease->need.data.pinned;
    bool is_pinned = !part->lease->apart[PINNED_STORE].size;
    request_of(part)->files = (struct allocation){NULL, begin, is_pinned ? begin + size : 0};
    start_round(part->tasks.first, part->files, JP_OK);
    return JP_OK;
}

/* Rounds shrink until they get memory, or have one file. */
static void fail_files(struct task *reader, jp_status status) {
    struct decode_request *request = (struct decode_request *)reader->request;
    size_t files = 0;
    for (size_t i = request->end; i < request->next_end; i++)
        files += room_for_file(request, i) > 0;
    if (files > 1) {
        request->round_limit = reader->need.data.pinned / 2;
        plan_next_round(request, reader);
    } else {
        start_round(reader, NULL, status);
    }
}

static const struct recipe MEASURING = {.name = "jetpeg: measure files",
                                        .pace = PACE_READ,
                                        .steps = {measure_files},
                                        .fail = measure_anyway};
static const struct recipe READING = {
    .name = "jetpeg: read files", .pace = PACE_READ, .steps = {read_files}, .fail = fail_files};

struct task *start_reading(struct decode_request *request) {
    task_init(request->readers, &request->request);
    request->readers->recipe = &MEASURING;
    request->round_limit = round_bytes(request->request.context);
    return request->readers;
}
