/* jp_orient. */
#include <stdio.h>
#include <string.h>

#include "support/operands.h"
#include "support/random.h"

enum { BATCH = 8 };

static const jp_format FORMATS[] = {JP_FORMAT_RGB,  JP_FORMAT_BGR,        JP_FORMAT_RGBA,
                                    JP_FORMAT_GRAY, JP_FORMAT_RGB_PLANAR, JP_FORMAT_NV12};

static jp_image turned_shape(jp_image shape, jp_orientation orientation) {
    uint32_t width = shape.width;
    if (orientation >= JP_ORIENT_TRANSPOSE) shape.width = shape.height, shape.height = width;
    return shape;
}

static jp_image oriented(const jp_image *from, jp_orientation orientation) {
    jp_image shape = turned_shape(*from, orientation), to = pixels_like(&shape);
    for (unsigned plane = 0; plane < plane_count(from); plane++) {
        size_t bytes = plane_channels(from, plane) * sample_size(from);
        jp_extent extent = jp_image_extent(from, plane);
        size_t width = extent.row_bytes / bytes;
        for (size_t i = 0; i < width * extent.rows; i++) {
            size_t x = i % width, y = i / width, right = width - 1 - x, low = extent.rows - 1 - y;
            size_t places[][2] = {{x, y}, {right, y}, {right, low}, {x, low},
                                  {y, x}, {low, x},   {low, right}, {y, right}};
            const size_t *place = places[orientation - 1];
            memcpy(pixels_row(&to, plane, place[1]) + place[0] * bytes,
                   pixels_row(from, plane, y) + x * bytes, bytes);
        }
    }
    return to;
}

static void check_batch(device *dev, const jp_image *shapes, const jp_orientation *orientations,
                        size_t count, bool in_place) {
    operand sources[BATCH], targets[BATCH];
    jp_image from[BATCH] = {0}, to[BATCH] = {0};
    for (size_t i = 0; i < count; i++) {
        sources[i] = operand_create(dev, shapes[i]);
        targets[i] =
            in_place ? sources[i] : operand_create(dev, turned_shape(shapes[i], orientations[i]));
        from[i] = sources[i].stored.image, to[i] = targets[i].stored.image;
    }
    assert_ok(jp_orient(dev->stream, from, to, orientations, count));
    for (size_t i = 0; i < count; i++) {
        char label[100];
        snprintf(label, sizeof label, "%ux%u, format %d, sample %d, orientation %d", from[i].width,
                 from[i].height, from[i].format, from[i].sample, orientations[i]);
        jp_image expected = oriented(&sources[i].first, orientations[i]);
        assert_operand_holds(dev, &targets[i], &expected, label);
        pixels_free(&expected);
        operand_free(&sources[i]);
        if (!in_place) operand_free(&targets[i]);
    }
}

static void check_random_batches(device *dev, unsigned orientation_count, bool in_place) {
    uint64_t launches = jp_context_stats(dev->context).launches;
    for (unsigned round = 0; round < rounds_on(dev, 10); round++) {
        jp_image shapes[BATCH];
        jp_orientation orientations[BATCH];
        for (size_t i = 0; i < BATCH; i++) {
            shapes[i] = random_shape(FORMATS, COUNT(FORMATS), round ? 150 : 420);
            orientations[i] = (jp_orientation)((i + round) % orientation_count + 1);
        }
        check_batch(dev, shapes, orientations, round % 4 == 3 ? 1 : BATCH, in_place);
    }
    assert_int_equal(jp_context_stats(dev->context).launches > launches,
                     dev->info.backend != JP_BACKEND_CPU);
}

static void every_orientation_moves_every_pixel(device *dev) {
    check_random_batches(dev, JP_ORIENT_COUNTER_CLOCKWISE, false);
}

static void mirrors_work_in_place(device *dev) {
    check_random_batches(dev, JP_ORIENT_MIRROR_TOP_BOTTOM, true);
}

static void odd_sides_mirror_in_place_many_times(device *dev) {
    jp_image shape = {.width = 113, .height = 113};
    for (unsigned i = 0; i < rounds_on(dev, 30); i++) {
        jp_orientation orientation = (jp_orientation)(JP_ORIENT_MIRROR_LEFT_RIGHT + i % 3);
        check_batch(dev, &shape, &orientation, 1, true);
    }
}

static void tiny_images_are_oriented(device *dev) {
    jp_image shapes[] = {{.width = 67, .height = 5}, {.width = 9, .height = 7}};
    check_batch(dev, shapes, (jp_orientation[]){JP_ORIENT_CLOCKWISE, JP_ORIENT_HALF_TURN}, 2,
                false);
    check_batch(dev, shapes, (jp_orientation[]){JP_ORIENT_MIRROR_LEFT_RIGHT, JP_ORIENT_HALF_TURN},
                2, true);
}

