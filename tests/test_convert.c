/* jp_convert. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "support/operands.h"
#include "support/random.h"

enum { FORMAT_COUNT = JP_FORMAT_YUYV + 1 };

static const jp_format RGB_AND_GRAY[] = {
    JP_FORMAT_RGB,  JP_FORMAT_BGR,         JP_FORMAT_RGBA,
    JP_FORMAT_BGRA, JP_FORMAT_RGB_PLANAR,  JP_FORMAT_BGR_PLANAR,
    JP_FORMAT_GRAY, JP_FORMAT_RGBA_PLANAR, JP_FORMAT_BGRA_PLANAR};

/* Each format's channels in memory. The letter z is YUYV's second Y, and l is grey. */
static const char *const LETTERS[FORMAT_COUNT] = {"rgb", "bgr", "rgba", "bgra", "rgb",  "bgr",
                                                  "l",   "yuv", "yuv",  "rgba", "bgra", "yuzv"};

typedef struct steps {
    uint32_t x, y;
} steps;

static steps subsampling(const jp_image *image, unsigned plane) {
    if (image->format == JP_FORMAT_YUV)
        return (steps){image->planes[plane].subsample_x, image->planes[plane].subsample_y};
    if (image->format == JP_FORMAT_YUYV) return (steps){2, 1};
    return image->format == JP_FORMAT_NV12 && plane ? (steps){2, 2} : (steps){1, 1};
}

static double stored(const jp_image *image, char letter, uint32_t x, uint32_t y) {
    if (image->format == JP_FORMAT_YUYV && letter == 'y' && x % 2) letter = 'z';
    unsigned channel = strchr(LETTERS[image->format], letter) - LETTERS[image->format];
    unsigned plane = channel < plane_count(image) ? channel : plane_count(image) - 1;
    steps by = subsampling(image, plane);
    return sample_get(image, plane, x / by.x * plane_channels(image, plane) + channel - plane,
                      y / by.y);
}

/* Any channel of a pixel, by the standards' equations. */
static double derived(const jp_image *from, char letter, uint32_t x, uint32_t y,
                      const jp_convert_options *options) {
    const char *has = LETTERS[from->format];
    if (strchr(has, letter)) return stored(from, letter, x, y);
    if (letter == 'a') return from->sample == JP_SAMPLE_F32 ? 1 : peak_of(from);
    double kr = (double[]){0.299, 0.2126, 0.2627}[options->matrix],
           kb = (double[]){0.114, 0.0722, 0.0593}[options->matrix];
    double black = options->range ? 16 : 0, luma_span = options->range ? 219 : 255,
           chroma_span = options->range ? 224 : 255;
    double luma, red, blue;
    if (*has == 'l') {
        luma = red = blue = stored(from, 'l', x, y);
    } else if (*has == 'y') {
        luma = (stored(from, 'y', x, y) - black) * 255 / luma_span;
        blue = luma + (stored(from, 'u', x, y) - 128) * 255 / chroma_span * 2 * (1 - kb);
        red = luma + (stored(from, 'v', x, y) - 128) * 255 / chroma_span * 2 * (1 - kr);
    } else {
        red = stored(from, 'r', x, y), blue = stored(from, 'b', x, y);
        luma = kr * red + (1 - kr - kb) * stored(from, 'g', x, y) + kb * blue;
    }
    switch (letter) {
    case 'r': return red;
    case 'g': return (luma - kr * red - kb * blue) / (1 - kr - kb);
    case 'b': return blue;
    case 'y': return black + luma * luma_span / 255;
    case 'u': return 128 + (blue - luma) / (2 * (1 - kb)) * chroma_span / 255;
    case 'v': return 128 + (red - luma) / (2 * (1 - kr)) * chroma_span / 255;
    default: return luma;
    }
}

