/* jp_resize: bad input, resources, and that every device gives the pixels of one host thread.
 * tests/cli/test_resize_call.py compares with Pillow. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/guarded.h"
#include "support/pixels.h"
#include "support/random.h"
#include "support/suite.h"

enum { MAX_BATCH = 64 };

struct batch {
    size_t count;
    jp_resize_options options;
    jp_image pixels[MAX_BATCH], from[MAX_BATCH], to[MAX_BATCH];
    guarded inputs[MAX_BATCH], outputs[MAX_BATCH];
};

static void add(const device *dev, struct batch *batch, jp_image shape, uint32_t width,
                uint32_t height) {
    size_t i = batch->count++;
    batch->pixels[i] = random_pixels_like(&shape);
    batch->inputs[i] = guarded_create(dev->stream, &shape);
    assert_ok(jp_image_copy(dev->stream, &batch->pixels[i], &batch->inputs[i].image));
    shape.width = width, shape.height = height;
    batch->outputs[i] = guarded_create(dev->stream, &shape);
    batch->from[i] = batch->inputs[i].image, batch->to[i] = batch->outputs[i].image;
}

static void add_random(const device *dev, struct batch *batch, size_t count, uint32_t side) {
    static const jp_format formats[] = {JP_FORMAT_GRAY, JP_FORMAT_RGB, JP_FORMAT_BGRA,
                                        JP_FORMAT_BGR_PLANAR, JP_FORMAT_RGBA_PLANAR};
    for (size_t i = 0; i < count; i++) {
        jp_image shape = {.width = random_between(1, side),
                          .height = random_between(1, side),
                          .format = formats[i % COUNT(formats)],
                          .sample = i % 7 == 6 ? JP_SAMPLE_U16 : JP_SAMPLE_U8};
        add(dev, batch, shape, random_between(1, side), random_between(1, side));
    }
}

static jp_status run(const device *dev, const struct batch *batch) {
    return jp_resize(dev->stream, batch->from, batch->to, NULL, batch->count, &batch->options);
}

static void release(struct batch *batch) {
    for (size_t i = 0; i < batch->count; i++) {
        pixels_free(&batch->pixels[i]);
        guarded_free(&batch->inputs[i]);
        guarded_free(&batch->outputs[i]);
    }
}

static void assert_resizes_like_one_thread(const device *dev, struct batch *batch) {
    device plain = device_open(&(jp_device_info){.id = "cpu"}, (jp_context_options){.threads = 1});
    uint64_t launches = jp_context_stats(dev->context).launches;
    assert_ok(run(dev, batch));
    assert_int_equal(jp_context_stats(dev->context).launches > launches,
                     dev->info.backend != JP_BACKEND_CPU);
    for (size_t i = 0; i < batch->count; i++) {
        jp_image expected = pixels_like(&batch->to[i]);
        assert_ok(jp_resize(plain.stream, &batch->pixels[i], &expected, NULL, 1, &batch->options));
        jp_image actual = guarded_read(dev->stream, &batch->outputs[i], "a resized image");
        assert_same_pixels(&actual, &expected, "a resized image");
        pixels_free(&actual);
        pixels_free(&expected);
    }
    device_close(&plain);
    release(batch);
}

static void tiny_images_of_every_kernel_are_exact(device *dev) {
    struct batch batch = {0};
    add_random(dev, &batch, 7, 12);
    add(dev, &batch, (jp_image){.width = 5, .height = 30}, 6, 7);
    assert_resizes_like_one_thread(dev, &batch);
}

static void mixed_batches_equal_one_thread(device *dev) {
    for (unsigned i = 0; i < 2 * JP_FILTER_AREA; i++) {
        struct batch batch = {.options = {.filter = 1 + i / 2, .no_antialias = i % 2}};
        add_random(dev, &batch, 14, 150);
        assert_resizes_like_one_thread(dev, &batch);
    }
}

static void a_batch_is_split_to_keep_the_memory_cap(device *shared) {
    enum { CAP = 64 << 10 };
    device dev = device_open(&shared->info, (jp_context_options){.memory_cap = CAP});
    struct batch batch = {0};
    add_random(&dev, &batch, MAX_BATCH, 90);
    assert_resizes_like_one_thread(&dev, &batch);
    assert_in_range(jp_context_stats(dev.context).peak_workspace_bytes, 1, CAP);

    batch = (struct batch){0};
    add(&dev, &batch, (jp_image){.width = 9, .height = 2}, 9000, 2);
    assert_status(run(&dev, &batch), JP_ERROR_LIMIT);
    assert_non_null(strstr(jp_last_error(), "memory cap"));
    release(&batch);
    device_close(&dev);
}

/* One source, and more different widths than the stream keeps weights for. */
static void a_batch_may_outgrow_the_cache_of_weights(device *dev) {
    enum { IMAGES = 10000, WIDTH = 2 };
    jp_image ramp = {.width = 256, .height = 1, .format = JP_FORMAT_GRAY};
    jp_image all = {.width = WIDTH, .height = IMAGES, .format = JP_FORMAT_GRAY};
    jp_image levels = pixels_like(&ramp);
    for (unsigned x = 0; x < ramp.width; x++) pixels_set(&levels, 0, x, 0, x);
    assert_ok(jp_image_alloc(dev->stream, &ramp));
    assert_ok(jp_image_alloc(dev->stream, &all));
    assert_ok(jp_image_copy(dev->stream, &levels, &ramp));
    jp_image *from = allocate(IMAGES * sizeof *from), *to = allocate(IMAGES * sizeof *to);
    jp_resize_geometry *geometry = allocate(IMAGES * sizeof *geometry);
    for (uint32_t i = 0; i < IMAGES; i++) {
        from[i] = ramp;
        assert_ok(jp_image_region(&all, (jp_rect){0, i, WIDTH, 1}, &to[i]));
        geometry[i] = (jp_resize_geometry){.box = {(float)i / 64, 0, (float)i / 64 + 4, 1}};
    }
    jp_resize_options options = {.filter = JP_FILTER_NEAREST};
    assert_ok(jp_resize(dev->stream, from, to, geometry, IMAGES, &options));
    jp_image result = pixels_download(dev->stream, &all);
    for (uint32_t i = 0; i < IMAGES; i++)
        assert_int_equal(pixels_get(&result, 0, 1, i), i / 64 + 3);
    pixels_free(&result), pixels_free(&levels);
    jp_image_free(&ramp), jp_image_free(&all);
    free(from), free(to), free(geometry);
}

