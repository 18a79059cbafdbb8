#include "pipeline/resize.h"

#include <string.h>

#include "cpu/resize/resize.h"
#include "gpu/resize/resize.h"
#include "pipeline/context.h"
#include "pipeline/part.h"

/* Enough for the weights of a 4k image's resize with any filter. */
enum { KEPT_BYTES = 512 << 10 };

struct resize_call {
    struct resize_task *tasks;
    struct kept_table *kept; /* for a lone task whose table is to stay */
    bool is_kept;            /* it is there already */
};

jp_status run_resizes(struct part *part, struct table *table, struct resize_task *tasks,
                      size_t count, jp_plane middles) {
    jp_context *context = part->context;
    struct resize_batch batch = {tasks, count, &part->lane.weights};
    return context->device ? gpu_resize(table, batch, middles)
                           : cpu_resize(&context->threads, batch);
}

static struct need need_of(const void *argument, size_t index) {
    const struct resize_call *call = argument;
    const struct resize_task *task = &call->tasks[index];
    if (call->is_kept) return (struct need){0};
    return (struct need){.work.device = resize_table_bytes(task),
                         .data.device = resize_middle_bytes(task)};
}

/* A kept table is uploaded on the stream itself, behind the resizes that read the last one. */
static jp_status run(const void *argument, struct part *part, struct table *table, size_t first,
                     size_t end) {
    const struct resize_call *call = argument;
    if (call->kept) {
        table->memory = call->kept->memory.planes[0], table->size = KEPT_BYTES;
        table->uploads = table->target;
    }
    return run_resizes(part, table, call->tasks + first, end - first, part->pictures);
}

/* A lone resize takes less time than the upload of its table, and callers tend to repeat one
 * size. Returns null if it cannot stay. */
static struct kept_table *claim_kept_table(jp_stream *stream, const struct resize_task *task) {
    struct kept_table *kept = &stream->kept_table;
    if (!stream->context->device || resize_middle_bytes(task) ||
        resize_table_bytes(task) > KEPT_BYTES || atomic_exchange(&kept->in_use, true)) {
        return NULL;
    }
    if (!kept->memory.owner) {
        kept->memory = (jp_image){.width = KEPT_BYTES, .height = 1, .format = JP_FORMAT_GRAY};
        kept->filled = false;
        pool_alloc_image(stream, &kept->memory, true);
    }
    if (kept->memory.owner) return kept;
    kept->in_use = false;
    return NULL;
}

void drop_kept_table(jp_stream *stream) {
    struct kept_table *kept = &stream->kept_table;
    if (atomic_exchange(&kept->in_use, true)) return;
    pool_free_image(&kept->memory, false);
    kept->in_use = false;
}

jp_status resize_on_stream(jp_stream *stream, struct resize_task *tasks, size_t count) {
    struct resize_call call = {tasks, count == 1 ? claim_kept_table(stream, tasks) : NULL, false};
    struct kept_table *kept = call.kept;
    if (kept) {
        struct lone_resize lone;
        describe_lone_resize(stream->context->device, tasks, &lone);
        call.is_kept =
            kept->filled && !memcmp((uint8_t *)&lone, (uint8_t *)&kept->resize, sizeof lone);
        memcpy(&kept->resize, &lone, sizeof lone);
    }
    jp_status status =
        count ? run_items(stream, &(struct items){&call, count, need_of, run}) : JP_OK;
    if (kept) kept->filled = status == JP_OK, kept->in_use = false;
    return status;
}
