/* jp_warp, jp_remap and their helpers. */
#include <math.h>
#include <stdio.h>

#include "support/operands.h"
#include "support/random.h"
#include "support/warp_reference.h"

enum { BATCH = 4, BORDERS = JP_BORDER_BLEND + 1 };

static const jp_format FORMATS[] = {JP_FORMAT_RGB, JP_FORMAT_BGR, JP_FORMAT_RGBA, JP_FORMAT_GRAY,
                                    JP_FORMAT_RGB_PLANAR};
static const jp_filter FILTERS[] = {JP_FILTER_NEAREST, JP_FILTER_BILINEAR, JP_FILTER_BICUBIC,
                                    JP_FILTER_LAGRANGE, JP_FILTER_LANCZOS};

/* One image's warp. `back` leads from the destination to the source, and the maps hold the same. */
typedef struct trial {
    operand from, to, maps[2];
    jp_matrix back;
} trial;

static trial trial_create(const device *dev, jp_image shape, uint32_t width, uint32_t height,
                          jp_matrix back) {
    trial made = {.from = operand_create(dev, shape), .back = back};
    shape.width = width, shape.height = height;
    made.to = operand_create(dev, shape);
    shape.format = JP_FORMAT_GRAY, shape.sample = JP_SAMPLE_F32, shape.bit_depth = 0;
    for (int axis = 0; axis < 2; axis++) {
        made.maps[axis] = operand_create(dev, shape);
        for (uint32_t i = 0; i < width * height; i++) {
            uint32_t y = i / width;
            point at = apply_matrix(&back, (point){i % width, y});
            sample_set(&made.maps[axis].first, 0, i, 0, axis ? at.y : at.x);
        }
        operand_upload(dev, &made.maps[axis]);
    }
    return made;
}

static void trial_free(trial *done) {
    operand_free(&done->from), operand_free(&done->to);
    operand_free(&done->maps[0]), operand_free(&done->maps[1]);
}

static point position_of(const trial *warp, bool mapped, uint32_t x, uint32_t y) {
    if (!mapped) return apply_matrix(&warp->back, (point){x, y});
    return (point){sample_get(&warp->maps[0].first, 0, x, y),
                   sample_get(&warp->maps[1].first, 0, x, y)};
}

/* Half way between two pixels, a matrix's last bits choose the nearest one and the edge. */
static bool is_a_tie(point at) {
    return fabs(at.x - floor(at.x) - 0.5) < 1e-6 || fabs(at.y - floor(at.y) - 0.5) < 1e-6;
}

static void assert_near_reference(const trial *warp, const jp_image *actual, bool mapped,
                                  const jp_warp_options *options, const char *label) {
    bool floats = actual->sample == JP_SAMPLE_F32;
    double tolerance = floats ? 1e-3 : actual->sample == JP_SAMPLE_U8 ? 0.65 : 1;
    for (unsigned plane = 0; plane < plane_count(actual); plane++) {
        uint32_t channels = plane_channels(actual, plane);
        for (uint32_t i = 0; i < actual->width * actual->height * channels; i++) {
            uint32_t x = i / channels % actual->width, y = i / channels / actual->width;
            point at = position_of(warp, mapped, x, y);
            if (!mapped && is_a_tie(at)) continue;
            double wanted = warped_value(&warp->from.first, plane, i % channels, at, options,
                                         sample_get(&warp->to.first, plane, i, 0));
            if (!floats) wanted = fmin(fmax(wanted, 0), peak_of(actual));
            double got = sample_get(actual, plane, i, 0);
            if (!(fabs(got - wanted) <= tolerance)) {
                fail_msg("%s: pixel %u,%u of plane %u is %g, not %g", label, x, y, plane, got,
                         wanted);
            }
        }
    }
}

static void assert_same_as_on_cpu(const trial *warp, const jp_image *actual, bool mapped,
                                  const jp_warp_options *options, const char *label) {
    jp_context *context;
    jp_stream *stream;
    assert_ok(jp_context_create(&(jp_context_options){.device = "cpu", .threads = 1}, &context));
    assert_ok(jp_stream_create(context, &stream));
    jp_image maps[] = {warp->maps[0].first, warp->maps[1].first};
    jp_image to = pixels_download(stream, &warp->to.first);
    assert_ok(mapped ? jp_remap(stream, &warp->from.first, &to, maps, 1, options)
                     : jp_warp(stream, &warp->from.first, &to, &warp->back, 1, options));
    assert_same_pixels(actual, &to, label);
    pixels_free(&to);
    jp_stream_destroy(stream);
    jp_context_destroy(context);
}