static double expected_sample(const jp_image *from, const jp_image *to, unsigned plane,
                              uint32_t index, uint32_t row, const jp_convert_options *options) {
    unsigned channels = plane_channels(to, plane);
    char letter = LETTERS[to->format][plane + index % channels];
    steps by = subsampling(to, plane);
    uint32_t left = index / channels * by.x + (letter == 'z');
    if (to->format == JP_FORMAT_YUYV && index % 2 == 0) letter = 'y', by.x = 1;
    double sum = 0;
    for (uint32_t i = 0; i < by.x * by.y; i++) {
        uint32_t x = left + i % by.x, y = row * by.y + i / by.x;
        sum += derived(from, letter, x < to->width ? x : to->width - 1,
                       y < to->height ? y : to->height - 1, options);
    }
    return fmin(fmax(sum / (by.x * by.y), 0), peak_of(from));
}

/* Weights have 16 bits, which is what a 16-bit grey may be off by. */
static void assert_converted(const jp_image *from, const jp_image *actual,
                             const jp_convert_options *options, const char *label) {
    double tolerance = from->sample == JP_SAMPLE_F32 ? 0.01 : 0.5 + peak_of(from) * 3e-5;
    for (unsigned plane = 0; plane < plane_count(actual); plane++) {
        uint32_t samples = row_samples(actual, plane), rows = jp_image_extent(actual, plane).rows;
        for (uint32_t i = 0; i < samples * rows; i++) {
            double wanted = expected_sample(from, actual, plane, i % samples, i / samples, options);
            double got = sample_get(actual, plane, i, 0);
            if (!(fabs(got - wanted) <= tolerance))
                fail_msg("%s: sample %u of plane %u is %g, not %g", label, i, plane, got, wanted);
        }
    }
}

static void assert_same_as_on_cpu(const jp_image *from, const jp_image *actual,
                                  const jp_convert_options *options, const char *label) {
    device cpu = device_open(&(jp_device_info){.id = "cpu"}, (jp_context_options){0});
    jp_image to = pixels_like(actual);
    assert_ok(jp_convert(cpu.stream, from, &to, 1, options));
    assert_same_pixels(actual, &to, label);
    pixels_free(&to), device_close(&cpu);
}

static jp_image in_format(jp_image shape, jp_format format) {
    shape.format = format;
    bool i420 = random_one_in(2);
    for (unsigned i = 0; i < 3 && format == JP_FORMAT_YUV; i++) {
        shape.planes[i].subsample_x = i420 ? 1 + (i > 0) : random_between(1, 4);
        shape.planes[i].subsample_y = i420 ? 1 + (i > 0) : random_between(1, 4);
    }
    return shape;
}

/* One batch, from a source of its own into each of the formats. */
static void check_batch(device *dev, jp_image shape, const jp_format *formats, size_t count) {
    jp_convert_options options = {.matrix = (jp_yuv_matrix)random_below(3),
                                  .range = (jp_yuv_range)random_below(2)};
    operand source = operand_create(dev, in_format(shape, shape.format)), targets[FORMAT_COUNT];
    jp_image from[FORMAT_COUNT], to[FORMAT_COUNT];
    for (size_t i = 0; i < count; i++) {
        targets[i] = operand_create(dev, in_format(shape, formats[i]));
        from[i] = source.stored.image, to[i] = targets[i].stored.image;
    }
    assert_runs(dev, jp_convert(dev->stream, from, to, count, &options));
    for (size_t i = 0; i < count; i++) {
        char label[100];
        snprintf(label, sizeof label, "%ux%u, format %d to %d, sample %d", shape.width,
                 shape.height, shape.format, formats[i], shape.sample);
        jp_image actual = guarded_read(dev->stream, &targets[i].stored, label);
        assert_converted(&source.first, &actual, &options, label);
        if (shape.sample != JP_SAMPLE_F32)
            assert_same_as_on_cpu(&source.first, &actual, &options, label);
        pixels_free(&actual), operand_free(&targets[i]);
    }
    operand_free(&source);
}

