/* Image geometry, the pool, regions and copies. */
#include <pthread.h>

#include "support/guarded.h"
#include "support/pixels.h"
#include "support/random.h"
#include "support/suite.h"

static jp_image random_shape(uint32_t max_side) {
    jp_image shape = random_layout();
    shape.width = random_between(1, max_side);
    shape.height = random_between(1, max_side);
    shape.sample = random_one_in(3) ? JP_SAMPLE_U16 : JP_SAMPLE_U8;
    return shape;
}

static void assert_holds(jp_stream *stream, const jp_image *image, const jp_image *expected) {
    jp_image actual = pixels_download(stream, image);
    assert_same_pixels(&actual, expected, "an image");
    pixels_free(&actual);
}

static void extents_follow_format_sample_type_and_subsampling(device *dev) {
    (void)dev;
    static const jp_extent extents[][JP_MAX_PLANES] = {
        [JP_FORMAT_RGB] = {{21, 5}},
        [JP_FORMAT_BGR] = {{21, 5}},
        [JP_FORMAT_RGBA] = {{28, 5}},
        [JP_FORMAT_BGRA] = {{28, 5}},
        [JP_FORMAT_RGB_PLANAR] = {{7, 5}, {7, 5}, {7, 5}},
        [JP_FORMAT_BGR_PLANAR] = {{7, 5}, {7, 5}, {7, 5}},
        [JP_FORMAT_GRAY] = {{7, 5}},
        [JP_FORMAT_YUV] = {{7, 5}, {2, 3}, {3, 5}},
        [JP_FORMAT_NV12] = {{7, 5}, {8, 3}},
    };
    for (size_t i = 0; i < 2 * COUNT(extents); i++) {
        jp_image image = {.width = 7, .height = 5, .format = (jp_format)(i / 2)};
        image.sample = i % 2 ? JP_SAMPLE_U16 : JP_SAMPLE_U8;
        if (image.format == JP_FORMAT_YUV) {
            image.planes[1] = (jp_plane){.subsample_x = 4, .subsample_y = 2};
            image.planes[2].subsample_x = 3;
        }
        for (unsigned plane = 0; plane < JP_MAX_PLANES; plane++) {
            jp_extent extent = jp_image_extent(&image, plane);
            assert_int_equal(extent.row_bytes, extents[i / 2][plane].row_bytes * (1 + i % 2));
            assert_int_equal(extent.rows, extents[i / 2][plane].rows);
        }
    }
}

static void allocated_rows_are_aligned_unless_a_pitch_is_given(device *dev) {
    for (jp_memory memory = JP_MEMORY_DEVICE; memory <= JP_MEMORY_PINNED; memory++) {
        jp_image image = {.width = 70,
                          .height = 9,
                          .format = JP_FORMAT_RGB_PLANAR,
                          .memory = memory,
                          .planes = {[1].pitch = 71}};
        assert_ok(jp_image_alloc(dev->stream, &image));
        assert_non_null(image.owner);
        assert_int_equal(image.planes[1].pitch, 71);
        bool is_handle = memory == JP_MEMORY_DEVICE && dev->info.backend == JP_BACKEND_OPENCL;
        for (unsigned plane = 0; plane < 3; plane += 2) {
            uintptr_t base = is_handle ? 0 : (uintptr_t)image.planes[plane].data;
            assert_int_equal(image.planes[plane].pitch, 128);
            assert_int_equal((base + image.planes[plane].offset) % 64, 0);
        }
        jp_image_free(&image);
        assert_null(image.planes[0].data);
        assert_null(image.owner);
    }
}

