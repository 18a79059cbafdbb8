#include "pipeline/output_files.h"

#include "base/options.h"
#include "pipeline/context.h"

static struct task *task_of(const struct writing *writing) {
    return HOLDER_OF(writing->result, struct task, result);
}

static bool is_on_device(const struct writing *writing) {
    return task_of(writing)->request->context->device && writing->file->memory == JP_MEMORY_DEVICE;
}

jp_status check_output_file(const jp_file *file) {
    if ((unsigned)file->memory > JP_MEMORY_PINNED) {
        return FAIL(JP_ERROR_ARGUMENT, "the file's %d is not a kind of memory", (int)file->memory);
    }
    if (file->offset > PTRDIFF_MAX / 2) {
        return FAIL(JP_ERROR_ARGUMENT, "the file's offset is beyond any memory");
    }
    return check_reserved(file->reserved, sizeof file->reserved, "jp_file");
}

void discard_file(struct writing *writing) {
    if (writing->allocated) pool_free_file(writing->file);
    free(writing->coded);
    writing->coded = NULL, writing->allocated = writing->done = false;
}

void restart_file(struct writing *writing) {
    discard_file(writing);
    writing->file->size = 0;
}

static jp_status provide_room(jp_stream *stream, jp_file *file, size_t size) {
    if (!file->data) return pool_alloc_file(stream, file, size);
    if (size <= file->capacity) return JP_OK;
    file->size = size;
    return FAIL(JP_ERROR_LIMIT, "the file needs %zu bytes, but its capacity is %zu", size,
                file->capacity);
}

bool claim_file(struct writing *writing, size_t size) {
    struct task *task = task_of(writing);
    bool wanted = !writing->file->data;
    jp_status status = provide_room(task->request->stream, writing->file, size);
    writing->done = true;
    if (status < 0) {
        task_fail(task, status);
        return false;
    }
    writing->allocated = wanted, writing->file->size = size;
    return true;
}

/* A JPEG file's start takes the place of libjpeg-turbo's SOI. */
static size_t coded_bytes_replaced(const struct writing *writing) {
    return is_jpeg_writing(writing) ? 2 : 0;
}

static void assemble(uint8_t *file, const struct writing *writing) {
    struct sink sink = {.size = 0};
    sink.data = file;
    size_t replaced = coded_bytes_replaced(writing);
    if (is_jpeg_writing(writing)) write_file_start(&sink, writing);
    put_bytes(&sink, writing->coded + replaced, writing->coded_size - replaced);
}

static void deliver_to_host(void *argument, size_t index) {
    struct writing *writing = ((struct writing **)argument)[index];
    if (writing->result->status >= 0 && !is_on_device(writing)) {
        assemble((uint8_t *)writing->file->data + writing->file->offset, writing);
    }
    free(writing->coded);
    writing->coded = NULL;
}

static jp_status deliver_to_device(struct queue *lane, const struct writing *writing) {
    const jp_file *file = writing->file;
    uint8_t *bytes = malloc(file->size);
    if (!bytes) return FAIL(JP_ERROR_MEMORY, "no host memory for a file");
    assemble(bytes, writing);
    struct address target = lane->device->backend->address(file->data, file->offset);
    jp_status status = queue_upload(lane, target, bytes, file->size), waited = queue_wait(lane);
    free(bytes);
    return status < 0 ? status : waited;
}

jp_status deliver_coded(const struct part *part, struct writing **writings) {
    for (size_t i = 0; i < part->tasks.count; i++) {
        struct writing *writing = writings[i];
        if (writing->result->status < 0) continue;
        if (claim_file(writing, writing->metadata_size + writing->coded_size -
                                    coded_bytes_replaced(writing)) &&
            is_on_device(writing)) {
            TRY(deliver_to_device(part->workspace.lane, writing));
        }
    }
    run_loop(part->workspace.threads, deliver_to_host, writings, part->tasks.count, 1);
    return JP_OK;
}

void start_delivery(struct part *part, const struct encoding_part *encoding) {
    release_device_memory(part, 0);
    describe_delivery(encoding, &part->loop);
    start_loop(part);
}