static void every_format_converts_to_every_other(device *dev) {
    jp_format all[FORMAT_COUNT];
    for (unsigned i = 0; i < FORMAT_COUNT; i++) all[i] = (jp_format)i;
    for (unsigned round = 0; round < rounds_on(dev, 2 * FORMAT_COUNT); round++) {
        jp_image shape = {.format = all[round % FORMAT_COUNT]};
        shape.width = round / FORMAT_COUNT % 2 ? random_between(97, 120) : random_between(1, 9);
        shape.height = random_between(round / FORMAT_COUNT % 2 ? 24 : 1, 31);
        check_batch(dev, shape, all, FORMAT_COUNT);
    }
}

static void images_of_many_tiles_and_bands_are_converted(device *dev) {
    jp_image shape = {.width = 401, .height = 101, .format = JP_FORMAT_NV12};
    check_batch(dev, shape, (jp_format[]){JP_FORMAT_BGR, JP_FORMAT_YUV}, 2);
}

static void deep_samples_change_their_layout(device *dev) {
    for (unsigned round = 0; round < rounds_on(dev, 2 * COUNT(RGB_AND_GRAY)); round++) {
        jp_image shape = {.format = RGB_AND_GRAY[round % COUNT(RGB_AND_GRAY)],
                          .sample = round % 2 ? JP_SAMPLE_U16 : JP_SAMPLE_F32};
        shape.width = random_between(1, round % 3 ? 9 : 110), shape.height = random_between(1, 30);
        shape.bit_depth = round % 4 == 1 ? 12 : 0;
        check_batch(dev, shape, RGB_AND_GRAY, COUNT(RGB_AND_GRAY));
    }
}

static void tiny_images_are_converted(device *dev) {
    check_batch(dev, (jp_image){.width = 5, .height = 3}, (jp_format[]){JP_FORMAT_NV12}, 1);
}

static void grey_has_the_weights_of_libjpeg_and_pillow(device *dev) {
    operand from = operand_create(dev, (jp_image){.width = 100, .height = 50});
    operand to =
        operand_create(dev, (jp_image){.width = 100, .height = 50, .format = JP_FORMAT_GRAY});
    assert_runs(dev, jp_convert(dev->stream, &from.stored.image, &to.stored.image, 1, NULL));
    const uint8_t *rgb = pixels_row(&from.first, 0, 0);
    for (size_t i = 0; i < 5000; i++, rgb += 3) {
        pixels_row(&to.first, 0, 0)[i] =
            (19595 * rgb[0] + 38470 * rgb[1] + 7471 * rgb[2] + 32768) >> 16;
    }
    assert_operand_holds(dev, &to, &to.first, "grey");
    operand_free(&from), operand_free(&to);
}

/* The value of a half or a bfloat16 that is not infinite. */
static double short_float(unsigned bits, int fraction_bits) {
    int exponent = (int)(bits & 0x7fff) >> fraction_bits, bias = (1 << (14 - fraction_bits)) - 1;
    double fraction = ldexp(bits % (1U << fraction_bits), -fraction_bits);
    return (bits >> 15 ? -1 : 1) *
           (exponent ? ldexp(1 + fraction, exponent - bias) : ldexp(fraction, 1 - bias));
}

static double nearest_with(double value, int fraction_bits) {
    int exponent;
    double fraction = frexp(value, &exponent);
    return ldexp(rint(ldexp(fraction, fraction_bits + 1)), exponent - fraction_bits - 1);
}

static void assert_normalized(const jp_image *from, const jp_image *actual,
                              const jp_convert_options *options) {
    int fraction_bits = actual->sample == JP_SAMPLE_F32   ? 23
                        : actual->sample == JP_SAMPLE_F16 ? 10
                                                          : 7;
    for (unsigned plane = 0; plane < plane_count(actual); plane++) {
        uint32_t samples = row_samples(actual, plane), channels = plane_channels(actual, plane);
        for (uint32_t i = 0; i < samples * actual->height; i++) {
            unsigned c = plane + i % channels;
            float level =
                (float)expected_sample(from, actual, plane, i % samples, i / samples, options);
            float wanted = (level / 255 - options->mean[c]) /
                           (options->deviation[c] ? options->deviation[c] : 1);
            double got = sample_get(actual, plane, i, 0);
            if (fraction_bits < 23) got = short_float((unsigned)got, fraction_bits);
            if (got != nearest_with(wanted, fraction_bits))
                fail_msg("sample %u is %g, not %g", i, got, wanted);
        }
    }
}

