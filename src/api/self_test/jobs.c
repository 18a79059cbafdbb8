/* Each job is one call of the public interface, so this file knows no kernel by name. */
#include "api/self_test/jobs.h"

#include <string.h>

#include "api/call.h"
#include "color/chunks.h"
#include "image/format.h"

/* Odd sides leave partial blocks and tiles, and a file of this size spans several groups. */
enum { WIDTH = 203, HEIGHT = 139, ROOM = 4 * WIDTH * HEIGHT * 2 };

/* A job's work on the device, or on the CPU. */
struct side {
    jp_context context;
    jp_stream *stream;
    const struct job *job;
    jp_image from, to;
    jp_source file; /* `from`, encoded by the CPU */
    uint8_t result[ROOM];
    size_t result_size; /* 0 if the result is `to` */
};

struct job {
    const char *name;
    jp_status (*run)(struct side *side);
    jp_image from, to; /* formats; a side of zero is WIDTH or HEIGHT */
    jp_encoding encoding;
    jp_filter filter;
    jp_orientation orientation;
    jp_colors color;
    bool is_hybrid, is_large_batch;
};

static jp_route route_of(const struct side *side) {
    if (!side->context.device) return JP_ROUTE_CPU;
    return side->job->is_hybrid ? JP_ROUTE_HYBRID : JP_ROUTE_GPU;
}

static jp_status decode(struct side *side) {
    jp_decode_options options = {sizeof options, .route = route_of(side),
                                 .color = side->job->color};
    side->context.tuning.small_batch_bytes = side->job->is_large_batch ? 0 : ROOM;
    side->context.tuning.level_cost_percent = 0; /* so that even this file is cut into pieces */
    side->file.orientation = side->job->orientation;
    return jp_decode(side->stream, &side->file, &side->to, &(jp_result){0}, 1, &options);
}

/* Which route takes a progressive file is left to the library. */
static jp_status encode(struct side *side) {
    const jp_encoding *encoding = &side->job->encoding;
    jp_encode_options options = {sizeof options,
                                 .route = encoding->progressive ? JP_ROUTE_AUTO : route_of(side)};
    jp_file file = {.data = side->result, .capacity = ROOM, .memory = JP_MEMORY_HOST};
    TRY(jp_encode(side->stream, &side->from, &file, encoding, &(jp_result){0}, 1, &options));
    side->result_size = file.size;
    return JP_OK;
}

static jp_status turn_losslessly(struct side *side) {
    jp_lossless_options options = {sizeof options, .route = route_of(side),
                                   .turn = side->job->orientation, .trim = true};
    jp_file file = {.data = side->result, .capacity = ROOM, .memory = JP_MEMORY_HOST};
    TRY(jp_lossless(side->stream, &side->file, &file, &(jp_result){0}, 1, &options));
    side->result_size = file.size;
    return JP_OK;
}

static jp_status resize(struct side *side) {
    return jp_resize(side->stream, &side->from, &side->to, NULL, 1, NULL);
}

static jp_status warp(struct side *side) {
    jp_matrix matrix = jp_rotation(20, -9.25, 30.5);
    jp_warp_options options = {sizeof options, .filter = side->job->filter};
    return jp_warp(side->stream, &side->from, &side->to, &matrix, 1, &options);
}

static jp_status orient(struct side *side) {
    return jp_orient(side->stream, &side->from, &side->to, &side->job->orientation, 1);
}

static jp_status threshold(struct side *side) {
    jp_threshold_options options = {sizeof options, JP_THRESHOLD_GREATER, .high = {90, 120, 150},
                                    .above = {1, 2, 3}};
    return jp_threshold(side->stream, &side->from, &side->to, 1, &options);
}

static jp_status convert(struct side *side) {
    return jp_convert(side->stream, &side->from, &side->to, 1, NULL);
}

static jp_status copy(struct side *side) {
    return jp_image_copy(side->stream, &side->from, &side->to);
}