/* Frees the trials. */
static void check_trials(device *dev, trial *trials, size_t count, bool mapped,
                         jp_warp_options options) {
    jp_image from[BATCH] = {0}, to[BATCH] = {0}, maps[2 * BATCH] = {0};
    jp_matrix matrices[BATCH] = {0};
    for (size_t i = 0; i < count; i++) {
        from[i] = trials[i].from.stored.image, to[i] = trials[i].to.stored.image;
        maps[2 * i] = trials[i].maps[0].stored.image,
                 maps[2 * i + 1] = trials[i].maps[1].stored.image;
        matrices[i] = trials[i].back;
    }
    options.inverse = true;
    assert_runs(dev, mapped ? jp_remap(dev->stream, from, to, maps, count, &options)
                            : jp_warp(dev->stream, from, to, matrices, count, &options));
    for (size_t i = 0; i < count; i++) {
        char label[100];
        snprintf(label, sizeof label, "%ux%u, format %d, sample %d, filter %d, border %d",
                 from[i].width, from[i].height, from[i].format, from[i].sample, options.filter,
                 options.border);
        jp_image actual = guarded_read(dev->stream, &trials[i].to.stored, label);
        assert_near_reference(&trials[i], &actual, mapped, &options, label);
        if (actual.sample == JP_SAMPLE_U8)
            assert_same_as_on_cpu(&trials[i], &actual, mapped, &options, label);
        pixels_free(&actual);
        trial_free(&trials[i]);
    }
}

static jp_warp_options options_number(unsigned number) {
    return (jp_warp_options){.filter = FILTERS[number % COUNT(FILTERS)],
                             .border = (jp_border)(number % BORDERS),
                             .border_value = {200, 7, 255, 90}};
}

/* Puts the destination's centre near the source's, turned, sheared and scaled. */
static trial random_trial(const device *dev) {
    jp_image shape = random_shape(FORMATS, COUNT(FORMATS), 70);
    uint32_t width = random_between(1, 40), height = random_between(1, random_one_in(4) ? 80 : 20);
    jp_matrix back = jp_rotation(random_real(-360, 360), 0, 0);
    double scale = random_one_in(6) ? random_real(3, 8) : random_real(0.2, 2);
    for (int i = 0; i < 4; i++) back.m[i / 2][i % 2] *= scale * random_real(0.8, 1.2);
    point centre = apply_matrix(&back, (point){width / 2.0, height / 2.0});
    back.m[0][2] = shape.width * random_real(0.3, 0.7) - centre.x;
    back.m[1][2] = shape.height * random_real(0.3, 0.7) - centre.y;
    if (random_one_in(2))
        back.m[2][0] = random_real(-0.005, 0.01), back.m[2][1] = random_real(-0.005, 0.01);
    double overall = random_one_in(2) ? 1 : random_real(-3, -0.01);
    for (int i = 0; i < 9; i++) back.m[i / 3][i % 3] *= overall;
    return trial_create(dev, shape, width, height, back);
}

static void check_random_trials(device *dev, bool mapped) {
    for (unsigned round = 0; round < rounds_on(dev, COUNT(FILTERS) * BORDERS); round++) {
        trial trials[BATCH];
        size_t count = random_one_in(5) ? 1 : BATCH;
        for (size_t i = 0; i < count; i++) trials[i] = random_trial(dev);
        jp_warp_options options = options_number(round);
        if (random_one_in(4)) options.origin_x = 5, options.origin_y = -3;
        check_trials(dev, trials, count, mapped, options);
    }
}

static void warps_are_within_a_level_and_the_same_everywhere(device *dev) {
    check_random_trials(dev, false);
}

static void remaps_are_within_a_level_and_the_same_everywhere(device *dev) {
    check_random_trials(dev, true);
}

static void wild_map_entries_get_the_border(device *dev) {
    const double wild[] = {1e30,    -1e30,  INFINITY, -INFINITY, NAN, 0x1p31,
                           -0x1p31, 0x1p32, 1e-40,    -0.5,      8.5};
    for (unsigned round = 0; round < COUNT(FILTERS) * BORDERS; round++) {
        jp_image shape = random_shape(FORMATS, COUNT(FORMATS), 9);
        trial warp =
            trial_create(dev, shape, COUNT(wild) + 1, COUNT(wild) + 1, jp_rotation(0, 0, 0));
        for (size_t i = 0; i < COUNT(wild) * (COUNT(wild) + 1); i++) {
            sample_set(&warp.maps[0].first, 0, i % COUNT(wild) + 1, i / COUNT(wild),
                       wild[i % COUNT(wild)]);
            sample_set(&warp.maps[1].first, 0, i / COUNT(wild), i % COUNT(wild) + 1,
                       wild[i % COUNT(wild)]);
        }
        operand_upload(dev, &warp.maps[0]), operand_upload(dev, &warp.maps[1]);
        check_trials(dev, &warp, 1, true, options_number(round));
    }
}