static void impossible_images_are_not_allocated(device *dev) {
    const jp_image wrong[] = {
        {.width = 0, .height = 5},
        {.width = 5, .height = 5, .planes = {{.pitch = 14}}},
        {.width = 5, .height = 5, .planes = {{.pitch = SIZE_MAX / 2}}},
        {.width = 5, .height = 5, .format = JP_FORMAT_YUV, .planes = {[1].subsample_x = 5}},
        {.width = UINT32_MAX, .height = UINT32_MAX, .format = JP_FORMAT_RGBA},
    };
    for (size_t i = 0; i < COUNT(wrong); i++) {
        jp_image image = wrong[i];
        if (jp_image_alloc(dev->stream, &image) >= 0) fail_msg("image %zu was allocated", i);
        assert_null(image.planes[0].data);
    }
}

static void live_images_never_share_memory(device *dev) {
    enum { SLOTS = 16, REPLACEMENTS = 150 };
    jp_image images[SLOTS];
    jp_image contents[SLOTS];
    for (size_t i = 0; i < SLOTS + REPLACEMENTS + SLOTS; i++) {
        bool replacing = i >= SLOTS && i < SLOTS + REPLACEMENTS;
        size_t slot = replacing ? random_below(SLOTS) : i % SLOTS;
        if (i >= SLOTS) {
            assert_holds(dev->stream, &images[slot], &contents[slot]);
            jp_image_free(&images[slot]);
            pixels_free(&contents[slot]);
        }
        if (i >= SLOTS + REPLACEMENTS) continue;
        images[slot] = random_shape(200);
        contents[slot] = random_pixels_like(&images[slot]);
        assert_ok(jp_image_alloc(dev->stream, &images[slot]));
        assert_ok(jp_image_copy(dev->stream, &contents[slot], &images[slot]));
    }
}

static void *free_image(void *image) {
    jp_image_free(image);
    return NULL;
}

static void memory_freed_by_any_thread_is_used_again(device *dev) {
    uint64_t allocations = 0;
    for (int round = 0; round < 50; round++) {
        jp_image image = {.width = 2000, .height = 2000};
        assert_ok(jp_image_alloc(dev->stream, &image));
        if (round == 0) allocations = jp_context_stats(dev->context).allocations;
        pthread_t thread;
        assert_int_equal(pthread_create(&thread, NULL, free_image, &image), 0);
        pthread_join(thread, NULL);
    }
    assert_int_equal(jp_context_stats(dev->context).allocations, allocations);
}

static void destroying_a_stream_releases_its_images(device *shared) {
    device dev = device_open(&shared->info, (jp_context_options){0});
    device other = device_with_new_stream(&dev);
    jp_image image = {.width = 300, .height = 200};
    assert_ok(jp_image_alloc(other.stream, &image));
    assert_true(jp_context_stats(dev.context).pool_bytes >= 180000);
    jp_stream_destroy(other.stream);
    assert_int_equal(jp_context_stats(dev.context).pool_bytes, 0);
    device_close(&dev);
}

static void assert_copies(jp_stream *stream, jp_memory from_memory, jp_memory to_memory) {
    jp_image shape = random_shape(90);
    jp_image original = random_pixels_like(&shape);
    shape.memory = from_memory;
    guarded from = guarded_create(stream, &shape);
    shape.memory = to_memory;
    guarded to = guarded_create(stream, &shape);
    assert_ok(jp_image_copy(stream, &original, &from.image));
    assert_ok(jp_image_copy(stream, &from.image, &to.image));
    jp_image copied = guarded_read(stream, &to, "a copy");
    assert_same_pixels(&copied, &original, "a copy");
    pixels_free(&copied);
    pixels_free(&original);
    guarded_free(&from);
    guarded_free(&to);
}

static void copies_between_any_pitches_and_memories_leave_padding_alone(device *dev) {
    for (jp_memory from = JP_MEMORY_DEVICE; from <= JP_MEMORY_PINNED; from++)
        for (jp_memory to = JP_MEMORY_DEVICE; to <= JP_MEMORY_PINNED; to++)
            for (int i = 0; i < 20; i++) assert_copies(dev->stream, from, to);
}