/* Every kind of pass and of measuring, with both sorts of floating-point arithmetic. */
static jp_status load_view(struct side *side) {
    static const jp_step STEPS[] = {
        {JP_STEP_CROP, .border = JP_BORDER_REFLECT, .x = -5, .y = 90, .width = 77, .height = 51},
        {JP_STEP_CONTRAST, .values = {0.7}},
        {JP_STEP_AFFINE, JP_FILTER_BICUBIC, .width = 77, .height = 51,
         .values = {0.9, 0.3, -4, -0.2, 1.1, 3}},
        {JP_STEP_HUE, .x = 23},
        {JP_STEP_SATURATION, .values = {1.3}},
        {JP_STEP_GAUSSIAN_BLUR, .width = 5, .height = 3, .values = {0.8}},
        {.kind = JP_STEP_AUTOCONTRAST},
        {JP_STEP_SHARPNESS, .values = {1.9}},
        {.kind = JP_STEP_EQUALIZE},
        {JP_STEP_ERASE, .x = 3, .y = 4, .width = 9, .height = 7, .values = {1, 2, 3}}};
    jp_image slot = {.width = 3 * 77 * 51, .height = 1, .format = JP_FORMAT_GRAY};
    TRY(jp_image_alloc(side->stream, &slot));
    jp_view view = {0, STEPS, COUNT_OF(STEPS),
                    .to = {slot.planes[0].data, slot.planes[0].offset, .width = 77, .height = 51}};
    jp_image result = packed_image(&slot, JP_MEMORY_HOST, side->result, 0);
    side->result_size = slot.width, side->file.orientation = JP_ORIENT_COPY;
    jp_status status = jp_load_views(side->stream, &side->file, &(jp_result){0}, 1, &view, 1, NULL);
    if (status >= 0) status = jp_image_copy(side->stream, &slot, &result);
    jp_image_free(&slot);
    return status;
}

#define TURNED .width = HEIGHT, .height = WIDTH
#define SMALL .width = 77, .height = 51
#define OF_KIND(...) .from = {__VA_ARGS__}, .to = {SMALL, __VA_ARGS__}

/* Every result is exact on every device, so resizing and warping floats have no part in them. */
static const struct job JOBS[] = {
    {"copying", copy, .to = {.format = JP_FORMAT_RGB}},
    {"decoding 4:2:0", decode, .encoding = {.subsampling = JP_SUBSAMPLING_420}},
    {"decoding 4:2:2 to planes", decode, .to = {TURNED, .format = JP_FORMAT_BGR_PLANAR},
     .encoding = {.quality = 20, .subsampling = JP_SUBSAMPLING_422, .restart_interval = 5},
     .orientation = JP_ORIENT_CLOCKWISE},
    {"decoding a large batch", decode, .to = {.format = JP_FORMAT_RGBA},
     .encoding = {.quality = 98, .subsampling = JP_SUBSAMPLING_444}, .is_large_batch = true},
    {"decoding a progressive file", decode, .encoding = {.progressive = true}},
    {"decoding to 16 bits", decode, .to = {.sample = JP_SAMPLE_U16}},
    {"decoding on the hybrid route", decode, .encoding = {.subsampling = JP_SUBSAMPLING_440},
     .is_hybrid = true},
    {"decoding to sRGB", decode, .color = JP_COLORS_SRGB},
    {"encoding", encode, .encoding = {.restart_interval = 7}},
    {"encoding with optimised tables", encode, .from = {.format = JP_FORMAT_BGR_PLANAR},
     .encoding = {.subsampling = JP_SUBSAMPLING_444, .optimize = true}},
    {"encoding a progressive file", encode, .encoding = {.progressive = true}},
    {"a lossless turn", turn_losslessly, .orientation = JP_ORIENT_CLOCKWISE},
    {"resizing grey", resize, OF_KIND(.format = JP_FORMAT_GRAY)},
    {"resizing colour", resize, OF_KIND(.format = JP_FORMAT_RGB)},
    {"resizing with alpha", resize, OF_KIND(.format = JP_FORMAT_RGBA)},
    {"resizing NV12", resize, OF_KIND(.format = JP_FORMAT_NV12)},
    {"resizing 16 bits", resize, OF_KIND(.sample = JP_SAMPLE_U16)},
    {"warping to the nearest pixel", warp, .filter = JP_FILTER_NEAREST},
    {"bilinear warping", warp, .filter = JP_FILTER_BILINEAR},
    {"bicubic warping", warp, .filter = JP_FILTER_BICUBIC},
    {"Lanczos warping", warp, .filter = JP_FILTER_LANCZOS},
    {"warping NV12", warp, OF_KIND(.format = JP_FORMAT_NV12), .filter = JP_FILTER_BILINEAR},
    {"warping 16 bits", warp, OF_KIND(.sample = JP_SAMPLE_U16), .filter = JP_FILTER_NEAREST},
    {"turning", orient, .to = {TURNED}, .orientation = JP_ORIENT_COUNTER_CLOCKWISE},
    {"thresholding", threshold, .to = {.format = JP_FORMAT_RGB}},
    {"converting", convert, .to = {.format = JP_FORMAT_NV12}},
    {"augmenting", load_view, .encoding = {.quality = 90}},
};