static void extreme_matrices_stay_accurate(device *dev) {
    const jp_matrix horizon = {{{1, 0, -9.3}, {0.3, 1, -9.3}, {0.125, 0, -1}}};
    const jp_matrix distant = jp_rotation(10, 1e20, -1e20);
    const jp_matrix steep = {{{1e9, 0, 3.3}, {0, 1, 0.3}, {0, 0, 1}}};
    const jp_matrix far_end = {{{1.01, 0.1, 1048550.3}, {0, 0.1, 0}, {1e-7, 0, 1}}};
    jp_image shape = {.width = 20, .height = 20};
    jp_image longest = {.width = 1 << 20, .height = 1, .format = JP_FORMAT_GRAY};
    trial trials[] = {
        trial_create(dev, shape, 20, 20, horizon), trial_create(dev, shape, 20, 20, distant),
        trial_create(dev, shape, 20, 20, steep), trial_create(dev, longest, 30, 3, far_end)};
    check_trials(dev, trials, COUNT(trials), false, (jp_warp_options){0});
}

static void whole_tiles_beside_the_source_stay_untouched(device *dev) {
    for (unsigned round = 0; round < rounds_on(dev, 4); round++) {
        jp_matrix back = jp_rotation(random_real(0, 360), 0, 0);
        point centre = apply_matrix(&back, (point){random_real(40, 110), random_real(40, 110)});
        back.m[0][2] = 20 - centre.x, back.m[1][2] = 20 - centre.y;
        trial warp = trial_create(dev, (jp_image){.width = 40, .height = 40}, 170, 150, back);
        check_trials(dev, &warp, 1, false, (jp_warp_options){.border = JP_BORDER_UNTOUCHED});
    }
}

static void ringing_stays_within_a_bit_depth_below_eight(device *dev) {
    for (size_t i = 0; i < COUNT(FILTERS); i++) {
        jp_image shape = {.width = 30, .height = 30, .bit_depth = 5};
        trial warp = trial_create(dev, shape, 20, 20, jp_rotation(10, 3.3, 7.1));
        check_trials(dev, &warp, 1, false, (jp_warp_options){.filter = FILTERS[i]});
    }
}

static void a_constant_image_stays_constant(device *dev) {
    for (unsigned round = 0; round < 3 * COUNT(FILTERS); round++) {
        jp_image shape = {.width = 19, .height = 14, .sample = (jp_sample)(round % 3)};
        trial warp =
            trial_create(dev, shape, 40, 40,
                         jp_rotation(random_real(0, 40), random_real(-15, -5), random_real(-5, 0)));
        double level = shape.sample == JP_SAMPLE_F32 ? 0.1F : peak_of(&shape) - 1;
        for (size_t i = 0; i < 19 * 14 * 3; i++) sample_set(&warp.from.first, 0, i, 0, level);
        operand_upload(dev, &warp.from);
        jp_warp_options options = {.filter = FILTERS[round / 3], .inverse = true};
        jp_image maps[] = {warp.maps[0].stored.image, warp.maps[1].stored.image};
        const jp_image *from = &warp.from.stored.image, *to = &warp.to.stored.image;
        assert_runs(dev, round % 2 ? jp_remap(dev->stream, from, to, maps, 1, &options)
                                   : jp_warp(dev->stream, from, to, &warp.back, 1, &options));
        jp_image expected = pixels_like(to);
        for (uint32_t i = 0; i < 40 * 40 * 3; i++) {
            point at = position_of(&warp, round % 2, i / 3 % 40, i / 3 / 40);
            bool covered = at.x >= -0.5 && at.x < 18.5 && at.y >= -0.5 && at.y < 13.5;
            sample_set(&expected, 0, i, 0, covered ? level : 0);
        }
        assert_operand_holds(dev, &warp.to, &expected, "a constant image");
        pixels_free(&expected), trial_free(&warp);
    }
}

