/* jp_load: bad input and resources. tests/cli/test_load_call.py compares with Pillow and NumPy. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/guarded.h"
#include "support/recipe.h"
#include "support/suite.h"

enum { IMAGES = 40, SIDE = 16 };

/* Copies of one file, and a tensor that can be read as one tall RGB image. */
struct job {
    bytes file;
    jp_source sources[IMAGES];
    jp_result results[IMAGES];
    jp_image memory;
    jp_tensor tensor;
};

static struct job job_on(const device *dev, bytes file) {
    struct job job = {
        .file = file,
        .memory = {.width = SIDE, .height = SIDE * IMAGES, .planes = {{.pitch = 3 * SIDE}}}};
    jp_image guards = pixels_like(&job.memory);
    memset(guards.planes[0].data, GUARD_BYTE, 3 * SIDE * SIDE * IMAGES);
    assert_ok(jp_image_alloc(dev->stream, &job.memory));
    assert_ok(jp_image_copy(dev->stream, &guards, &job.memory));
    pixels_free(&guards);
    for (size_t i = 0; i < IMAGES; i++)
        job.sources[i] = (jp_source){.data = file.data, .size = file.size};
    job.tensor = (jp_tensor){.data = job.memory.planes[0].data,
                             .offset = job.memory.planes[0].offset,
                             .width = SIDE,
                             .height = SIDE};
    return job;
}

static jp_status run(const device *dev, struct job *job, jp_load_options options) {
    return jp_load(dev->stream, job->sources, NULL, &job->tensor, job->results, IMAGES, &options);
}

static void release(struct job *job) {
    jp_image_free(&job->memory);
    free(job->file.data);
}

static void assert_refused(const device *dev, struct job *job, jp_load_options options,
                           const char *words) {
    assert_status(run(dev, job, options), JP_ERROR_ARGUMENT);
    if (!strstr(jp_last_error(), words)) fail_msg("'%s' lacks '%s'", jp_last_error(), words);
    assert_status(job->results[IMAGES - 1].status, JP_ERROR_ARGUMENT);
    jp_image pixels = pixels_download(dev->stream, &job->memory);
    assert_int_equal(pixels_get(&pixels, 0, 0, 0), GUARD_BYTE);
    pixels_free(&pixels);
}

static void bad_options_are_refused_with_their_cause(device *dev) {
    static const struct {
        jp_load_options options;
        const char *words;
    } cases[] = {
        {{.fit = 3}, "not a way to fit"},
        {{.side = 20}, "does not say which"},
        {{.fit = JP_FIT_SHORTER_SIDE, .side = 16385}, "above 16384"},
        {{.filter = 99}, "not a filter"},
        {{.route = 99}, "not a route"},
        {{.deviation = {1, NAN}}, "channel 1 is not finite"},
        {{.mean = {0.5F}}, "an 8-bit tensor"},
        {{.reserved = {1}}, "reserved"},
    };
    struct job job = job_on(dev, make_photo(30, 20));
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_refused(dev, &job, cases[i].options, cases[i].words);
    assert_status(jp_load(dev->stream, job.sources, NULL, NULL, job.results, 1, NULL),
                  JP_ERROR_ARGUMENT);
    assert_ok(jp_load(dev->stream, NULL, NULL, &job.tensor, NULL, 0, NULL));
    release(&job);
}

