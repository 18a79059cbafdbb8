/* Formats, kinds of memory, orientations and crops. */
#include <string.h>

#include "support/batch.h"

static void every_format_of_every_color_space_is_exact_in_every_memory(device *dev) {
    batch work = batch_on(dev);
    for (jp_format format = JP_FORMAT_RGB; format <= JP_FORMAT_NV12; format++)
        for (jp_color_space color = JP_COLOR_GRAY; color <= JP_COLOR_YCCK; color++)
            for (jp_memory memory = JP_MEMORY_DEVICE; memory <= JP_MEMORY_PINNED; memory++)
                batch_add(&work, make_jpeg(random_recipe_in(color, 90)))->layout =
                    (jp_image){.format = format, .memory = memory};
    assert_decodes_exactly(&work);
}

static void any_mix_of_layout_orientation_and_crop_is_exact(device *dev) {
    batch work = batch_on(dev);
    for (int i = 0; i < 400; i++) batch_add_varied(&work, random_recipe(i % 20 ? 70 : 400));
    assert_decodes_exactly(&work);
}

static void every_format_is_exact_in_every_orientation(device *dev) {
    batch work = batch_on(dev);
    for (jp_format format = JP_FORMAT_RGB; format <= JP_FORMAT_NV12; format++) {
        for (unsigned orientation = 1; orientation <= 8; orientation++) {
            job *item = batch_add(&work, make_jpeg(random_recipe_in(JP_COLOR_YCBCR, 150)));
            item->layout.format = format;
            job_orient(item, orientation, false);
        }
    }
    assert_decodes_exactly(&work);
}

/* The gradient's red grows to the right and its green downwards, so a pixel tells which stored
 * corner it came from. That checks the tests' own idea of each orientation too. */
static void exif_orientation_is_applied_in_both_byte_orders(device *dev) {
    static const struct {
        bool right, bottom;
    } top_left_source[] = {{0, 0}, {1, 0}, {1, 1}, {0, 1}, {0, 0}, {0, 1}, {1, 1}, {1, 0}};
    batch work = batch_on(dev);
    for (unsigned i = 0; i < 16; i++) {
        job *item = batch_add(
            &work, make_jpeg((recipe){.width = 24, .height = 16, .content = CONTENT_GRADIENT}));
        item->layout.memory = JP_MEMORY_HOST;
        job_orient(item, 1 + i % 8, i >= 8);
    }
    assert_ok(batch_decode(&work));
    assert_all_exact(&work);
    for (unsigned i = 0; i < 16; i++) {
        const jp_image *image = &work.images[i];
        assert_int_equal(image->width, i % 8 < 4 ? 24 : 16);
        assert_int_equal(pixels_get(image, 0, 0, 0) > 128, top_left_source[i % 8].right);
        assert_int_equal(pixels_get(image, 0, 1, 0) > 128, top_left_source[i % 8].bottom);
    }
    batch_free(&work);
}

static void orientation_can_be_ignored(device *dev) {
    batch work = batch_on(dev);
    work.options.ignore_orientation = true;
    for (unsigned orientation = 1; orientation <= 8; orientation++) {
        job *item = batch_add(&work, make_photo(45, 22));
        job_orient(item, orientation, true);
        if (orientation % 2) item->crop = (jp_rect){25, 3, 20, 11};
    }
    assert_decodes_exactly(&work);
}

static void unaligned_crops_are_slices_of_the_full_decode(device *dev) {
    bytes file = make_photo(301, 203);
    batch work = batch_on(dev);
    batch_add(&work, file)->layout.memory = JP_MEMORY_HOST;
    for (int i = 0; i < 60; i++)
        batch_add(&work, bytes_copy(file.data, file.size))->crop = random_rect(301, 203);
    assert_ok(batch_decode(&work));
    assert_all_exact(&work);
    for (size_t i = 1; i < work.count; i++) {
        jp_image slice;
        assert_ok(jp_image_region(&work.images[0], work.jobs[i].crop, &slice));
        jp_image cropped = pixels_download(dev->stream, &work.images[i]);
        assert_same_pixels(&cropped, &slice, "a crop");
        pixels_free(&cropped);
    }
    batch_free(&work);
}