static void an_infinite_sample_does_not_spread_at_whole_positions(device *dev) {
    const jp_image shape = {.width = 9, .height = 8, .sample = JP_SAMPLE_F32};
    for (size_t i = 0; i < COUNT(FILTERS); i++) {
        trial warp = trial_create(dev, shape, shape.width, shape.height, jp_rotation(0, 0, 0));
        sample_set(&warp.from.first, 0, 13, 4, INFINITY);
        operand_upload(dev, &warp.from);
        assert_runs(dev, jp_warp(dev->stream, &warp.from.stored.image, &warp.to.stored.image,
                                 &warp.back, 1, &(jp_warp_options){.filter = FILTERS[i]}));
        assert_operand_holds(dev, &warp.to, &warp.from.first, "the copy");
        trial_free(&warp);
    }
}

static void quarter_turns_equal_orienting(device *dev) {
    const jp_orientation turns[] = {JP_ORIENT_COPY, JP_ORIENT_COUNTER_CLOCKWISE,
                                    JP_ORIENT_HALF_TURN, JP_ORIENT_CLOCKWISE};
    for (int quarters = -4; quarters < 6; quarters++) {
        jp_image shape = random_shape(FORMATS, COUNT(FORMATS), 300), fitted = shape;
        jp_matrix matrix;
        assert_ok(jp_rotation_to_fit(90 * quarters, &shape, &fitted, &matrix));
        operand from = operand_create(dev, shape), to = operand_create(dev, fitted);
        assert_ok(
            jp_orient(dev->stream, &from.stored.image, &to.stored.image, &turns[quarters & 3], 1));
        jp_image expected = pixels_download(dev->stream, &to.stored.image);
        operand_upload(dev, &to);
        jp_warp_options options = options_number((unsigned)(quarters + 4));
        assert_runs(
            dev, jp_warp(dev->stream, &from.stored.image, &to.stored.image, &matrix, 1, &options));
        assert_operand_holds(dev, &to, &expected, "a quarter turn");
        pixels_free(&expected), operand_free(&from), operand_free(&to);
    }
}

static void a_forward_matrix_sends_the_source_to_the_destination(device *dev) {
    const jp_matrix forward = {{{2, 0, 6}, {0, 4, -8}, {0.02, 0, 1}}};
    const jp_matrix back = {{{4, 0, -24}, {-0.16, 1.88, 16}, {-0.08, 0, 8}}};
    trial warp = trial_create(dev, (jp_image){.width = 20, .height = 12}, 40, 40, back);
    assert_runs(dev, jp_warp(dev->stream, &warp.from.stored.image, &warp.to.stored.image, &forward,
                             1, NULL));
    jp_image actual = guarded_read(dev->stream, &warp.to.stored, "forward");
    assert_near_reference(&warp, &actual, false, &(jp_warp_options){0}, "forward");
    pixels_free(&actual), trial_free(&warp);
}

/* On OpenCL, each stream's pool is made of its own buffers. */
static void maps_may_lie_in_different_buffers(device *dev) {
    device other = device_with_new_stream(dev);
    trial trials[] = {random_trial(dev), random_trial(dev), random_trial(dev)};
    guarded_free(&trials[1].maps[1].stored);
    trials[1].maps[1].stored = guarded_create(other.stream, &trials[1].maps[1].stored.image);
    operand_upload(&other, &trials[1].maps[1]);
    check_trials(dev, trials, COUNT(trials), true, options_number(1));
    jp_stream_destroy(other.stream);
}

static void tiny_images_are_warped(device *dev) {
    for (unsigned i = 0; i < COUNT(FILTERS); i++) {
        jp_image shape = {
            .width = 11, .height = 7, .sample = i == 3 ? JP_SAMPLE_U16 : JP_SAMPLE_U8};
        trial warp = trial_create(dev, shape, 9, 6, jp_rotation(10, 0.3, 2.1));
        check_trials(dev, &warp, 1, i % 2, options_number(i));
    }
}

static void bounds_hold_the_turned_image(device *dev) {
    (void)dev;
    jp_matrix turn = jp_rotation(30, 9, 7), horizon = {{{1, 0, 0}, {0, 1, 0}, {-0.1, 0, 1}}};
    jp_bounds box;
    assert_ok(jp_warp_bounds(&turn, (jp_bounds){0, 0, 40, 20}, &box));
    assert_true(fabs(box.left - 9) + fabs(box.right - (19 + 20 * sqrt(3))) < 1e-12);
    assert_true(fabs(box.top + 13) + fabs(box.bottom - (7 + 10 * sqrt(3))) < 1e-12);
    assert_refused(jp_warp_bounds(&horizon, (jp_bounds){0, 0, 40, 20}, &box), JP_ERROR_ARGUMENT,
                   "horizon");
    jp_image from = {.width = 40, .height = 20}, to = {0};
    assert_ok(jp_rotation_to_fit(30, &from, &to, &turn));
    assert_true(to.width == 45 && to.height == 38);
    point centre = apply_matrix(&turn, (point){19.5, 9.5});
    assert_true(fabs(centre.x - 22) + fabs(centre.y - 18.5) < 1e-12);
    assert_refused(jp_rotation_to_fit(NAN, &from, &to, &turn), JP_ERROR_ARGUMENT, "angle");
}