struct self_test {
    struct side cpu, device;
    uint8_t pattern[ROOM], file[ROOM];
};

static jp_image image_in(void *memory, jp_image kind) {
    if (!kind.width) kind.width = WIDTH, kind.height = HEIGHT;
    return packed_image(&kind, JP_MEMORY_HOST, memory, 0);
}

/* A ramp with noise, and stretches of black and white that drive the arithmetic to its limits. */
static void paint_pattern(uint8_t *pattern) {
    uint32_t noise = 1;
    for (size_t i = 0; i < ROOM; i++) {
        noise = noise * 1664525 + 1013904223;
        pattern[i] = (uint8_t)(i % 701 < 90 ? 0 - (noise >> 31) : i / 7 + (noise >> 26));
    }
}

/* A destination gets the pattern too, so that a kernel which writes nothing is found out. */
static jp_status make_image(jp_stream *stream, uint8_t *pattern, jp_image kind, jp_image *image) {
    jp_image painted = image_in(pattern, kind);
    *image = painted, image->memory = JP_MEMORY_DEVICE;
    memset(image->planes, 0, sizeof image->planes);
    TRY(jp_image_alloc(stream, image));
    return jp_image_copy(stream, &painted, image);
}

static jp_status run_on_side(struct side *side, const struct job *job, uint8_t *pattern) {
    side->job = job, side->result_size = 0;
    jp_image_free(&side->from);
    jp_image_free(&side->to);
    TRY(make_image(side->stream, pattern, job->from, &side->from));
    TRY(make_image(side->stream, pattern + 2, job->to, &side->to));
    TRY(job->run(side));
    if (side->result_size) return JP_OK;
    jp_image result = image_in(side->result, job->to);
    side->result_size = packed_size(&result);
    return jp_image_copy(side->stream, &side->to, &result);
}

static jp_status make_file(struct self_test *test, const struct job *job) {
    jp_image image = image_in(test->pattern, job->from);
    jp_file file = {.data = test->file, .capacity = ROOM, .memory = JP_MEMORY_HOST};
    jp_encoding encoding = job->encoding;
    uint8_t profile[1024];
    if (job->color)
        encoding.icc_profile = profile,
        encoding.icc_profile_size = write_display_p3(profile, sizeof profile);
    TRY(jp_encode(test->cpu.stream, &image, &file, &encoding, &(jp_result){0}, 1, NULL));
    test->cpu.file = test->device.file = (jp_source){.data = file.data, .size = file.size};
    return JP_OK;
}

static jp_status run_jobs(struct self_test *test, const char **wrong_job) {
    paint_pattern(test->pattern);
    for (const struct job *job = JOBS; job < JOBS + COUNT_OF(JOBS) && !*wrong_job; job++) {
        if (job->run == decode || job->run == load_view || job->run == turn_losslessly)
            TRY(make_file(test, job));
        TRY(run_on_side(&test->cpu, job, test->pattern));
        jp_status status = run_on_side(&test->device, job, test->pattern);
        if (status < 0) return FAIL(status, "%s: %s", job->name, jp_last_error());
        if (test->device.result_size != test->cpu.result_size ||
            memcmp(test->device.result, test->cpu.result, test->cpu.result_size) != 0) {
            *wrong_job = job->name;
        }
    }
    return JP_OK;
}

/* A context of its own keeps the test from the caller's limits, allocators and counters. */
static jp_status open_side(struct side *side, struct device *device) {
    side->context.device = device;
    TRY(context_open(&side->context, &(jp_context_options){.threads = 1, .memory_cap = 64 * MIB}));
    jp_status status = jp_stream_create(&side->context, &side->stream);
    if (status < 0) context_close(&side->context);
    return status;
}

static void close_side(struct side *side) {
    if (!side->stream) return;
    jp_stream_destroy(side->stream);
    context_close(&side->context);
}

jp_status run_self_test(struct device *device, const char **wrong_job) {
    *wrong_job = NULL;
    struct self_test *test = calloc(1, sizeof *test);
    if (!test) return FAIL(JP_ERROR_MEMORY, "no host memory");
    device_enter(device);
    jp_status status = open_side(&test->cpu, NULL);
    if (status >= 0) status = open_side(&test->device, device);
    if (status >= 0) status = run_jobs(test, wrong_job);
    close_side(&test->device);
    close_side(&test->cpu);
    device_leave(device);
    device->launches = 0;
    free(test);
    return status;
}
