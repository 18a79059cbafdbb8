/* jetpeg through its public header: caller threads with a stream each, on one context. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jetpeg.h>

#include "check.h"
#include "ring.h"
#include "side.h"

/* Workspace grows over the first calls, which must be before timing starts. */
enum { DEVICE_WARM_UP_CALLS = 3 };

typedef struct {
    ring ring;
    size_t batch, in_work;
    jp_decode_options options;
    jp_context *context;
    jp_stream *stream;
    void *pinned_input;
    jp_source *sources;
    jp_image *images;
    jp_result *results;
    jp_request **requests; /* by slot; null unless in work */
    jp_stats before_timing;
} worker;

/* A configuration that is too large for the device or the queue is no fault of the library. */
static bool succeeded(jp_status status, verdict *result) {
    if (status >= 0) return true;
    const bool too_large = status == JP_ERROR_MEMORY || status == JP_ERROR_BUSY;
    return reject(result, too_large ? OUTCOME_SKIPPED : OUTCOME_FAILED, "%s: %s",
                  jp_status_name(status), jp_last_error());
}

static jp_image tight_image(const photo *file, jp_memory memory) {
    return (jp_image){.width = file->width,
                      .height = file->height,
                      .format = JP_FORMAT_RGB,
                      .memory = memory,
                      .planes = {{.pitch = rgb_pitch(file)}}};
}

/* An image of the file's size, in the memory of one that is at least as large. */
static jp_image borrow(const jp_image *scratch, const photo *file) {
    jp_image image = tight_image(file, scratch->memory);
    image.planes[0].data = scratch->planes[0].data;
    image.planes[0].offset = scratch->planes[0].offset;
    return image;
}

static uint8_t *host_pixels(const jp_image *image) {
    return (uint8_t *)image->planes[0].data + image->planes[0].offset;
}

static bool pin_input(worker *self, verdict *result) {
    const size_t size = self->ring.input_size;
    if (!succeeded(jp_pinned_alloc(self->context, size, &self->pinned_input), result)) return false;
    memcpy(self->pinned_input, self->ring.input, size);
    return true;
}

static void fill_slots(worker *self, verdict *result) {
    const uint8_t *input = self->pinned_input ? self->pinned_input : self->ring.input;
    for (size_t i = 0; i < self->ring.count; i++) {
        const ring_slot *slot = &self->ring.slots[i];
        self->sources[i] =
            (jp_source){.data = input + slot->input_offset, .size = slot->photo->size};
        self->images[i] = tight_image(slot->photo, JP_MEMORY_DEVICE);
        if (!succeeded(jp_image_alloc(self->stream, &self->images[i]), result)) return;
    }
}

static void *start(const void *argument, const config *setup, size_t thread, verdict *result) {
    const decode_job *job = argument;
    worker *self = allocate(1, sizeof *self);
    self->ring = ring_create(job->set, setup, thread);
    self->batch = setup->batch;
    self->in_work = setup->in_work;
    self->options = (jp_decode_options){.struct_size = sizeof self->options,
                                        .route = (jp_route)job->side->variant,
                                        .ignore_orientation = true};
    self->context = job->handle;
    self->sources = allocate(setup->slots, sizeof *self->sources);
    self->images = allocate(setup->slots, sizeof *self->images);
    self->results = allocate(setup->slots, sizeof *self->results);
    self->requests = allocate(setup->slots, sizeof(jp_request *));
    if (succeeded(jp_stream_create(self->context, &self->stream), result) &&
        (!setup->pinned || pin_input(self, result))) {
        fill_slots(self, result);
    }
    return self;
}

static bool await_request(worker *self, size_t slot, verdict *result) {
    if (!self->requests[slot]) return true;
    const bool ok = succeeded(jp_request_wait(self->requests[slot], -1), result);
    jp_request_free(self->requests[slot]);
    self->requests[slot] = NULL;
    return ok;
}

/* The new request takes the place of the oldest. */
static bool submit_request(worker *self, size_t slot, verdict *result) {
    const size_t oldest = (slot + self->ring.count - self->in_work) % self->ring.count;
    return await_request(self, oldest, result) &&
           succeeded(jp_submit_decode(self->stream, &self->sources[slot], &self->images[slot],
                                      &self->results[slot], 1, &self->options, NULL,
                                      &self->requests[slot]),
                     result);
}