static void a_warm_call_allocates_no_device_memory(device *dev) {
    struct batch batch = {0};
    add_random(dev, &batch, 14, 60);
    assert_ok(run(dev, &batch));
    uint64_t allocations = jp_context_stats(dev->context).allocations;
    for (int i = 0; i < 5; i++) assert_ok(run(dev, &batch));
    assert_int_equal(jp_context_stats(dev->context).allocations, allocations);
    release(&batch);
}

/* The batch's first image is sound, and must be left alone too. */
static void assert_refused(const device *dev, const struct batch *batch, jp_resize_geometry second,
                           jp_status status, const char *words) {
    jp_resize_geometry geometry[2] = {[1] = second};
    assert_status(jp_resize(dev->stream, batch->from, batch->to, geometry, 2, &batch->options),
                  status);
    if (!strstr(jp_last_error(), words)) fail_msg("'%s' lacks '%s'", jp_last_error(), words);
    jp_image pixels = guarded_read(dev->stream, &batch->outputs[0], words);
    assert_int_equal(pixels_get(&pixels, 0, 0, 0), GUARD_BYTE);
    pixels_free(&pixels);
}

static void add_pair(const device *dev, struct batch *batch) {
    for (int i = 0; i < 2; i++) add(dev, batch, (jp_image){.width = 20, .height = 10}, 8, 6);
}