static void bad_tensors_are_refused_with_their_cause(device *dev) {
    const jp_load_options usual = {0};
    struct job good = job_on(dev, make_photo(30, 20)), bad;
    bad = good, bad.tensor.format = JP_FORMAT_RGBA;
    assert_refused(dev, &bad, usual, "grey, RGB or BGR");
    bad = good, bad.tensor.sample = JP_SAMPLE_U16;
    assert_refused(dev, &bad, usual, "U8, F16, BF16 or F32");
    bad = good, bad.tensor.height = 0;
    assert_refused(dev, &bad, usual, "16x0");
    bad = good, bad.tensor.data = NULL;
    assert_refused(dev, &bad, usual, "no memory");
    bad = good, bad.tensor.sample = JP_SAMPLE_F32, bad.tensor.offset += 2;
    assert_refused(dev, &bad, usual, "not aligned");
    /* Only a device knows where its memory ends. */
    bad = good, bad.tensor.width = bad.tensor.height = 16384;
    if (dev->info.backend != JP_BACKEND_CPU) assert_refused(dev, &bad, usual, "the tensor's slot");
    release(&good);
}

static void a_large_batch_goes_in_rounds_that_keep_the_memory_cap(device *shared) {
    enum { CAP = 2 << 20, WIDTH = 400, HEIGHT = 300 };
    device dev = device_open(&shared->info, (jp_context_options){.memory_cap = CAP});
    struct job job = job_on(&dev, make_photo(WIDTH, HEIGHT));
    assert_ok(run(&dev, &job, (jp_load_options){0}));
    jp_stats stats = jp_context_stats(dev.context);
    assert_in_range(stats.peak_workspace_bytes, 1, CAP);
    assert_in_range(stats.pool_bytes, 1, IMAGES * WIDTH * HEIGHT * 3 / 2);
    jp_image pixels = pixels_download(dev.stream, &job.memory);
    for (size_t i = 1; i < IMAGES; i++) {
        assert_memory_equal(pixels_row(&pixels, 0, i * SIDE), pixels_row(&pixels, 0, 0),
                            3 * SIDE * SIDE);
    }
    assert_int_not_equal(pixels_get(&pixels, 0, 0, 0), GUARD_BYTE);
    assert_ok(run(&dev, &job, (jp_load_options){0}));
    assert_int_equal(jp_context_stats(dev.context).allocations, stats.allocations);
    pixels_free(&pixels);
    release(&job);
    device_close(&dev);
}

static void only_what_the_centre_crop_takes_is_held(device *shared) {
    /* A part takes up to half of this, which the whole pictures would not fit. */
    enum { BUDGET = 64 << 20, WIDTH = 9000, HEIGHT = 32 };
    device dev = device_open(&shared->info, (jp_context_options){.memory_budget = BUDGET});
    struct job job = job_on(
        &dev, make_jpeg((recipe){.width = WIDTH, .height = HEIGHT, .content = CONTENT_WHITE}));
    assert_ok(run(&dev, &job, (jp_load_options){.fit = JP_FIT_SHORTER_SIDE}));
    assert_int_equal(jp_context_stats(dev.context).parts, 1);
    release(&job);
    device_close(&dev);
}

static void a_resize_beyond_32_bits_is_refused(device *dev) {
    static uint8_t row[1 << 18];
    jp_image line = {sizeof row, 1, JP_FORMAT_GRAY, .memory = JP_MEMORY_HOST,
                     .planes = {{.data = row, .pitch = sizeof row}}};
    struct job job = job_on(dev, (bytes){0});
    for (size_t i = 0; i < IMAGES; i++) job.sources[i] = (jp_source){.image = &line};
    assert_status(run(dev, &job, (jp_load_options){.fit = JP_FIT_SHORTER_SIDE, .side = 1 << 14}),
                  JP_ERROR_LIMIT);
    release(&job);
}

int main(void) {
    static const test tests[] = {
        TEST(bad_options_are_refused_with_their_cause, ON_EVERY_DEVICE),
        TEST(bad_tensors_are_refused_with_their_cause, ON_EVERY_DEVICE),
        TEST(a_large_batch_goes_in_rounds_that_keep_the_memory_cap, ON_EVERY_DEVICE),
        TEST(only_what_the_centre_crop_takes_is_held, ON_EVERY_DEVICE),
        TEST(a_resize_beyond_32_bits_is_refused, ON_CPU),
    };
    return run_suite(tests, COUNT(tests));
}