static void bytes_become_normalized_floats_exactly(device *dev) {
    const jp_format formats[] = {JP_FORMAT_RGB_PLANAR, JP_FORMAT_BGRA};
    const jp_convert_options options = {.mean = {0.485F, 0.456F, 0.406F},
                                        .deviation = {0.229F, 0.224F, 0.225F}};
    jp_image shape = {.width = 99, .height = 27}, from[6], to[6];
    operand source = operand_create(dev, shape), targets[COUNT(to)];
    for (size_t i = 0; i < COUNT(to); i++) {
        shape.format = formats[i % 2], shape.sample = (jp_sample)(JP_SAMPLE_F32 + i / 2);
        targets[i] = operand_create(dev, shape);
        from[i] = source.stored.image, to[i] = targets[i].stored.image;
    }
    assert_runs(dev, jp_convert(dev->stream, from, to, COUNT(to), &options));
    for (size_t i = 0; i < COUNT(to); i++) {
        jp_image actual = guarded_read(dev->stream, &targets[i].stored, "floats");
        assert_normalized(&source.first, &actual, &options);
        pixels_free(&actual), operand_free(&targets[i]);
    }
    operand_free(&source);
}

static jp_status convert(device *dev, jp_image from, jp_image to, jp_convert_options options) {
    return jp_convert(dev->stream, &from, &to, 1, &options);
}

static void bad_arguments_are_named_and_write_nothing(device *dev) {
    jp_image shape = {.width = 20, .height = 9, .sample = JP_SAMPLE_U16};
    operand source = operand_create(dev, shape), target = operand_create(dev, shape);
    jp_image from = source.stored.image, to = target.stored.image, other = to;
    const jp_convert_options plain = {0};
    assert_refused(convert(dev, from, to, (jp_convert_options){.matrix = 3}), JP_ERROR_ARGUMENT,
                   "matrix");
    assert_refused(convert(dev, from, to, (jp_convert_options){.range = 2}), JP_ERROR_ARGUMENT,
                   "range");
    assert_refused(convert(dev, from, to, (jp_convert_options){.mean = {NAN}}), JP_ERROR_ARGUMENT,
                   "not finite");
    assert_refused(convert(dev, from, to, (jp_convert_options){.mean = {1}}), JP_ERROR_ARGUMENT,
                   "floating point");
    assert_refused(convert(dev, to, to, plain), JP_ERROR_ARGUMENT, "overlap");
    other.format = JP_FORMAT_YUYV;
    assert_refused(convert(dev, from, other, plain), JP_ERROR_UNSUPPORTED, "8-bit source");
    other.sample = JP_SAMPLE_U8;
    assert_refused(convert(dev, from, other, plain), JP_ERROR_UNSUPPORTED, "keep their type");
    other.width = 19;
    assert_refused(convert(dev, from, other, plain), JP_ERROR_ARGUMENT, "sizes differ");
    assert_operand_holds(dev, &target, &target.first, "the destination");
    operand_free(&source), operand_free(&target);
}

int main(void) {
    const test tests[] = {
        TEST(every_format_converts_to_every_other, ON_EVERY_DEVICE),
        TEST(images_of_many_tiles_and_bands_are_converted, ON_EVERY_DEVICE),
        TEST(deep_samples_change_their_layout, ON_EVERY_DEVICE),
        TEST(tiny_images_are_converted, ON_EVERY_DEVICE),
        TEST(grey_has_the_weights_of_libjpeg_and_pillow, ON_EVERY_DEVICE),
        TEST(bytes_become_normalized_floats_exactly, ON_EVERY_DEVICE),
        TEST(bad_arguments_are_named_and_write_nothing, ON_EVERY_DEVICE),
    };
    return run_suite(tests, COUNT(tests));
}
