/* Resizing, warping and remapping NV12 and I420. The oracle is the CPU's result for each channel as
 * a grey image, which the operations' own tests hold to theirs. */
#include <stdlib.h>

#include "support/operands.h"
#include "support/random.h"

static const jp_filter FILTERS[] = {JP_FILTER_NEAREST, JP_FILTER_BILINEAR, JP_FILTER_BICUBIC,
                                    JP_FILTER_LANCZOS};

static jp_image shape_of(bool is_nv12, uint32_t width, uint32_t height) {
    jp_image shape = {
        .width = width, .height = height, .format = is_nv12 ? JP_FORMAT_NV12 : JP_FORMAT_YUV};
    for (unsigned plane = 1; !is_nv12 && plane < 3; plane++)
        shape.planes[plane].subsample_x = shape.planes[plane].subsample_y = 2;
    return shape;
}

static jp_image channel_of(const jp_image *image, unsigned channel) {
    unsigned step = channel && image->format == JP_FORMAT_NV12 ? 2 : 1;
    unsigned plane = step == 2 ? 1 : channel, first = step == 2 ? channel - 1 : 0;
    jp_extent extent = jp_image_extent(image, plane);
    jp_image gray = pixels_like(&(jp_image){
        .width = extent.row_bytes / step, .height = extent.rows, .format = JP_FORMAT_GRAY});
    for (size_t y = 0; y < gray.height; y++) {
        for (size_t x = 0; x < gray.width; x++)
            pixels_set(&gray, 0, x, y, pixels_get(image, plane, x * step + first, y));
    }
    return gray;
}

typedef void gray_operation(jp_stream *stream, const jp_image *from, const jp_image *to,
                            unsigned channel, const void *argument);

static void assert_channels_equal(const device *dev, operand *from, operand *to,
                                  gray_operation *operate, const void *argument) {
    device host = device_open(&(jp_device_info){.id = "cpu"}, (jp_context_options){0});
    jp_image result = guarded_read(dev->stream, &to->stored, "the result");
    for (unsigned channel = 0; channel < 3; channel++) {
        jp_image source = channel_of(&from->first, channel), actual = channel_of(&result, channel);
        jp_image expected = channel_of(&to->first, channel);
        operate(host.stream, &source, &expected, channel, argument);
        assert_same_pixels(&actual, &expected, channel ? "chroma" : "luma");
        pixels_free(&source), pixels_free(&actual), pixels_free(&expected);
    }
    pixels_free(&result);
    operand_free(from), operand_free(to);
    device_close(&host);
}

static void resize_gray(jp_stream *stream, const jp_image *from, const jp_image *to,
                        unsigned channel, const void *options) {
    (void)channel;
    assert_ok(jp_resize(stream, from, to, NULL, 1, options));
}

/* The long sources need the plain passes. */
static void each_plane_is_resized_as_a_grey_image(device *dev) {
    for (unsigned i = 0; i < rounds_on(dev, 24); i++) {
        bool is_long = i % 8 >= 6;
        operand from = operand_create(
            dev, shape_of(i % 2, random_between(1, 200), is_long ? 3000 : random_between(1, 200)));
        operand to = operand_create(
            dev, shape_of(i % 2, random_between(1, 150), random_between(1, is_long ? 4 : 150)));
        jp_resize_options options = {.struct_size = sizeof options, .filter = RANDOM_ITEM(FILTERS)};
        assert_runs(
            dev, jp_resize(dev->stream, &from.stored.image, &to.stored.image, NULL, 1, &options));
        assert_channels_equal(dev, &from, &to, resize_gray, &options);
    }
}

static void resize_box(jp_stream *stream, const jp_image *from, const jp_image *to,
                       unsigned channel, const void *unused) {
    (void)unused;
    const jp_resize_geometry boxes[] = {{.box = {3, 4, 31, 19}}, {.box = {1.5F, 2, 15.5F, 9.5F}}};
    assert_ok(jp_resize(stream, from, to, &boxes[channel > 0], 1, NULL));
}

static void a_box_is_in_pixels(device *dev) {
    operand from = operand_create(dev, shape_of(true, 40, 20)),
            to = operand_create(dev, shape_of(true, 18, 12));
    const jp_image *source = &from.stored.image, *target = &to.stored.image;
    assert_refused(jp_resize(dev->stream, source, target,
                             &(jp_resize_geometry){.region = {0, 0, 2, 2}}, 1, NULL),
                   JP_ERROR_UNSUPPORTED, "region");
    assert_runs(dev, jp_resize(dev->stream, source, target,
                               &(jp_resize_geometry){.box = {3, 4, 31, 19}}, 1, NULL));
    assert_channels_equal(dev, &from, &to, resize_box, NULL);
}

struct mapping {
    jp_matrix back;
    jp_warp_options options;
};

/* Chroma sample i lies at pixel 2 i + 0.5. */
static void warp_gray(jp_stream *stream, const jp_image *from, const jp_image *to, unsigned channel,
                      const void *argument) {
    struct mapping own = *(const struct mapping *)argument;
    for (unsigned row = 0; channel && row < 2; row++) {
        double *m = own.back.m[row];
        m[2] = (m[2] + (m[0] + m[1] - 1) / 2) / 2;
    }
    own.options.border_value[0] = own.options.border_value[channel];
    assert_ok(jp_warp(stream, from, to, &own.back, 1, &own.options));
}