static void copies_between_unlike_images_are_refused(device *dev) {
    const jp_image unlike[] = {{.width = 9, .height = 8},
                               {.width = 8, .height = 7},
                               {.width = 8, .height = 8, .format = JP_FORMAT_BGR},
                               {.width = 8, .height = 8, .sample = JP_SAMPLE_U16}};
    jp_image from = pixels_like(&(jp_image){.width = 8, .height = 8});
    for (size_t i = 0; i < COUNT(unlike); i++) {
        jp_image to = pixels_like(&unlike[i]);
        assert_status(jp_image_copy(dev->stream, &from, &to), JP_ERROR_ARGUMENT);
        pixels_free(&to);
    }
    pixels_free(&from);
}

static void copies_between_unlike_subsamplings_are_refused(device *dev) {
    jp_image shape = {.width = 8, .height = 8, .format = JP_FORMAT_YUV};
    jp_image from = pixels_like(&shape);
    for (unsigned i = 0; i < 4; i++) {
        jp_image unlike = shape;
        unlike.planes[1 + i / 2] = (jp_plane){.subsample_x = 1 + i % 2, .subsample_y = 2 - i % 2};
        jp_image to = pixels_like(&unlike);
        assert_status(jp_image_copy(dev->stream, &from, &to), JP_ERROR_ARGUMENT);
        pixels_free(&to);
    }
    pixels_free(&from);
}

static void a_region_shares_its_images_samples(device *dev) {
    const jp_rect rect = {6, 4, 11, 7};
    jp_image image = {.width = 31, .height = 21, .format = JP_FORMAT_NV12};
    jp_image whole = random_pixels_like(&image);
    assert_ok(jp_image_alloc(dev->stream, &image));
    assert_ok(jp_image_copy(dev->stream, &whole, &image));
    jp_image region;
    assert_ok(jp_image_region(&image, rect, &region));
    assert_null(region.owner);

    jp_image slice = whole;
    slice.width = rect.width;
    slice.height = rect.height;
    slice.planes[0].offset = rect.y * whole.planes[0].pitch + rect.x;
    slice.planes[1].offset = rect.y / 2 * whole.planes[1].pitch + rect.x;
    assert_holds(dev->stream, &region, &slice);
    pixels_free(&whole);
    jp_image_free(&image);
}

static void regions_outside_the_image_or_between_samples_are_refused(device *dev) {
    (void)dev;
    const jp_rect wrong[] = {{1, 0, 2, 2}, {0, 1, 2, 2}, {6, 0, 3, 2},
                             {0, 6, 2, 3}, {2, 2, 0, 2}, {UINT32_MAX - 1, 0, 4, 2}};
    jp_image image = pixels_like(&(jp_image){.width = 8, .height = 8, .format = JP_FORMAT_NV12});
    jp_image region;
    for (size_t i = 0; i < COUNT(wrong); i++)
        assert_status(jp_image_region(&image, wrong[i], &region), JP_ERROR_ARGUMENT);
    pixels_free(&image);
}

int main(void) {
    static const test tests[] = {
        TEST(extents_follow_format_sample_type_and_subsampling, ON_CPU),
        TEST(allocated_rows_are_aligned_unless_a_pitch_is_given, ON_EVERY_DEVICE),
        TEST(impossible_images_are_not_allocated, ON_EVERY_DEVICE),
        TEST(live_images_never_share_memory, ON_EVERY_DEVICE),
        TEST(memory_freed_by_any_thread_is_used_again, ON_EVERY_DEVICE),
        TEST(destroying_a_stream_releases_its_images, ON_EVERY_DEVICE),
        TEST(copies_between_any_pitches_and_memories_leave_padding_alone, ON_EVERY_DEVICE),
        TEST(copies_between_unlike_images_are_refused, ON_EVERY_DEVICE),
        TEST(copies_between_unlike_subsamplings_are_refused, ON_CPU),
        TEST(a_region_shares_its_images_samples, ON_EVERY_DEVICE),
        TEST(regions_outside_the_image_or_between_samples_are_refused, ON_CPU),
    };
    return run_suite(tests, COUNT(tests));
}
