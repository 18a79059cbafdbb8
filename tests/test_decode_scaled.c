/* Decoding at a half, a quarter and an eighth of the size. */
#include "support/kinds.h"
#include "support/reference.h"

static uint32_t random_scale(void) {
    return 1U << random_between(1, 3);
}

static void any_scale_is_exact_with_any_crop_orientation_and_output(device *dev) {
    batch work = batch_on(dev);
    for (int i = 0; i < 300; i++) {
        recipe plan =
            random_recipe_of(i % 4 ? KIND_SEQUENTIAL : KIND_PROGRESSIVE, i % 3 ? 130 : 20);
        job_scale(batch_add_any_depth(&work, plan), i % 10 ? random_scale() : 1);
    }
    assert_decodes_exactly(&work);
}

static void scaled_images_wider_than_a_tile_are_exact(device *dev) {
    const sampling common[] = {SAMPLING_444, SAMPLING_422, SAMPLING_420};
    batch work = batch_on(dev);
    for (unsigned i = 0; i < 3 * COUNT(common); i++) {
        recipe plan = {.width = 2300 + i, .height = 50 + i, .sampling = common[i / 3]};
        batch_add(&work, make_jpeg(plan))->scale = 2U << i % 3;
    }
    assert_decodes_exactly(&work);
}

static void the_hybrid_route_scales(device *dev) {
    batch work = batch_on_route(dev, JP_ROUTE_HYBRID);
    for (int i = 0; i < 60; i++) {
        job *item = batch_add_any_depth(&work, random_recipe_of(KIND_ARITHMETIC, 100));
        job_scale(item, random_scale());
    }
    assert_ok(batch_decode(&work));
    for (size_t i = 0; i < work.count; i++) assert_job_exact(&work, i, JP_ROUTE_HYBRID);
    batch_free(&work);
}

static void twelve_bit_files_are_scaled_on_the_cpu_route(device *dev) {
    need_deep_oracle();
    batch work = batch_on_route(dev, JP_ROUTE_AUTO);
    for (int i = 0; i < 30; i++) {
        job *item = batch_add_any_depth(&work, random_recipe_of(KIND_TWELVE_BITS, 70));
        job_scale(item, random_scale());
    }
    assert_ok(batch_decode(&work));
    for (size_t i = 0; i < work.count; i++) assert_job_exact(&work, i, JP_ROUTE_CPU);
    batch_free(&work);
}

static void a_lossless_file_cannot_be_scaled(device *dev) {
    need_deep_oracle();
    batch work = batch_on_route(dev, JP_ROUTE_AUTO);
    batch_add(&work, make_jpeg(random_recipe_of(KIND_LOSSLESS, 30)))->scale = 2;
    assert_status(batch_decode(&work), JP_ERROR_UNSUPPORTED);
    assert_job_mentions(&work, 0, "lossless");
    batch_free(&work);
}

static void other_scales_and_crops_outside_the_scaled_image_are_refused(device *dev) {
    const uint32_t scales[] = {3, 6, 16, UINT32_MAX};
    batch work = batch_on(dev);
    for (size_t i = 0; i < COUNT(scales); i++)
        batch_add(&work, make_photo(33, 33))->scale = scales[i];
    job *cropped = batch_add(&work, make_photo(33, 33));
    cropped->scale = 2;
    cropped->crop = (jp_rect){0, 0, 18, 17};
    assert_status(batch_decode(&work), JP_ERROR_ARGUMENT);
    for (size_t i = 0; i < work.count; i++) {
        assert_job_status(&work, i, JP_ERROR_ARGUMENT);
        assert_job_mentions(&work, i, i < COUNT(scales) ? "scale" : "17x17");
    }
    batch_free(&work);
}

int main(void) {
    static const test tests[] = {
        TEST(any_scale_is_exact_with_any_crop_orientation_and_output, ON_EVERY_DEVICE),
        TEST(scaled_images_wider_than_a_tile_are_exact, ON_EVERY_DEVICE),
        TEST(the_hybrid_route_scales, ON_KERNEL_DEVICES),
        TEST(twelve_bit_files_are_scaled_on_the_cpu_route, ON_EVERY_DEVICE),
        TEST(a_lossless_file_cannot_be_scaled, ON_EVERY_DEVICE),
        TEST(other_scales_and_crops_outside_the_scaled_image_are_refused, ON_EVERY_DEVICE),
    };
    return run_suite(tests, COUNT(tests));
}