static void bad_geometry_is_refused_with_its_cause(device *dev) {
    static const struct {
        jp_resize_geometry geometry;
        const char *words;
    } cases[] = {
        {{.box = {0, 0, 20.5F, 10}}, "image 1: the box (0, 0, 20.5, 10)"},
        {{.box = {-1, 0, 20, 10}}, "outside the 20x10 source"},
        {{.box = {5, 0, 5, 10}}, "empty"},
        {{.box = {0, NAN, 5, 10}}, "the box"},
        {{.factor_x = 1}, "a factor is 0"},
        {{.shift_y = 1}, "a factor is 0"},
        {{.factor_x = -1, .factor_y = 1}, "a factor is -1"},
        {{.factor_x = 1, .factor_y = INFINITY}, "a factor is inf"},
        {{.factor_x = 1, .factor_y = 1, .shift_x = NAN}, "a shift is"},
        {{.box = {0, 0, 5, 5}, .factor_x = 1, .factor_y = 1}, "both a box and factors"},
        {{.region = {4, 0, 5, 6}}, "the region 5x6+4+0"},
        {{.region = {UINT32_MAX, 0, 2, 1}}, "outside the 8x6 destination"},
        {{.reserved = {1}}, "reserved"},
    };
    struct batch batch = {0};
    add_pair(dev, &batch);
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_refused(dev, &batch, cases[i].geometry, JP_ERROR_ARGUMENT, cases[i].words);
    }
    release(&batch);
}

static void bad_images_and_options_are_refused_with_their_cause(device *dev) {
    const jp_resize_geometry whole = {0};
    struct batch good = {0}, bad;
    add_pair(dev, &good);
    bad = good, bad.to[1].planes[0].pitch = 23;
    assert_refused(dev, &bad, whole, JP_ERROR_ARGUMENT, "destination 1: the pitch");
    bad = good, bad.to[1] = bad.from[1];
    assert_refused(dev, &bad, whole, JP_ERROR_ARGUMENT, "overlap");
    bad = good, bad.to[1].format = JP_FORMAT_BGR;
    assert_refused(dev, &bad, whole, JP_ERROR_ARGUMENT, "formats");
    bad = good, bad.from[1].format = bad.to[1].format = JP_FORMAT_YUYV;
    assert_refused(dev, &bad, whole, JP_ERROR_UNSUPPORTED, "YUYV");
    bad = good, bad.options.filter = JP_FILTER_LANCZOS + 100;
    assert_refused(dev, &bad, whole, JP_ERROR_ARGUMENT, "not a filter");
    bad = good, bad.options.pass_order = 2;
    assert_refused(dev, &bad, whole, JP_ERROR_ARGUMENT, "order of passes");
    assert_status(jp_resize(NULL, good.from, good.to, NULL, 2, NULL), JP_ERROR_ARGUMENT);
    assert_ok(jp_resize(dev->stream, NULL, NULL, NULL, 0, NULL));
    release(&good);
}

static void the_most_extreme_factors_stay_in_bounds(device *dev) {
    static const double factors[] = {0x1p-24, 1, 0x1p24}, shifts[] = {-0x1p30, -3, 0.5, 0x1p30};
    struct batch batch = {0};
    add_pair(dev, &batch);
    for (size_t i = 0; i < 2 * COUNT(factors) * COUNT(shifts); i++) {
        double factor = factors[i / 2 % COUNT(factors)], shift = shifts[i / 2 / COUNT(factors)];
        jp_resize_geometry geometry[2] = {{.factor_x = factor, .factor_y = 1, .shift_x = shift},
                                          {.factor_x = 1, .factor_y = factor, .shift_y = shift}};
        batch.options.no_antialias = i % 2;
        assert_ok(jp_resize(dev->stream, batch.from, batch.to, geometry, 2, &batch.options));
    }
    assert_resizes_like_one_thread(dev, &batch);
}

int main(void) {
    static const test tests[] = {
        TEST(tiny_images_of_every_kernel_are_exact, ON_KERNEL_DEVICES),
        TEST(mixed_batches_equal_one_thread, ON_EVERY_DEVICE),
        TEST(a_batch_is_split_to_keep_the_memory_cap, ON_KERNEL_DEVICES),
        TEST(a_batch_may_outgrow_the_cache_of_weights, ON_EVERY_DEVICE),
        TEST(a_warm_call_allocates_no_device_memory, ON_KERNEL_DEVICES),
        TEST(bad_geometry_is_refused_with_its_cause, ON_EVERY_DEVICE),
        TEST(bad_images_and_options_are_refused_with_their_cause, ON_EVERY_DEVICE),
        TEST(the_most_extreme_factors_stay_in_bounds, ON_EVERY_DEVICE),
    };
    return run_suite(tests, COUNT(tests));
}
