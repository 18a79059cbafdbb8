/* jp_threshold. */
#include <math.h>
#include <stdio.h>

#include "support/operands.h"
#include "support/random.h"

enum { BATCH = 5 };

static const jp_format FORMATS[] = {JP_FORMAT_RGB,  JP_FORMAT_BGR,         JP_FORMAT_RGBA,
                                    JP_FORMAT_GRAY, JP_FORMAT_RGBA_PLANAR, JP_FORMAT_NV12};

static double thresholded_value(double v, const jp_threshold_options *by, size_t c) {
    switch (by->kind) {
    case JP_THRESHOLD_BINARY: return v > by->high[c] ? by->above[c] : by->below[c];
    case JP_THRESHOLD_LESS: return v < by->low[c] ? by->below[c] : v;
    case JP_THRESHOLD_GREATER: return v > by->high[c] ? by->above[c] : v;
    default: return v < by->low[c] ? by->below[c] : v > by->high[c] ? by->above[c] : v;
    }
}

static jp_image thresholded(const jp_image *from, const jp_threshold_options *options) {
    jp_image to = pixels_like(from);
    for (unsigned plane = 0; plane < plane_count(from); plane++) {
        size_t channels = plane_channels(from, plane);
        size_t samples = row_samples(from, plane) * jp_image_extent(from, plane).rows;
        for (size_t i = 0; i < samples; i++) {
            double value = sample_get(from, plane, i, 0);
            sample_set(&to, plane, i, 0, thresholded_value(value, options, plane + i % channels));
        }
    }
    return to;
}

static void add_special_floats(const device *dev, const operand *image) {
    const double specials[] = {NAN, INFINITY, -INFINITY, -0.0, -7.5};
    for (size_t i = 0; i < COUNT(specials); i++) {
        sample_set(&image->first, 0, random_below(image->first.width),
                   random_below(image->first.height), specials[i]);
    }
    operand_upload(dev, image);
}

/* Every second image is done in place. */
static void check_batch(device *dev, const jp_image *shapes, size_t count,
                        const jp_threshold_options *options) {
    operand sources[BATCH], targets[BATCH];
    jp_image from[BATCH] = {0}, to[BATCH] = {0};
    for (size_t i = 0; i < count; i++) {
        sources[i] = operand_create(dev, shapes[i]);
        if (shapes[i].sample == JP_SAMPLE_F32) add_special_floats(dev, &sources[i]);
        targets[i] = i % 2 ? sources[i] : operand_create(dev, shapes[i]);
        from[i] = sources[i].stored.image, to[i] = targets[i].stored.image;
    }
    assert_runs(dev, jp_threshold(dev->stream, from, to, count, options));
    for (size_t i = 0; i < count; i++) {
        char label[100];
        snprintf(label, sizeof label, "image %zu, %ux%u, format %d, sample %d, kind %d", i,
                 from[i].width, from[i].height, from[i].format, from[i].sample, options->kind);
        jp_image expected = thresholded(&sources[i].first, options);
        assert_operand_holds(dev, &targets[i], &expected, label);
        pixels_free(&expected);
        operand_free(&sources[i]);
        if (i % 2 == 0) operand_free(&targets[i]);
    }
}

/* Whole and half levels, some beyond the samples' range. */
static jp_threshold_options random_options(jp_threshold_kind kind) {
    jp_threshold_options options = {.struct_size = sizeof options, .kind = kind};
    uint32_t top = random_one_in(4) ? 70000 : 300;
    for (unsigned c = 0; c < 4; c++) {
        options.low[c] = (float)random_between(0, top) / 2 - 20;
        options.high[c] = options.low[c] + (float)random_between(0, top) / 2;
        options.below[c] = (float)random_real(-20, top);
        options.above[c] = (float)random_real(-20, top);
    }
    return options;
}

static void every_kind_follows_its_formula(device *dev) {
    for (unsigned round = 0; round < rounds_on(dev, 24); round++) {
        jp_image shapes[BATCH];
        for (size_t i = 0; i < BATCH; i++)
            shapes[i] = random_shape(FORMATS, COUNT(FORMATS), round ? 100 : 400);
        jp_threshold_options options = random_options((jp_threshold_kind)(round % 4));
        check_batch(dev, shapes, round % 5 == 4 ? 1 : BATCH, &options);
    }
}

static void tiny_images_are_thresholded(device *dev) {
    jp_image shapes[] = {{.width = 21, .height = 3}, {.width = 21, .height = 3}};
    jp_threshold_options options = random_options(JP_THRESHOLD_BOTH);
    check_batch(dev, shapes, COUNT(shapes), &options);
}

static jp_status threshold(device *dev, jp_image from, jp_image to, jp_threshold_options options) {
    return jp_threshold(dev->stream, &from, &to, 1, &options);
}

static void bad_arguments_are_named_and_write_nothing(device *dev) {
    operand target =
        operand_create(dev, (jp_image){.width = 20, .height = 9, .sample = JP_SAMPLE_U16});
    jp_image to = target.stored.image, a, b;
    jp_threshold_options plain = {0}, crossed = {.kind = JP_THRESHOLD_BOTH, .low = {0, 1}};
    assert_refused(threshold(dev, to, to, crossed), JP_ERROR_ARGUMENT, "low bound of channel 1");
    assert_refused(threshold(dev, to, to, (jp_threshold_options){.kind = 4}), JP_ERROR_ARGUMENT,
                   "kind");
    assert_refused(threshold(dev, to, to, (jp_threshold_options){.high = {NAN}}), JP_ERROR_ARGUMENT,
                   "not a number");
    assert_ok(jp_image_region(&to, (jp_rect){0, 0, 19, 9}, &a));
    assert_ok(jp_image_region(&to, (jp_rect){1, 0, 19, 9}, &b));
    assert_refused(threshold(dev, a, b, plain), JP_ERROR_ARGUMENT, "overlap");
    assert_refused(threshold(dev, a, to, plain), JP_ERROR_ARGUMENT, "sizes differ");
    to.sample = JP_SAMPLE_F16;
    assert_refused(threshold(dev, to, to, plain), JP_ERROR_UNSUPPORTED, "samples");
    assert_operand_holds(dev, &target, &target.first, "the destination");
    operand_free(&target);
}

int main(void) {
    const test tests[] = {
        TEST(every_kind_follows_its_formula, ON_EVERY_DEVICE),
        TEST(tiny_images_are_thresholded, ON_EVERY_DEVICE),
        TEST(bad_arguments_are_named_and_write_nothing, ON_EVERY_DEVICE),
    };
    return run_suite(tests, COUNT(tests));
}