static jp_status orient(device *dev, jp_image from, jp_image to, int orientation) {
    return jp_orient(dev->stream, &from, &to, &(jp_orientation){(jp_orientation)orientation}, 1);
}

static void bad_arguments_are_named_and_write_nothing(device *dev) {
    jp_image shape = {.width = 20, .height = 20, .format = JP_FORMAT_RGBA};
    operand source = operand_create(dev, shape), target = operand_create(dev, shape);
    jp_image from = source.stored.image, to = target.stored.image, a, b;
    assert_refused(orient(dev, from, to, 0), JP_ERROR_ARGUMENT, "0 is not an orientation");
    assert_refused(orient(dev, from, to, 9), JP_ERROR_ARGUMENT, "9 is not an orientation");
    assert_refused(orient(dev, to, to, JP_ORIENT_CLOCKWISE), JP_ERROR_ARGUMENT, "in place");
    assert_refused(jp_orient(dev->stream, &from, &to, NULL, 1), JP_ERROR_ARGUMENT, "null");
    assert_refused(jp_orient(NULL, NULL, NULL, NULL, 0), JP_ERROR_ARGUMENT, "null");
    assert_refused(jp_image_region(&to, (jp_rect){1, 0, 20, 9}, &a), JP_ERROR_ARGUMENT, "20x9");
    assert_ok(jp_image_region(&to, (jp_rect){0, 0, 10, 9}, &a));
    assert_ok(jp_image_region(&to, (jp_rect){9, 8, 10, 9}, &b));
    assert_refused(orient(dev, a, b, JP_ORIENT_HALF_TURN), JP_ERROR_ARGUMENT, "overlap");
    assert_refused(orient(dev, a, b, JP_ORIENT_TRANSPOSE), JP_ERROR_ARGUMENT, "result is 9x10");
    a = to, a.planes[0].pitch = 79;
    assert_refused(orient(dev, from, a, JP_ORIENT_COPY), JP_ERROR_ARGUMENT, "pitch");
    a = from, a.format = JP_FORMAT_YUYV;
    assert_refused(orient(dev, a, to, JP_ORIENT_COPY), JP_ERROR_ARGUMENT, "formats");
    to.format = JP_FORMAT_YUYV;
    assert_refused(orient(dev, a, to, JP_ORIENT_COPY), JP_ERROR_UNSUPPORTED, "YUYV");
    assert_operand_holds(dev, &target, &target.first, "the destination");
    operand_free(&source), operand_free(&target);
}

static void regions_side_by_side_do_not_overlap(device *dev) {
    operand whole = operand_create(dev, (jp_image){.width = 20, .height = 9});
    jp_image left, right;
    assert_ok(jp_image_region(&whole.stored.image, (jp_rect){0, 0, 10, 9}, &left));
    assert_ok(jp_image_region(&whole.stored.image, (jp_rect){10, 0, 10, 9}, &right));
    assert_runs(dev, orient(dev, left, right, JP_ORIENT_MIRROR_LEFT_RIGHT));
    jp_image expected = oriented(&whole.first, JP_ORIENT_MIRROR_LEFT_RIGHT);
    for (size_t y = 0; y < 9; y++)
        memcpy(pixels_row(&expected, 0, y), pixels_row(&whole.first, 0, y), 30);
    assert_operand_holds(dev, &whole, &expected, "both halves");
    pixels_free(&expected), operand_free(&whole);
}

/* The fourth row of one image meets the fifth of the other. */
static void images_of_different_pitches_overlap_once_their_rows_meet(device *dev) {
    operand whole =
        operand_create(dev, (jp_image){.width = 200, .height = 1, .format = JP_FORMAT_GRAY});
    jp_image from = whole.stored.image, to = from;
    from.width = to.width = 4;
    from.planes[0].pitch = 16, to.planes[0].pitch = 18, to.planes[0].offset += 8;
    from.height = to.height = 8;
    assert_refused(orient(dev, from, to, JP_ORIENT_COPY), JP_ERROR_ARGUMENT, "overlap");
    from.height = to.height = 4;
    assert_runs(dev, orient(dev, from, to, JP_ORIENT_COPY));
    operand_free(&whole);
}

int main(void) {
    const test tests[] = {
        TEST(every_orientation_moves_every_pixel, ON_EVERY_DEVICE),
        TEST(mirrors_work_in_place, ON_EVERY_DEVICE),
        TEST(odd_sides_mirror_in_place_many_times, ON_EVERY_DEVICE),
        TEST(tiny_images_are_oriented, ON_EVERY_DEVICE),
        TEST(bad_arguments_are_named_and_write_nothing, ON_EVERY_DEVICE),
        TEST(regions_side_by_side_do_not_overlap, ON_EVERY_DEVICE),
        TEST(images_of_different_pitches_overlap_once_their_rows_meet, ON_EVERY_DEVICE),
    };
    return run_suite(tests, COUNT(tests));
}
