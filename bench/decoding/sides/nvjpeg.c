/* nvJPEG with its default, fastest flags: threads with a state and a stream each, on one handle. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "nvidia.h"
#include "ring.h"
#include "side.h"

enum { WARM_UP_CALLS = 2 };
/* GPU_HYBRID leaves Huffman decoding to the CPU in batches of up to 100. */
enum { GPU_HUFFMAN_BATCH = 128 };

typedef struct {
    ring ring;
    size_t files;
    bool batched;
    nvjpegHandle_t handle;
    nvjpegJpegState_t state;
    cudaStream_t stream;
    void *pinned_input, *output;
    const unsigned char **data;
    size_t *sizes;
    nvjpegImage_t *images;
} worker;

static bool create_state(worker *self, const decode_job *job, const config *setup,
                         verdict *result) {
    if (!NVJPEG_OK(result, nvjpegJpegStateCreate, self->handle, &self->state)) {
        return false;
    }
    if (!self->batched) return true;
    const int cpu_threads = (int)larger(job->host_threads / setup->threads, 1);
    return NVJPEG_OK(result, nvjpegDecodeBatchedInitialize, self->handle, self->state,
                     (int)setup->batch, cpu_threads, NVJPEG_OUTPUT_RGBI);
}

static bool pin_input(worker *self, verdict *result) {
    const size_t size = self->ring.input_size;
    if (!cuda_ok(cudaMallocHost(&self->pinned_input, size), result)) return false;
    memcpy(self->pinned_input, self->ring.input, size);
    return true;
}

static void fill_slots(worker *self) {
    const uint8_t *input = self->pinned_input ? self->pinned_input : self->ring.input;
    for (size_t i = 0; i < self->ring.count; i++) {
        const ring_slot *slot = &self->ring.slots[i];
        self->data[i] = input + slot->input_offset;
        self->sizes[i] = slot->photo->size;
        self->images[i].channel[0] = (unsigned char *)self->output + slot->output_offset;
        self->images[i].pitch[0] = rgb_pitch(slot->photo);
    }
}

static void *start(const void *argument, const config *setup, size_t thread, verdict *result) {
    const decode_job *job = argument;
    worker *self = allocate(1, sizeof *self);
    self->ring = ring_create(job->set, setup, thread);
    self->files = smaller(job->set->count, setup->slots);
    /* nvjpegDecode is the call for one image, but only the batched call reaches the engines. */
    self->batched = setup->batch > 1 || job->side->variant == NVJPEG_BACKEND_HARDWARE;
    self->handle = job->handle;
    self->data = allocate(setup->slots, sizeof *self->data);
    self->sizes = allocate(setup->slots, sizeof *self->sizes);
    self->images = allocate(setup->slots, sizeof *self->images);
    if (cuda_ok(cudaMalloc(&self->output, self->ring.output_size), result) &&
        cuda_ok(cudaStreamCreateWithFlags(&self->stream, cudaStreamNonBlocking), result) &&
        (!setup->pinned || pin_input(self, result)) && create_state(self, job, setup, result)) {
        fill_slots(self);
    }
    return self;
}

static bool submit(worker *self, size_t slot, verdict *result) {
    if (self->batched) {
        return NVJPEG_OK(result, nvjpegDecodeBatched, self->handle, self->state, self->data + slot,
                         self->sizes + slot, self->images + slot, self->stream);
    }
    return NVJPEG_OK(result, nvjpegDecode, self->handle, self->state, self->data[slot],
                     self->sizes[slot], NVJPEG_OUTPUT_RGBI, &self->images[slot], self->stream);
}

static bool run(void *state, size_t first_slot, verdict *result) {
    worker *self = state;
    return submit(self, first_slot, result) && cuda_ok(cudaStreamSynchronize(self->stream), result);
}

static bool poison(void *state, verdict *result) {
    worker *self = state;
    return cuda_ok(cudaMemsetAsync(self->output, POISON_BYTE, self->ring.output_size, self->stream),
                   result) &&
           cuda_ok(cudaStreamSynchronize(self->stream), result);
}

/* Checks the last copy of each file. */
static bool check(void *state, findings *found, verdict *result) {
    const worker *self = state;
    uint8_t *rgb = allocate(rgb_size(self->ring.largest), 1);
    bool ok = true;
    for (size_t i = self->ring.count - self->files; i < self->ring.count && ok; i++) {
        const photo *file = self->ring.slots[i].photo;
        const void *output = self->images[i].channel[0];
        ok = cuda_ok(cudaMemcpy(rgb, output, rgb_size(file), cudaMemcpyDeviceToHost), result) &&
             check_pixels(file, rgb, INEXACT_TOLERANCE, found, result);
    }
    free(rgb);
    return ok;
}

