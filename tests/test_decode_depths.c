/* 12-bit and lossless files, and outputs of other than 8 bits. */
#include <stdlib.h>

#include "support/expected.h"
#include "support/kinds.h"
#include "support/reference.h"

static void eight_bit_files_are_rescaled_to_any_depth(device *dev) {
    batch work = batch_on(dev);
    for (int i = 0; i < 80; i++)
        batch_add_varied(&work, random_recipe(70))->layout = random_deep_layout();
    assert_decodes_exactly(&work);
}

static void twelve_bit_files_are_exact_at_any_depth(device *dev) {
    batch work = batch_on(dev);
    for (int i = 0; i < 150; i++) {
        recipe plan = random_recipe_of(i % 3 ? KIND_TWELVE_BITS : KIND_TWELVE_BITS_PROGRESSIVE,
                                       i % 50 ? 80 : 400);
        batch_add_any_depth(&work, plan);
    }
    assert_decodes_exactly(&work);
}

static void the_largest_twelve_bit_coefficients_are_exact(device *dev) {
    const content contents[] = {CONTENT_EXTREME_NOISE, CONTENT_STRIPES, CONTENT_WHITE,
                                CONTENT_BLACK};
    batch work = batch_on(dev);
    for (size_t i = 0; i < 10 * COUNT(contents); i++) {
        recipe plan = random_recipe_of(i % 3 ? KIND_TWELVE_BITS : KIND_TWELVE_BITS_PROGRESSIVE, 50);
        plan.content = contents[i % COUNT(contents)];
        plan.wide_quantizers = random_one_in(3);
        plan.quality = plan.wide_quantizers ? 1 : 100;
        batch_add(&work, make_jpeg(plan))->layout =
            (jp_image){.sample = JP_SAMPLE_U16, .bit_depth = 12};
    }
    assert_decodes_exactly(&work);
}

static void lossless_files_of_every_precision_are_exact_at_any_depth(device *dev) {
    batch work = batch_on_route(dev, JP_ROUTE_AUTO);
    for (unsigned i = 0; i < 15 * 8; i++) {
        recipe plan = random_recipe_of(KIND_LOSSLESS, 50);
        plan.precision = 2 + i % 15;
        job *item = batch_add_any_depth(&work, plan);
        if (i < 2 * 15) item->layout = (jp_image){.sample = i < 15 ? JP_SAMPLE_U8 : JP_SAMPLE_U16};
    }
    assert_ok(batch_decode(&work));
    for (size_t i = 0; i < work.count; i++) {
        assert_job_exact(&work, i, JP_ROUTE_CPU);
        if (dev->route == JP_ROUTE_GPU) assert_job_mentions(&work, i, "lossless");
    }
    batch_free(&work);
}

/* The samples are checked against what was encoded, not against another decoder. */
static void a_lossless_ramp_with_its_table_before_the_frame_is_exact(device *dev) {
    enum { WIDTH = 255, HEIGHT = 3 };
    need_deep_oracle();
    bytes file = make_jpeg((recipe){.width = WIDTH,
                                    .height = HEIGHT,
                                    .content = CONTENT_GRADIENT,
                                    .color = JP_COLOR_GRAY,
                                    .precision = 12,
                                    .predictor = 1});
    size_t at = marker_offset(file, MARKER_DHT, 0);
    bytes table = bytes_copy(file.data + at, segment_size(file, at));
    bytes_remove(&file, at, table.size);
    bytes_insert(&file, marker_offset(file, MARKER_SOF3, 0), table.data, table.size);
    free(table.data);

    batch work = batch_on_route(dev, JP_ROUTE_AUTO);
    batch_add(&work, file)->layout =
        (jp_image){.format = JP_FORMAT_GRAY, .sample = JP_SAMPLE_U16, .bit_depth = 12};
    assert_ok(batch_decode(&work));
    assert_job_exact(&work, 0, JP_ROUTE_CPU);
    jp_image ramp = pixels_download(dev->stream, &work.images[0]);
    for (size_t y = 0; y < HEIGHT; y++)
        for (unsigned x = 0; x < WIDTH; x++)
            assert_int_equal(pixels_get(&ramp, 0, x, y), rescale(x, 8, 12));
    pixels_free(&ramp);
    batch_free(&work);
}

static void deep_files_have_no_yuv_output(device *dev) {
    batch work = batch_on_route(dev, JP_ROUTE_AUTO);
    for (file_kind kind = KIND_TWELVE_BITS; kind <= KIND_LOSSLESS; kind++)
        batch_add(&work, make_jpeg(random_recipe_of(kind, 30)))->layout.format = JP_FORMAT_NV12;
    assert_status(batch_decode(&work), JP_ERROR_UNSUPPORTED);
    for (size_t i = 0; i < work.count; i++) assert_job_mentions(&work, i, "YUV");
    batch_free(&work);
}

static void a_twelve_bit_file_is_read_or_the_version_that_would_is_named(device *dev) {
    bytes file = make_photo(30, 30);
    size_t frame = marker_offset(file, MARKER_SOF0, 0);
    file.data[frame + 1] = MARKER_SOF1;
    file.data[frame + SEGMENT_HEADER_SIZE] = 12;
    batch work = batch_on(dev);
    batch_add(&work, file);
    bool is_old = LIBJPEG_TURBO_VERSION_NUMBER < 3000000;
    assert_status(batch_decode(&work), is_old ? JP_ERROR_UNSUPPORTED : JP_OK);
    if (is_old) assert_job_mentions(&work, 0, "libjpeg-turbo 3");
    batch_free(&work);
}

int main(void) {
    static const test tests[] = {
        TEST(eight_bit_files_are_rescaled_to_any_depth, ON_EVERY_DEVICE),
        TEST(twelve_bit_files_are_exact_at_any_depth, ON_EVERY_DEVICE),
        TEST(the_largest_twelve_bit_coefficients_are_exact, ON_EVERY_DEVICE),
        TEST(lossless_files_of_every_precision_are_exact_at_any_depth, ON_EVERY_DEVICE),
        TEST(a_lossless_ramp_with_its_table_before_the_frame_is_exact, ON_EVERY_DEVICE),
        TEST(deep_files_have_no_yuv_output, ON_EVERY_DEVICE),
        TEST(a_twelve_bit_file_is_read_or_the_version_that_would_is_named, ON_CPU),
    };
    return run_suite(tests, COUNT(tests));
}
