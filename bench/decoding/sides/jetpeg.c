/* jetpeg through its public header: caller threads with a stream each, on one context. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jetpeg.h>

#include "check.h"
#include "ring.h"
#include "side.h"

/* A stream takes turns among its workspaces, and each must have grown before timing starts. */
enum { DEVICE_WARM_UP_CALLS = 3 };
enum { SMALL_FILE_SIZE = 256 * 1000 };

typedef struct {
    ring ring;
    size_t batch;
    jp_context *context;
    jp_stream *stream;
    void *pinned_input;
    jp_source *sources;
    jp_image *images;
    jp_result *results;
    jp_image host_scratch; /* as large as the largest output; made by `poison` */
} worker;

/* A configuration that is too large for the device is no fault of the library. */
static bool succeeded(jp_status status, verdict *result) {
    if (status >= 0) return true;
    return reject(result, status == JP_ERROR_MEMORY ? OUTCOME_SKIPPED : OUTCOME_FAILED, "%s: %s",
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
    self->context = job->handle;
    self->sources = allocate(setup->slots, sizeof *self->sources);
    self->images = allocate(setup->slots, sizeof *self->images);
    self->results = allocate(setup->slots, sizeof *self->results);
    if (succeeded(jp_stream_create(self->context, &self->stream), result) &&
        (!setup->pinned || pin_input(self, result))) {
        fill_slots(self, result);
    }
    return self;
}

static bool run(void *state, size_t first_slot, verdict *result) {
    static const jp_decode_options options = {.struct_size = sizeof options,
                                              .ignore_orientation = true};
    worker *self = state;
    const jp_status status =
        jp_decode(self->stream, self->sources + first_slot, self->images + first_slot,
                  self->results + first_slot, self->batch, &options);
    return succeeded(status, result) && succeeded(jp_stream_wait(self->stream), result);
}

/* The poison crosses the bus once and spreads on the device, which is much the faster. */
static bool poison(void *state, verdict *result) {
    worker *self = state;
    jp_image source = tight_image(self->ring.largest, JP_MEMORY_DEVICE);
    self->host_scratch = tight_image(self->ring.largest, JP_MEMORY_PINNED);
    if (!succeeded(jp_image_alloc(self->stream, &source), result) ||
        !succeeded(jp_image_alloc(self->stream, &self->host_scratch), result)) {
        return false;
    }
    memset(host_pixels(&self->host_scratch), POISON_BYTE, rgb_size(self->ring.largest));
    jp_status status = jp_image_copy(self->stream, &self->host_scratch, &source);
    for (size_t i = 0; i < self->ring.count && status == JP_OK; i++) {
        const jp_image from = borrow(&source, self->ring.slots[i].photo);
        status = jp_image_copy(self->stream, &from, &self->images[i]);
    }
    return succeeded(status, result) && succeeded(jp_stream_wait(self->stream), result);
}

static bool check(void *state, findings *found, verdict *result) {
    const worker *self = state;
    for (size_t i = 0; i < self->ring.count; i++) {
        const photo *file = self->ring.slots[i].photo;
        const jp_image copy = borrow(&self->host_scratch, file);
        if (!succeeded(jp_image_copy(self->stream, &self->images[i], &copy), result) ||
            !succeeded(jp_stream_wait(self->stream), result) ||
            !check_pixels(file, host_pixels(&copy), 0, found, result)) {
            return false;
        }
        found->gpu_route += self->results[i].route == JP_ROUTE_GPU;
        found->cpu_route += self->results[i].route == JP_ROUTE_CPU;
    }
    return true;
}

static void stop(void *state) {
    worker *self = state;
    jp_stream_destroy(self->stream);
    if (self->pinned_input) jp_pinned_free(self->context, self->pinned_input);
    free(self->results);
    free(self->images);
    free(self->sources);
    ring_free(&self->ring);
    free(self);
}

static bool create_context(decode_job *job, verdict *result) {
    const jp_context_options options = {.struct_size = sizeof options,
                                        .device = job->side->name,
                                        .threads = (uint32_t)job->host_threads};
    jp_context *context = NULL;
    if (!succeeded(jp_context_create(&options, &context), result)) return false;
    job->handle = context;
    return true;
}

static bool open_side(decode_job *job, char description[TEXT_SIZE], verdict *result) {
    if (!create_context(job, result)) return false;
    const jp_device_info *device = jp_context_device(job->handle);
    snprintf(description, TEXT_SIZE, "jetpeg %s on %s, %s", jp_version(), device->id, device->name);
    return true;
}

static void close_side(void *handle) {
    jp_context_destroy(handle);
}

/* A context's peak never falls, so this takes a context of its own. */
static memory_use measure_memory(const decode_job *job, const config *setup) {
    memory_use use = {0};
    decode_job cold = *job;
    if (!create_context(&cold, &use.verdict)) return use;

    worker *self = start(&cold, setup, 0, &use.verdict);
    jp_stats before = {0};
    for (int call = 0; call <= DEVICE_WARM_UP_CALLS && use.verdict.outcome == OUTCOME_OK; call++) {
        before = jp_context_stats(cold.handle);
        run(self, 0, &use.verdict);
    }
    const jp_stats after = jp_context_stats(cold.handle);
    use.device_bytes = after.peak_workspace_bytes;
    use.warm_allocations = after.allocations - before.allocations;
    stop(self);
    close_side(cold.handle);
    return use;
}

static const task decode = {start, run, poison, check, stop};

static const grid_point grid[] = {
    {1, 256, 256, 0},   {2, 256, 256, 0},   {4, 256, 256, 0},   {8, 256, 256, SMALL_FILE_SIZE},
    {1, 1024, 1000, 0}, {2, 1024, 1000, 0}, {4, 1024, 1000, 0}, {8, 1024, 256, SMALL_FILE_SIZE},
    {1, 1024, 4000, 0},
};

#define DEVICE_SIDE(device)                                                                        \
    {                                                                                              \
        .name = (device), .kind = SIDE_JETPEG_DEVICE, .decode = &decode,                           \
        .warm_up_calls = DEVICE_WARM_UP_CALLS, .grid = grid, .grid_size = COUNT_OF(grid),          \
        .open = open_side, .close = close_side, .measure_memory = measure_memory                   \
    }

const side jetpeg_cuda_side = DEVICE_SIDE("cuda");
const side jetpeg_opencl_side = DEVICE_SIDE("opencl");

const side jetpeg_cpu_side = {
    .name = "cpu",
    .kind = SIDE_JETPEG_CPU,
    .decode = &decode,
    .warm_up_calls = 1,
    .open = open_side,
    .close = close_side,
};