static operand map_of(const device *dev, const jp_image *to, const double *row) {
    operand map = operand_create(dev, (jp_image){.width = to->width,
                                                 .height = to->height,
                                                 .format = JP_FORMAT_GRAY,
                                                 .sample = JP_SAMPLE_F32});
    for (uint32_t y = 0; y < to->height; y++) {
        for (uint32_t x = 0; x < to->width; x++)
            sample_set(&map.first, 0, x, y, row[0] * x + row[1] * y + row[2]);
    }
    operand_upload(dev, &map);
    return map;
}

static void assert_mapped(device *dev, jp_image from_shape, jp_image to_shape,
                          struct mapping mapping, bool by_maps) {
    operand from = operand_create(dev, from_shape), to = operand_create(dev, to_shape);
    operand x = map_of(dev, &to_shape, mapping.back.m[0]),
            y = map_of(dev, &to_shape, mapping.back.m[1]);
    const jp_image *source = &from.stored.image, *target = &to.stored.image,
                   maps[] = {x.stored.image, y.stored.image};
    mapping.options.struct_size = sizeof mapping.options, mapping.options.inverse = true;
    assert_runs(dev,
                by_maps ? jp_remap(dev->stream, source, target, maps, 1, &mapping.options)
                        : jp_warp(dev->stream, source, target, &mapping.back, 1, &mapping.options));
    assert_channels_equal(dev, &from, &to, warp_gray, &mapping);
    operand_free(&x), operand_free(&y);
}

/* Sixteenths, which floats and positions hold exactly. */
static double random_sixteenths(unsigned most) {
    return ((double)random_between(0, 32 * most) - 16 * most) / 16;
}

static void chroma_comes_from_the_middle_of_its_pixels(device *dev) {
    for (unsigned i = 0; i < rounds_on(dev, 24); i++) {
        struct mapping mapping = {{{{1.0625, random_sixteenths(1), random_sixteenths(20)},
                                    {random_sixteenths(1), -1.3125, 40 + random_sixteenths(20)},
                                    {0, 0, 1}}},
                                  {.filter = FILTERS[i / 4 % 4],
                                   .border = random_between(0, JP_BORDER_BLEND),
                                   .border_value = {16, 100, 200}}};
        assert_mapped(dev, shape_of(i % 2, random_between(1, 120), random_between(1, 120)),
                      shape_of(i % 2, 2 * random_between(1, 70), 2 * random_between(1, 70)),
                      mapping, i / 2 % 2);
    }
}

static void the_identity_copies_a_picture_of_odd_sides(device *dev) {
    for (unsigned i = 0; i < 4; i++) {
        struct mapping identity = {.back = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}};
        assert_mapped(dev, shape_of(i % 2, 37, 21), shape_of(i % 2, 37, 21), identity, i / 2);
    }
}

static void remap_luma_and_copy_chroma(jp_stream *stream, const jp_image *from, const jp_image *to,
                                       unsigned channel, const void *maps) {
    const jp_matrix identity = jp_rotation(0, 0, 0);
    assert_ok(channel ? jp_warp(stream, from, to, &identity, 1, NULL)
                      : jp_remap(stream, from, to, maps, 1, NULL));
}

/* One map jumps between the two rows or columns of every chroma sample. */
static void across_a_seam_in_either_map_the_first_pixel_decides_chroma(device *dev) {
    enum { SIDE = 8, JUMP = 60 };
    for (unsigned axis = 0; axis < 2; axis++) {
        jp_image shape = shape_of(true, SIDE, SIDE);
        operand from = operand_create(dev, shape_of(true, SIDE + JUMP, SIDE + JUMP));
        operand to = operand_create(dev, shape);
        operand maps[] = {map_of(dev, &shape, (double[]){1, 0, 0}),
                          map_of(dev, &shape, (double[]){0, 1, 0})};
        for (size_t along = 0; along < SIDE; along++) {
            for (uint32_t odd = 1; odd < SIDE; odd += 2)
                sample_set(&maps[axis].first, 0, axis ? along : odd, axis ? odd : along,
                           odd + JUMP);
        }
        operand_upload(dev, &maps[axis]);
        const jp_image stored[] = {maps[0].stored.image, maps[1].stored.image};
        assert_runs(dev,
                    jp_remap(dev->stream, &from.stored.image, &to.stored.image, stored, 1, NULL));
        assert_channels_equal(dev, &from, &to, remap_luma_and_copy_chroma,
                              (jp_image[]){maps[0].first, maps[1].first});
        operand_free(&maps[0]), operand_free(&maps[1]);
    }
}

int main(void) {
    static const test tests[] = {
        TEST(each_plane_is_resized_as_a_grey_image, ON_EVERY_DEVICE),
        TEST(a_box_is_in_pixels, ON_EVERY_DEVICE),
        TEST(chroma_comes_from_the_middle_of_its_pixels, ON_EVERY_DEVICE),
        TEST(the_identity_copies_a_picture_of_odd_sides, ON_EVERY_DEVICE),
        TEST(across_a_seam_in_either_map_the_first_pixel_decides_chroma, ON_EVERY_DEVICE),
    };
    return run_suite(tests, COUNT(tests));
}
