/* Sizes, samplings, colour spaces and quantisers: the way from coefficients to RGB. */
#include "support/batch.h"

static void a_mixed_batch_is_exact(device *dev) {
    batch work = batch_on(dev);
    for (int i = 0; i < 150; i++) batch_add(&work, make_jpeg(random_recipe(i % 15 ? 100 : 500)));
    assert_decodes_exactly(&work);
}

static void a_batch_of_one_is_exact(device *dev) {
    for (int i = 0; i < 20; i++) {
        batch work = batch_on(dev);
        batch_add(&work, make_jpeg(random_recipe(150)));
        assert_decodes_exactly(&work);
    }
}

static void auto_takes_the_devices_own_route_for_sound_files(device *dev) {
    batch work = batch_on_route(dev, JP_ROUTE_AUTO);
    for (int i = 0; i < 60; i++) batch_add(&work, make_jpeg(random_recipe(120)));
    assert_decodes_exactly(&work);
}

/* libjpeg-turbo upsamples differently when a component is at most two samples wide. */
static void the_smallest_sizes_are_exact(device *dev) {
    const sampling samplings[] = {SAMPLING_444, SAMPLING_422, SAMPLING_420, {{1}, {2}}};
    const uint32_t sides[] = {1, 2, 3, 4, 5, 6, 8, 9, 16, 17};
    batch work = batch_on(dev);
    for (size_t i = 0; i < COUNT(samplings); i++)
        for (size_t x = 0; x < COUNT(sides); x++)
            for (size_t y = 0; y < COUNT(sides); y++)
                batch_add(&work, make_jpeg((recipe){.width = sides[x],
                                                    .height = sides[y],
                                                    .content = CONTENT_NOISE,
                                                    .sampling = samplings[i]}));
    assert_decodes_exactly(&work);
}

static void the_longest_sides_are_exact(device *dev) {
    batch work = batch_on(dev);
    batch_add(&work, make_photo(65500, 3));
    batch_add(&work, make_photo(5, 65500));
    assert_decodes_exactly(&work);
}

static void every_sampling_of_three_components_is_exact(device *dev) {
    batch work = batch_on(dev);
    for (unsigned code = 0; code < 1U << 12; code++) {
        sampling factors = {0};
        for (unsigned i = 0; i < 3; i++) {
            factors.x[i] = 1 + (code >> 4 * i & 3);
            factors.y[i] = 1 + (code >> (4 * i + 2) & 3);
        }
        if (!sampling_is_whole(factors, 3)) continue;
        recipe plan = {.content = CONTENT_NOISE, .quality = 50};
        plan.width = random_between(1, 50);
        plan.height = random_between(1, 50);
        set_sampling(&plan, factors);
        batch_add(&work, make_jpeg(plan));
    }
    assert_int_equal(work.count, 34 * 34);
    assert_decodes_exactly(&work);
}

static void a_grey_files_sampling_factors_change_nothing(device *dev) {
    batch work = batch_on(dev);
    for (uint8_t x = 1; x <= 4; x++) {
        for (uint8_t y = 1; y <= 4; y++) {
            recipe plan = random_recipe_in(JP_COLOR_GRAY, 80);
            plan.sampling = (sampling){{x}, {y}};
            batch_add(&work, make_jpeg(plan));
        }
    }
    assert_decodes_exactly(&work);
}

static void every_color_space_is_exact(device *dev) {
    batch work = batch_on(dev);
    for (jp_color_space color = JP_COLOR_GRAY; color <= JP_COLOR_YCCK; color++)
        for (int i = 0; i < 25; i++) batch_add(&work, make_jpeg(random_recipe_in(color, 70)));
    assert_decodes_exactly(&work);
}

static void the_color_space_is_guessed_as_libjpeg_guesses_it(device *dev) {
    batch work = batch_on(dev);
    for (jp_color_space color = JP_COLOR_YCBCR; color <= JP_COLOR_YCCK; color++) {
        bytes file = make_jpeg(random_recipe_in(color, 40));
        remove_segments(&file, color == JP_COLOR_YCBCR ? MARKER_APP0 : MARKER_APP14);
        batch_add(&work, file);
    }
    static const uint8_t jfif[14] = {'J', 'F', 'I', 'F', 0, 1, 1, 0, 0, 1, 0, 1};
    for (size_t size = sizeof jfif - 1; size <= sizeof jfif; size++) {
        bytes file = make_jpeg(random_recipe_in(JP_COLOR_RGB, 40));
        insert_segment(&file, MARKER_SIZE, MARKER_APP0, jfif, size);
        batch_add(&work, file);
    }
    assert_decodes_exactly(&work);
}

