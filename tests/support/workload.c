#include "workload.h"

#include <stdlib.h>
#include <string.h>

#include "recipe.h"
#include "reference.h"

/* The files from here on are not for the gpu route. */
enum { KERNEL_FILES = 3 };

/* Each decoded image is encoded, and then the warped one and the tensor. */
enum { OUTPUTS = WORKLOAD_FILES + 2 };

typedef struct run {
    jp_context *context;
    jp_stream *stream;
    void *pinned;
    jp_source sources[WORKLOAD_FILES];
    jp_image decoded[WORKLOAD_FILES], resized, warped, loaded;
    jp_file encoded[OUTPUTS];
    jp_result results[OUTPUTS];
} run;

static jp_status pin_first_file(run *state) {
    jp_source *source = &state->sources[0];
    jp_status status = jp_pinned_alloc(state->context, source->size, &state->pinned);
    if (status == JP_OK) source->data = memcpy(state->pinned, source->data, source->size);
    return status;
}

static jp_status decode_on_any_route(run *state) {
    return jp_decode(state->stream, state->sources, state->decoded, state->results, WORKLOAD_FILES,
                     NULL);
}

/* `auto` gives a lone progressive file to the host. */
static jp_status decode_with_kernels(run *state) {
    if (jp_context_device(state->context)->backend == JP_BACKEND_CPU) return JP_OK;
    const jp_decode_options options = {sizeof options, .route = JP_ROUTE_GPU};
    return jp_decode(state->stream, state->sources, state->decoded, state->results, KERNEL_FILES,
                     &options);
}

static jp_status resize_first_image(run *state) {
    jp_status status = jp_image_alloc(state->stream, &state->resized);
    return status < 0 ? status
                      : jp_resize(state->stream, state->decoded, &state->resized, NULL, 1, NULL);
}

static jp_status warp_resized_image(run *state) {
    const jp_matrix matrix = jp_rotation(10, 0, 5);
    jp_status status = jp_image_alloc(state->stream, &state->warped);
    return status < 0 ? status
                      : jp_warp(state->stream, &state->resized, &state->warped, &matrix, 1, NULL);
}

static jp_status mirror_warped_image(run *state) {
    const jp_orientation mirror = JP_ORIENT_MIRROR_LEFT_RIGHT;
    return jp_orient(state->stream, &state->warped, &state->warped, &mirror, 1);
}

/* The tensor's slots, one below the other, are one image. */
static jp_status load_tensor(run *state) {
    enum { SIDE = 16 };
    jp_image *slots = &state->loaded;
    *slots =
        (jp_image){.width = SIDE, .height = SIDE * WORKLOAD_FILES, .planes = {{.pitch = 3 * SIDE}}};
    jp_status status = jp_image_alloc(state->stream, slots);
    if (status < 0) return status;
    const jp_tensor tensor = {slots->planes[0].data, slots->planes[0].offset, .width = SIDE,
                              .height = SIDE};
    return jp_load(state->stream, state->sources, NULL, &tensor, state->results, WORKLOAD_FILES,
                   NULL);
}

static jp_status encode(run *state) {
    jp_image images[OUTPUTS] = {[WORKLOAD_FILES] = state->warped, state->loaded};
    jp_encoding encodings[OUTPUTS] = {0};
    for (size_t i = 0; i < WORKLOAD_FILES; i++) {
        images[i] = state->decoded[i];
        encodings[i] = (jp_encoding){.optimize = i % 3 == 1,
                                     .progressive = i % 3 == 2,
                                     .metadata_from = state->sources[i].data,
                                     .metadata_from_size = state->sources[i].size};
    }
    return jp_encode(state->stream, images, state->encoded, encodings, state->results, OUTPUTS,
                     NULL);
}

/* FNV-1a. */
static uint64_t digest_of(const jp_file *files) {
    uint64_t digest = 0xcbf29ce484222325;
    for (size_t i = 0; i < OUTPUTS; i++)
        for (size_t at = 0; at < files[i].size; at++)
            digest = (digest ^ ((const uint8_t *)files[i].data)[at]) * 0x100000001b3;
    return digest;
}

static jp_status run_steps(const workload *load, run *state, uint64_t *digest) {
    static jp_status (*const steps[])(run *) = {
        pin_first_file,     decode_on_any_route, decode_with_kernels, resize_first_image,
        warp_resized_image, mirror_warped_image, load_tensor,         encode};
    state->resized = state->warped = (jp_image){.width = 31, .height = 23};
    for (size_t i = 0; i < WORKLOAD_FILES; i++) {
        state->sources[i] = (jp_source){.data = load->files[i].data, .size = load->files[i].size};
        state->decoded[i].memory = i < KERNEL_FILES ? (jp_memory)i : JP_MEMORY_DEVICE;
    }
    for (size_t i = 0; i < OUTPUTS; i++)
        state->encoded[i].memory = i % 2 ? JP_MEMORY_HOST : JP_MEMORY_PINNED;
    jp_status status = JP_OK;
    for (size_t i = 0; i < COUNT(steps) && status == JP_OK; i++) status = steps[i](state);
    if (status == JP_OK) *digest = digest_of(state->encoded);
    jp_status waited = jp_stream_wait(state->stream);
    for (size_t i = 0; i < WORKLOAD_FILES; i++) jp_image_free(&state->decoded[i]);
    for (size_t i = 0; i < OUTPUTS; i++) jp_file_free(&state->encoded[i]);
    jp_image_free(&state->loaded);
    jp_image_free(&state->resized);
    jp_image_free(&state->warped);
    jp_pinned_free(state->context, state->pinned);
    return waited < 0 ? waited : status;
}

jp_status workload_run(const workload *load, jp_context *context, jp_stream *stream) {
    uint64_t digest = 0;
    jp_status status = run_steps(load, &(run){.context = context, .stream = stream}, &digest);
    return status == JP_OK && digest != load->digest ? JP_WARNING : status;
}

workload workload_create(void) {
    const recipe plans[WORKLOAD_FILES] = {{.sampling = SAMPLING_420},
                                          {.progressive = true},
                                          {.precision = ORACLE_IS_DEEP ? 12 : 8, .restart_mcus = 3},
                                          {.arithmetic = true},
                                          {.predictor = ORACLE_IS_DEEP, .color = JP_COLOR_RGB},
                                          {.quality = 95}};
    workload load;
    for (size_t i = 0; i < WORKLOAD_FILES; i++) {
        recipe plan = plans[i];
        plan.width = 50, plan.height = 40;
        load.files[i] = make_jpeg(plan);
    }
    insert_exif_orientation(&load.files[1], 6, true);
    bytes *damaged = &load.files[WORKLOAD_FILES - 1];
    bytes_truncate(damaged, damaged->size * 3 / 4);

    device cpu = device_open(&(jp_device_info){.id = "cpu"}, (jp_context_options){0});
    assert_ok(run_steps(&load, &(run){.context = cpu.context, .stream = cpu.stream}, &load.digest));
    device_close(&cpu);
    return load;
}

void workload_free(workload *load) {
    for (size_t i = 0; i < WORKLOAD_FILES; i++) free(load->files[i].data);
}