static jp_status warp_one(device *dev, jp_image from, jp_image to, jp_matrix matrix,
                          jp_warp_options options) {
    return jp_warp(dev->stream, &from, &to, &matrix, 1, &options);
}

static void bad_arguments_are_named_and_write_nothing(device *dev) {
    const jp_matrix fine = jp_rotation(5, 0, 0), flat = {{{0.1, 0.3, 5}, {0.3, 0.9, 1}, {0, 0, 1}}};
    const jp_warp_options plain = {0};
    trial warp = trial_create(dev, (jp_image){.width = 9, .height = 9, .format = JP_FORMAT_RGBA}, 8,
                              8, fine);
    jp_image from = warp.from.stored.image, to = warp.to.stored.image;
    jp_image maps[] = {warp.maps[0].stored.image, from};
    assert_refused(warp_one(dev, from, to, flat, plain), JP_ERROR_ARGUMENT, "singular");
    assert_refused(warp_one(dev, from, to, (jp_matrix){0}, plain), JP_ERROR_ARGUMENT, "singular");
    assert_refused(warp_one(dev, from, to, jp_rotation(NAN, 0, 0), plain), JP_ERROR_ARGUMENT,
                   "not finite");
    assert_refused(warp_one(dev, to, to, fine, plain), JP_ERROR_ARGUMENT, "overlap");
    assert_refused(warp_one(dev, from, to, fine, (jp_warp_options){.filter = JP_FILTER_BOX}),
                   JP_ERROR_ARGUMENT, "filter");
    assert_refused(warp_one(dev, from, to, fine, (jp_warp_options){.border = (jp_border)BORDERS}),
                   JP_ERROR_ARGUMENT, "border");
    assert_refused(warp_one(dev, from, to, fine, (jp_warp_options){.origin_y = INT32_MIN}),
                   JP_ERROR_ARGUMENT, "origin");
    assert_refused(warp_one(dev, from, to, fine, (jp_warp_options){.clamp = {0, 0, 5, 5}}),
                   JP_ERROR_ARGUMENT, "needs a window");
    assert_refused(jp_remap(dev->stream, &from, &to, NULL, 1, NULL), JP_ERROR_ARGUMENT, "null");
    assert_refused(jp_remap(dev->stream, &from, &to, maps, 1, NULL), JP_ERROR_ARGUMENT, "floats");
    maps[1] = warp.maps[1].stored.image, maps[1].height = 7;
    assert_refused(jp_remap(dev->stream, &from, &to, maps, 1, NULL), JP_ERROR_ARGUMENT,
                   "map is 8x7");
    from.format = to.format = JP_FORMAT_YUYV;
    assert_refused(warp_one(dev, from, to, fine, plain), JP_ERROR_UNSUPPORTED, "subsampled");
    assert_operand_holds(dev, &warp.to, &warp.to.first, "the destination");
    trial_free(&warp);
}

int main(void) {
    const test tests[] = {
        TEST(warps_are_within_a_level_and_the_same_everywhere, ON_EVERY_DEVICE),
        TEST(remaps_are_within_a_level_and_the_same_everywhere, ON_EVERY_DEVICE),
        TEST(wild_map_entries_get_the_border, ON_EVERY_DEVICE),
        TEST(extreme_matrices_stay_accurate, ON_EVERY_DEVICE),
        TEST(whole_tiles_beside_the_source_stay_untouched, ON_EVERY_DEVICE),
        TEST(ringing_stays_within_a_bit_depth_below_eight, ON_EVERY_DEVICE),
        TEST(a_constant_image_stays_constant, ON_EVERY_DEVICE),
        TEST(an_infinite_sample_does_not_spread_at_whole_positions, ON_EVERY_DEVICE),
        TEST(quarter_turns_equal_orienting, ON_EVERY_DEVICE),
        TEST(a_forward_matrix_sends_the_source_to_the_destination, ON_EVERY_DEVICE),
        TEST(maps_may_lie_in_different_buffers, ON_OPENCL),
        TEST(tiny_images_are_warped, ON_EVERY_DEVICE),
        TEST(bounds_hold_the_turned_image, ON_CPU),
        TEST(bad_arguments_are_named_and_write_nothing, ON_EVERY_DEVICE),
    };
    return run_suite(tests, COUNT(tests));
}
