/* Contexts and pinned memory. */
#include "api/call.h"

#include "api/devices.h"

enum { MAX_THREADS = 1024 };

struct pinned_block {
    struct pinned_block *next;
    struct block block;
};

const char *jp_version(void) {
    return TEXT_OF(JP_VERSION_MAJOR) "." TEXT_OF(JP_VERSION_MINOR) "." TEXT_OF(JP_VERSION_PATCH);
}

static jp_status check_options(const jp_context_options *options) {
    if (!options->device_allocator.alloc != !options->device_allocator.free ||
        !options->pinned_allocator.alloc != !options->pinned_allocator.free) {
        return FAIL(JP_ERROR_ARGUMENT, "an allocator needs both alloc and free");
    }
    if (options->opencl_context && options->cuda_context) {
        return FAIL(JP_ERROR_ARGUMENT, "there is both an OpenCL and a CUDA context to work in");
    }
    if (options->threads > MAX_THREADS) {
        return FAIL(JP_ERROR_ARGUMENT, "the limit is %d threads", MAX_THREADS);
    }
    return JP_OK;
}

static jp_status open_context(jp_context *context, const jp_context_options *options) {
    TRY(open_device(options, &context->device));
    context->info = context->device ? context->device->info : cpu_info();
    call_begin(context, "jetpeg: jp_context_create");
    jp_status status = call_end(context, context_open(context, options));
    if (status < 0 && context->device) context->device->backend->close(context->device);
    return status;
}

jp_status jp_context_create(const jp_context_options *given, jp_context **context) {
    jp_context_options options;
    if (!context) return FAIL(JP_ERROR_ARGUMENT, "the place for the context is null");
    *context = NULL;
    TRY(read_options(&options, sizeof options, SIZE_THROUGH(jp_context_options, opencl_context),
                     given));
    TRY(check_options(&options));
    jp_context *made = calloc(1, sizeof *made);
    if (!made) return FAIL(JP_ERROR_MEMORY, "no host memory for a context");
    jp_status status = open_context(made, &options);
    if (status < 0) {
        free(made);
        return status;
    }
    *context = made;
    return JP_OK;
}

void jp_context_destroy(jp_context *context) {
    if (!context) return;
    call_begin(context, "jetpeg: jp_context_destroy");
    context_close(context);
    call_end(context, JP_OK);
    if (context->device) context->device->backend->close(context->device);
    free(context);
}

const jp_device_info *jp_context_device(const jp_context *context) {
    return context ? &context->info : NULL;
}

void *jp_context_native(const jp_context *context) {
    return context && context->device ? context->device->native : NULL;
}

jp_stats jp_context_stats(const jp_context *context) {
    if (!context) return (jp_stats){0};
    const struct memory *memory = &context->memory;
    const struct counters *counters = &context->counters;
    return (jp_stats){.workspace_bytes = memory->held[FOR_WORKSPACE],
                      .peak_workspace_bytes = memory->peak_workspace,
                      .staging_bytes = memory->held[FOR_STAGING],
                      .pool_bytes = memory->held[FOR_IMAGES],
                      .allocations = memory->allocations,
                      .launches = context->device ? context->device->launches : 0,
                      .copied_input_bytes = counters->copied_input_bytes,
                      .requests = counters->requests,
                      .parts = counters->parts,
                      .merged_parts = counters->merged_parts,
                      .gpu_images = counters->images[JP_ROUTE_GPU],
                      .cpu_images = counters->images[JP_ROUTE_CPU],
                      .hybrid_images = counters->images[JP_ROUTE_HYBRID],
                      .hardware_images = counters->images[JP_ROUTE_HARDWARE]};
}

void jp_context_release_memory(jp_context *context) {
    if (!context) return;
    call_begin(context, "jetpeg: jp_context_release_memory");
    context_release_memory(context);
    call_end(context, JP_OK);
}

jp_status jp_pinned_alloc(jp_context *context, size_t size, void **memory) {
    if (!context || !memory) return FAIL(JP_ERROR_ARGUMENT, "the context or the place is null");
    *memory = NULL;
    if (!size) return FAIL(JP_ERROR_ARGUMENT, "the size is zero");
    struct pinned_block *pinned = malloc(sizeof *pinned);
    if (!pinned) return FAIL(JP_ERROR_MEMORY, "no host memory for a pinned block");
    pinned->block = (struct block){.kind = JP_MEMORY_PINNED, .purpose = FOR_CALLER};
    device_enter(context->device);
    jp_status status = block_alloc(&context->memory, &pinned->block, size);
    device_leave(context->device);
    if (status < 0) {
        free(pinned);
        return status;
    }
    *memory = pinned->block.data;
    mutex_lock(&context->pinned_lock);
    pinned->next = context->pinned_blocks;
    context->pinned_blocks = pinned;
    mutex_unlock(&context->pinned_lock);
    return JP_OK;
}

void jp_pinned_free(jp_context *context, void *memory) {
    if (!context) return;
    mutex_lock(&context->pinned_lock);
    struct pinned_block **link = &context->pinned_blocks;
    while (*link && (*link)->block.data != memory) link = &(*link)->next;
    struct pinned_block *pinned = *link;
    if (pinned) *link = pinned->next;
    mutex_unlock(&context->pinned_lock);
    if (!pinned) return;
    device_enter(context->device);
    block_free(&context->memory, &pinned->block);
    device_leave(context->device);
    free(pinned);
}