static void stop(void *state) {
    worker *self = state;
    /* A call that failed half way can have left work on the stream. */
    if (self->stream) cudaStreamSynchronize(self->stream);
    if (self->state) nvjpegJpegStateDestroy(self->state);
    if (self->stream) cudaStreamDestroy(self->stream);
    if (self->pinned_input) cudaFreeHost(self->pinned_input);
    cudaFree(self->output);
    free(self->images);
    free(self->sizes);
    free(self->data);
    ring_free(&self->ring);
    free(self);
}

static bool open_side(decode_job *job, verdict *result) {
    const nvjpegBackend_t backend = (nvjpegBackend_t)job->side->variant;
    nvjpegHandle_t handle = NULL;
    if (!cuda_ok(cudaSetDevice(0), result) ||
        !NVJPEG_OK(result, nvjpegCreateEx, backend, NULL, NULL, NVJPEG_FLAGS_DEFAULT, &handle)) {
        return false;
    }
    job->handle = handle;
    return true;
}

static void describe(decode_job *job, char description[TEXT_SIZE]) {
    struct cudaDeviceProp device = {0};
    cudaGetDeviceProperties(&device, 0);
    job->device_bytes = device.totalGlobalMem;
    int major = 0, minor = 0, patch = 0;
    nvjpegGetProperty(MAJOR_VERSION, &major);
    nvjpegGetProperty(MINOR_VERSION, &minor);
    nvjpegGetProperty(PATCH_LEVEL, &patch);
    snprintf(description, TEXT_SIZE, "nvJPEG %d.%d.%d on %.128s", major, minor, patch, device.name);
}

static void close_side(void *handle) {
    nvjpegDestroy(handle);
}

/* Asks the driver, since allocator hooks would miss what nvJPEG takes in other ways. So the figure
 * is as coarse as the driver's pages, and other programs on the GPU can disturb it. */
static memory_use measure_memory(const decode_job *job, const config *setup, verdict *result) {
    memory_use use = {0};
    decode_job cold = *job;
    size_t free_before = 0, free_after = 0, total = 0;
    if (!cuda_ok(cudaMemGetInfo(&free_before, &total), result) || !open_side(&cold, result)) {
        return use;
    }
    worker *self = start(&cold, setup, 0, result);
    if (result->outcome == OUTCOME_OK && run(self, 0, result) &&
        cuda_ok(cudaMemGetInfo(&free_after, &total), result)) {
        use.device_bytes = free_before - smaller(free_before, free_after + self->ring.output_size);
    }
    stop(self);
    close_side(cold.handle);
    return use;
}

static const task decode = {start, run, poison, check, stop, NULL};

static const grid_point decode_grid[] = {{8, 1, 0, ANY_SET}, {16, 1, 0, ANY_SET}};

/* More batching threads than these were slower on an H100, and take seconds to set up. */
static const grid_point gpu_hybrid_grid[] = {
    {1, 256, 1000, ANY_SET},  {2, 512, 2000, ANY_SET},  {4, 256, 1000, ANY_SET},
    {1, 1024, 7000, ANY_SET}, {4, 1024, 1000, ANY_SET}, {8, 1024, 100, ANY_SET},
};

static const grid_point hardware_grid[] = {{1, 256, 500, ANY_SET},
                                           {4, 64, 250, ANY_SET},
                                           {2, 256, 1000, ANY_SET},
                                           {1, 1024, 4000, ANY_SET}};

enum { NVJPEG_ROWS = EVERY_ROW & ~ONE_CALLER_ROWS };

#define NVJPEG_SIDE(backend, points)                                                               \
    .kind = SIDE_NVJPEG, .variant = (backend), .decode = &decode, .warm_up_calls = WARM_UP_CALLS,  \
    .grid = (points), .grid_size = COUNT_OF(points), .open = open_side, .close = close_side,       \
    .describe = describe

const side nvjpeg_decode_side = {
    .name = "nvjpeg-decode",
    .rows = NVJPEG_ROWS & ~ROW_BIT(ROW_MEMORY),
    NVJPEG_SIDE(NVJPEG_BACKEND_DEFAULT, decode_grid),
};

const side nvjpeg_gpu_hybrid_side = {
    .name = "nvjpeg-gpu-hybrid",
    .rows = NVJPEG_ROWS,
    NVJPEG_SIDE(NVJPEG_BACKEND_GPU_HYBRID, gpu_hybrid_grid),
    .min_batch = GPU_HUFFMAN_BATCH,
    .measure_memory = measure_memory,
};

const side nvjpeg_hardware_side = {
    .name = "nvjpeg-hardware",
    .rows = NVJPEG_ROWS,
    NVJPEG_SIDE(NVJPEG_BACKEND_HARDWARE, hardware_grid),
    .measure_memory = measure_memory,
};