/* Upsampling reads chroma from the neighbouring block, which the crop itself does not touch. */
static void one_pixel_crops_at_block_edges_are_exact(device *dev) {
    const uint32_t places[] = {0, 7, 8, 15, 16, 31, 32, 33};
    batch work = batch_on(dev);
    recipe plan = {.width = 34, .height = 34, .content = CONTENT_NOISE, .sampling = SAMPLING_420};
    for (size_t x = 0; x < COUNT(places); x++)
        for (size_t y = 0; y < COUNT(places); y++)
            batch_add(&work, make_jpeg(plan))->crop = (jp_rect){places[x], places[y], 1, 1};
    assert_decodes_exactly(&work);
}

static void yuv_planes_default_to_the_files_own_subsampling(device *dev) {
    const unsigned orientations[] = {1, 6};
    recipe plan = {.width = 61, .height = 35, .sampling = {{4, 1, 2}, {2, 2, 1}}};
    set_sampling(&plan, plan.sampling);
    batch work = batch_on(dev);
    for (size_t i = 0; i < 4; i++) {
        job *item = batch_add(&work, make_jpeg(plan));
        item->layout.format = JP_FORMAT_YUV;
        item->unguarded = i >= 2;
        job_orient(item, orientations[i % 2], false);
    }
    assert_ok(batch_decode(&work));
    const uint32_t steps[2][3] = {{1, 4, 2}, {1, 1, 2}};
    for (size_t i = 0; i < work.count; i++) {
        for (unsigned plane = 0; plane < 3; plane++) {
            assert_int_equal(work.images[i].planes[plane].subsample_x, steps[i % 2][plane]);
            assert_int_equal(work.images[i].planes[plane].subsample_y, steps[1 - i % 2][plane]);
        }
    }
    assert_all_exact(&work);
    batch_free(&work);
}

static void images_of_one_batch_may_be_regions_of_one_canvas(device *dev) {
    enum { TILE = 21, TILES = 5 };
    jp_image canvas = {.width = TILE * TILES, .height = TILE};
    assert_ok(jp_image_alloc(dev->stream, &canvas));
    batch work = batch_on(dev);
    for (int i = 0; i < TILES; i++) batch_add(&work, make_photo(TILE, TILE))->unguarded = true;
    batch_prepare(&work);
    for (uint32_t i = 0; i < TILES; i++)
        assert_ok(jp_image_region(&canvas, (jp_rect){i * TILE, 0, TILE, TILE}, &work.images[i]));
    assert_decodes_exactly(&work);
    jp_image_free(&canvas);
}

static void sources_may_be_overwritten_as_soon_as_the_call_returns(device *dev) {
    batch work = batch_on(dev);
    batch_add(&work, make_photo(400, 300));
    batch_prepare(&work);
    bytes file = work.jobs[0].file;
    void *pinned = NULL;
    assert_ok(jp_pinned_alloc(dev->context, file.size, &pinned));
    work.sources[0].data = memcpy(pinned, file.data, file.size);
    assert_ok(batch_decode(&work));
    memset(pinned, 0, file.size);
    assert_all_exact(&work);
    jp_pinned_free(dev->context, pinned);
    batch_free(&work);
}

int main(void) {
    static const test tests[] = {
        TEST(every_format_of_every_color_space_is_exact_in_every_memory, ON_EVERY_DEVICE),
        TEST(any_mix_of_layout_orientation_and_crop_is_exact, ON_EVERY_DEVICE),
        TEST(every_format_is_exact_in_every_orientation, ON_EVERY_DEVICE),
        TEST(exif_orientation_is_applied_in_both_byte_orders, ON_EVERY_DEVICE),
        TEST(orientation_can_be_ignored, ON_EVERY_DEVICE),
        TEST(unaligned_crops_are_slices_of_the_full_decode, ON_EVERY_DEVICE),
        TEST(one_pixel_crops_at_block_edges_are_exact, ON_EVERY_DEVICE),
        TEST(yuv_planes_default_to_the_files_own_subsampling, ON_EVERY_DEVICE),
        TEST(images_of_one_batch_may_be_regions_of_one_canvas, ON_EVERY_DEVICE),
        TEST(sources_may_be_overwritten_as_soon_as_the_call_returns, ON_EVERY_DEVICE),
    };
    return run_suite(tests, COUNT(tests));
}