static void every_quality_is_exact(device *dev) {
    batch work = batch_on(dev);
    for (int quality = 1; quality <= 100; quality++) {
        recipe plan = random_recipe(60);
        plan.quality = quality;
        batch_add(&work, make_jpeg(plan));
    }
    assert_decodes_exactly(&work);
}

static void the_harshest_pictures_that_an_encoder_can_see_are_exact(device *dev) {
    const int qualities[] = {1, 10, 50, 90, 100};
    batch work = batch_on(dev);
    for (size_t i = 0; i < COUNT(qualities); i++)
        for (jp_color_space color = JP_COLOR_GRAY; color <= JP_COLOR_RGB; color++)
            batch_add(&work, make_jpeg((recipe){.width = 96,
                                                .height = 96,
                                                .content = CONTENT_EXTREME_NOISE,
                                                .color = color,
                                                .quality = qualities[i]}));
    assert_decodes_exactly(&work);
}

static void sixteen_bit_quantizers_are_exact(device *dev) {
    batch work = batch_on(dev);
    for (int i = 0; i < 20; i++) {
        recipe plan = random_recipe(80);
        plan.quality = (int)random_between(1, 12);
        plan.wide_quantizers = true;
        bytes file = batch_add(&work, make_jpeg(plan))->file;
        assert_int_equal(marker_count(file, MARKER_SOF1), 1);
    }
    assert_decodes_exactly(&work);
}

/* Repeating chroma samples instead of interpolating them is off by 74 here. */
static void red_and_blue_stripes_get_smooth_chroma(device *dev) {
    batch work = batch_on(dev);
    batch_add(&work, make_jpeg((recipe){.width = 64,
                                        .height = 64,
                                        .content = CONTENT_STRIPES,
                                        .sampling = SAMPLING_420,
                                        .quality = 95}));
    assert_decodes_exactly(&work);
}

static void light_cmyk_and_ycck_patches_stay_light(device *dev) {
    batch work = batch_on(dev);
    recipe plan = {.width = 64, .height = 48, .content = CONTENT_LIGHT_PATCHES};
    for (plan.color = JP_COLOR_CMYK; plan.color <= JP_COLOR_YCCK; plan.color++)
        batch_add(&work, make_jpeg(plan))->layout.memory = JP_MEMORY_HOST;
    assert_ok(batch_decode(&work));
    assert_all_exact(&work);
    for (size_t i = 0; i < work.count; i++)
        for (size_t y = 0; y < plan.height; y++)
            for (size_t x = 0; x < (size_t)plan.width * 3; x++)
                assert_in_range(pixels_get(&work.images[i], 0, x, y), 180, 255);
    batch_free(&work);
}

int main(void) {
    static const test tests[] = {
        TEST(a_mixed_batch_is_exact, ON_EVERY_DEVICE),
        TEST(a_batch_of_one_is_exact, ON_EVERY_DEVICE),
        TEST(auto_takes_the_devices_own_route_for_sound_files, ON_EVERY_DEVICE),
        TEST(the_smallest_sizes_are_exact, ON_EVERY_DEVICE),
        TEST(the_longest_sides_are_exact, ON_EVERY_DEVICE),
        TEST(every_sampling_of_three_components_is_exact, ON_EVERY_DEVICE),
        TEST(a_grey_files_sampling_factors_change_nothing, ON_EVERY_DEVICE),
        TEST(every_color_space_is_exact, ON_EVERY_DEVICE),
        TEST(the_color_space_is_guessed_as_libjpeg_guesses_it, ON_EVERY_DEVICE),
        TEST(every_quality_is_exact, ON_EVERY_DEVICE),
        TEST(the_harshest_pictures_that_an_encoder_can_see_are_exact, ON_EVERY_DEVICE),
        TEST(sixteen_bit_quantizers_are_exact, ON_EVERY_DEVICE),
        TEST(red_and_blue_stripes_get_smooth_chroma, ON_EVERY_DEVICE),
        TEST(light_cmyk_and_ycck_patches_stay_light, ON_EVERY_DEVICE),
    };
    return run_suite(tests, COUNT(tests));
}