/* A request can end while its last kernel is still queued, so this also waits for the stream. */
static bool finish(void *state, verdict *result) {
    worker *self = state;
    if (!self->in_work) return true;
    for (size_t slot = 0; slot < self->ring.count; slot++) {
        if (!await_request(self, slot, result)) return false;
    }
    return succeeded(jp_stream_wait(self->stream), result);
}

static bool run(void *state, size_t first_slot, verdict *result) {
    worker *self = state;
    if (self->in_work) return submit_request(self, first_slot, result);
    const jp_status status =
        jp_decode(self->stream, self->sources + first_slot, self->images + first_slot,
                  self->results + first_slot, self->batch, &self->options);
    /* A route that is asked for by name does not exist everywhere, nor take every file. */
    if (status == JP_ERROR_UNSUPPORTED && self->options.route != JP_ROUTE_AUTO) {
        return reject(result, OUTCOME_SKIPPED, "%s", jp_last_error());
    }
    return succeeded(status, result) && succeeded(jp_stream_wait(self->stream), result);
}

/* As large as the largest output. It is freed with the stream. */
static bool allocate_scratch(const worker *self, jp_memory memory, jp_image *scratch,
                             verdict *result) {
    *scratch = tight_image(self->ring.largest, memory);
    return succeeded(jp_image_alloc(self->stream, scratch), result);
}

/* The poison crosses the bus once and spreads on the device, which is much the faster. */
static bool poison(void *state, verdict *result) {
    worker *self = state;
    self->before_timing = jp_context_stats(self->context);
    jp_image pinned, source;
    if (!allocate_scratch(self, JP_MEMORY_PINNED, &pinned, result) ||
        !allocate_scratch(self, JP_MEMORY_DEVICE, &source, result)) {
        return false;
    }
    memset(host_pixels(&pinned), POISON_BYTE, rgb_size(self->ring.largest));
    jp_status status = jp_image_copy(self->stream, &pinned, &source);
    for (size_t i = 0; i < self->ring.count && status == JP_OK; i++) {
        const jp_image from = borrow(&source, self->ring.slots[i].photo);
        status = jp_image_copy(self->stream, &from, &self->images[i]);
    }
    return succeeded(status, result) && succeeded(jp_stream_wait(self->stream), result);
}

static uint64_t finished_images(const jp_stats *stats) {
    return stats->gpu_images + stats->cpu_images + stats->hybrid_images + stats->hardware_images;
}

static grouping timed_grouping(const worker *self) {
    const jp_stats now = jp_context_stats(self->context), *before = &self->before_timing;
    return (grouping){.images = finished_images(&now) - finished_images(before),
                      .parts = now.parts - before->parts,
                      .merged_parts = now.merged_parts - before->merged_parts};
}

static bool check(void *state, findings *found, verdict *result) {
    const worker *self = state;
    const size_t tolerance = self->options.route == JP_ROUTE_HARDWARE ? INEXACT_TOLERANCE : 0;
    found->grouping = timed_grouping(self);
    jp_image pinned;
    if (!allocate_scratch(self, JP_MEMORY_PINNED, &pinned, result)) return false;
    for (size_t i = 0; i < self->ring.count; i++) {
        const photo *file = self->ring.slots[i].photo;
        const jp_image copy = borrow(&pinned, file);
        if (!succeeded(jp_image_copy(self->stream, &self->images[i], &copy), result) ||
            !succeeded(jp_stream_wait(self->stream), result) ||
            !check_pixels(file, host_pixels(&copy), tolerance, found, result)) {
            return false;
        }
        found->by_route[self->results[i].route]++;
    }
    return true;
}

static void stop(void *state) {
    worker *self = state;
    for (size_t slot = 0; slot < self->ring.count; slot++) jp_request_free(self->requests[slot]);
    jp_stream_destroy(self->stream);
    if (self->pinned_input) jp_pinned_free(self->context, self->pinned_input);
    free(self->requests);
    free(self->results);
    free(self->images);
    free(self->sources);
    ring_free(&self->ring);
    free(self);
}

