#include "pipeline/output_files.h"

#include "base/options.h"
#include "pipeline/context.h"

static struct task *task_of(const struct order *order) {
    return HOLDER_OF(order->result, struct task, result);
}

static bool is_on_device(const struct order *order) {
    return task_of(order)->request->context->device && order->file->memory == JP_MEMORY_DEVICE;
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

void discard_file(struct order *order) {
    if (order->allocated) pool_free_file(order->file);
    free(order->coded);
    order->coded = NULL, order->allocated = order->done = false;
}

void restart_file(struct order *order) {
    discard_file(order);
    order->file->size = 0;
}

static jp_status provide_room(jp_stream *stream, jp_file *file, size_t size) {
    if (!file->data) return pool_alloc_file(stream, file, size);
    if (size <= file->capacity) return JP_OK;
    file->size = size;
    return FAIL(JP_ERROR_LIMIT, "the file needs %zu bytes, but its capacity is %zu", size,
                file->capacity);
}

bool claim_file(struct order *order, size_t size) {
    struct task *task = task_of(order);
    bool wanted = !order->file->data;
    jp_status status = provide_room(task->request->stream, order->file, size);
    order->done = true;
    if (status < 0) {
        task_fail(task, status);
        return false;
    }
    order->allocated = wanted, order->file->size = size;
    return true;
}

/* A JPEG file's start takes the place of libjpeg-turbo's SOI. */
static size_t coded_bytes_replaced(const struct order *order) {
    return is_jpeg_order(order) ? 2 : 0;
}

static void assemble(uint8_t *file, const struct order *order) {
    struct sink sink = {.size = 0};
    sink.data = file;
    size_t replaced = coded_bytes_replaced(order);
    if (is_jpeg_order(order)) write_file_start(&sink, order);
    put_bytes(&sink, order->coded + replaced, order->coded_size - replaced);
}

static void deliver_to_host(void *argument, size_t index) {
    struct order *order = ((struct order **)argument)[index];
    if (order->result->status >= 0 && !is_on_device(order)) {
        assemble((uint8_t *)order->file->data + order->file->offset, order);
    }
    free(order->coded);
    order->coded = NULL;
}

static jp_status deliver_to_device(struct queue *lane, const struct order *order) {
    const jp_file *file = order->file;
    uint8_t *bytes = malloc(file->size);
    if (!bytes) return FAIL(JP_ERROR_MEMORY, "no host memory for a file");
    assemble(bytes, order);
    struct address target = lane->device->backend->address(file->data, file->offset);
    jp_status status = queue_upload(lane, target, bytes, file->size), waited = queue_wait(lane);
    free(bytes);
    return status < 0 ? status : waited;
}

jp_status deliver_coded(const struct part *part, struct order **orders) {
    for (size_t i = 0; i < part->tasks.count; i++) {
        struct order *order = orders[i];
        if (order->result->status < 0) continue;
        if (claim_file(order,
                       order->metadata_size + order->coded_size - coded_bytes_replaced(order)) &&
            is_on_device(order)) {
            TRY(deliver_to_device(part->workspace.lane, order));
        }
    }
    run_loop(part->workspace.threads, deliver_to_host, orders, part->tasks.count, 1);
    return JP_OK;
}

void start_delivery(struct part *part, const struct encoding_part *encoding) {
    release_device_memory(part, 0);
    describe_delivery(encoding, &part->loop);
    start_loop(part);
}