static bool open_side(decode_job *job, verdict *result) {
    const bool is_route = job->side->variant != JP_ROUTE_AUTO;
    const jp_context_options options = {.struct_size = sizeof options,
                                        .device = is_route ? "cuda" : job->side->name,
                                        .threads = (uint32_t)job->host_threads,
                                        .memory_budget = job->memory_budget};
    jp_context *context = NULL;
    if (!succeeded(jp_context_create(&options, &context), result)) return false;
    job->handle = context;
    return true;
}

static void describe(decode_job *job, char description[TEXT_SIZE]) {
    const jp_device_info *device = jp_context_device(job->handle);
    if (device->backend != JP_BACKEND_CPU) job->device_bytes = device->memory;
    snprintf(description, TEXT_SIZE, "jetpeg %s on %s, %s", jp_version(), device->id, device->name);
}

static void close_side(void *handle) {
    jp_context_destroy(handle);
}

/* A context's peak never falls, so this takes a context of its own. */
static memory_use measure_memory(const decode_job *job, const config *setup, verdict *result) {
    memory_use use = {0};
    decode_job cold = *job;
    if (!open_side(&cold, result)) return use;

    worker *self = start(&cold, setup, 0, result);
    jp_stats before = {0};
    for (int call = 0; call <= DEVICE_WARM_UP_CALLS && result->outcome == OUTCOME_OK; call++) {
        before = jp_context_stats(cold.handle);
        run(self, 0, result);
    }
    const jp_stats after = jp_context_stats(cold.handle);
    use.device_bytes = after.peak_workspace_bytes;
    use.warm_allocations = after.allocations - before.allocations;
    stop(self);
    close_side(cold.handle);
    return use;
}

static const task decode = {start, run, poison, check, stop, finish};

/* A batch of progressive files takes as long as its largest, so their rate grows with the number
 * of images in work long after that of other files has stopped. */
static const grid_point grid[] = {
    {1, 256, 256, ANY_SET},
    {2, 256, 256, ANY_SET},
    {4, 256, 256, ANY_SET},
    {8, 256, 256, SMALL_FILES},
    {1, 1024, 1000, ANY_SET},
    {2, 1024, 1000, ANY_SET},
    {4, 1024, 1000, ANY_SET},
    {8, 1024, 256, SMALL_FILES},
    {1, 1024, 4000, ANY_SET},
    {4, 1024, 2000, WITH_PROGRESSIVE},
    {8, 1024, 1000, WITH_PROGRESSIVE},
    {2, 1024, 7000, WITH_PROGRESSIVE},
    {4, 1024, 7000, WITH_PROGRESSIVE},
};

#define JETPEG_CALLS .decode = &decode, .open = open_side, .close = close_side, .describe = describe
#define DEVICE_SIDE                                                                                \
    .kind = SIDE_JETPEG_DEVICE, .warm_up_calls = DEVICE_WARM_UP_CALLS, .grid = grid,               \
    .grid_size = COUNT_OF(grid), .measure_memory = measure_memory, JETPEG_CALLS

const side jetpeg_cuda_side = {.name = "cuda", .rows = EVERY_ROW, DEVICE_SIDE};

/* The hardware route is there to leave a GPU's cores free, and not to be the fastest. */
const side jetpeg_hardware_side = {
    .name = "hardware",
    .variant = JP_ROUTE_HARDWARE,
    .rows = ROW_BIT(ROW_MATRIX),
    DEVICE_SIDE,
};

const side jetpeg_opencl_side = {
    .name = "opencl",
    .rows = EVERY_ROW & ~ROW_BIT(ROW_MATRIX),
    DEVICE_SIDE,
};

const side jetpeg_cpu_side = {
    .name = "cpu",
    .kind = SIDE_JETPEG_CPU,
    .rows = EVERY_ROW & ~(ROW_BIT(ROW_ONE_THREAD) | ROW_BIT(ROW_PINNED) | ROW_BIT(ROW_MEMORY)),
    .warm_up_calls = 1,
    JETPEG_CALLS,
};
