/* jp_encode writes libjpeg-turbo's bytes, on every route. */
#include <pthread.h>
#include <stdlib.h>

#include "support/encoded.h"
#include "support/random.h"

static void small_random_images_match(device *dev) {
    check_random_batch(dev, 150, 3, JP_ROUTE_AUTO);
    check_random_batch(dev, 600, 40, JP_ROUTE_AUTO);
}

static void larger_random_images_match(device *dev) {
    check_random_batch(dev, 150, 400, JP_ROUTE_AUTO);
}

static void routes_asked_for_by_name_match(device *dev) {
    check_random_batch(dev, 60, 100, JP_ROUTE_GPU);
    check_random_batch(dev, 60, 100, JP_ROUTE_HYBRID);
    check_random_batch(dev, 60, 100, JP_ROUTE_CPU);
}

/* Small enough for Oclgrind. */
static void tiny_images_match(device *dev) {
    check_random_batch(dev, 5, 24, JP_ROUTE_AUTO);
}

/* Returns the file's size. */
static size_t check_picture(device *dev, jp_image shape, content kind, jp_encoding encoding) {
    jp_image pixels = painted_like(&shape, kind);
    for (unsigned i = 0; i < plane_count(&shape); i++) {
        shape.planes[i].pitch = pixels.planes[i].pitch;
    }
    assert_ok(jp_image_alloc(dev->stream, &shape));
    assert_ok(jp_image_copy(dev->stream, &pixels, &shape));
    bytes file = encode_one(dev, &shape, &encoding);
    assert_same_file(file, reference_file(&pixels, &encoding), "the picture");
    jp_image_free(&shape);
    pixels_free(&pixels);
    return file.size;
}

static void noise_may_grow_past_its_pixels(device *dev) {
    jp_image shape = {.width = 512, .height = 512};
    jp_encoding encoding = {.quality = 100, .subsampling = JP_SUBSAMPLING_444};
    uint64_t bound;
    assert_ok(jp_encode_bound(&shape, &encoding, &bound));
    assert_in_range(check_picture(dev, shape, CONTENT_EXTREME_NOISE, encoding), 3 * 512 * 512,
                    bound);
}

static void tight_gray_rows_and_alpha_are_read_rightly(device *dev) {
    jp_image gray = {.width = 2586, .height = 37, .format = JP_FORMAT_GRAY};
    jp_image rgba = {.width = 201, .height = 67, .format = JP_FORMAT_RGBA};
    check_picture(dev, gray, CONTENT_PHOTO, (jp_encoding){0});
    check_picture(dev, rgba, CONTENT_NOISE, (jp_encoding){0});
}

static void the_longest_sides_match(device *dev) {
    jp_encoding encoding = {.restart_interval = 3};
    check_picture(dev, (jp_image){.width = 65500, .height = 1}, CONTENT_NOISE, encoding);
    check_picture(dev, (jp_image){.width = 1, .height = 65500}, CONTENT_NOISE, encoding);
}

/* A large photograph has symbols so rare that their codes must be shortened to 16 bits. */
static void a_large_photograph_matches(device *dev) {
    jp_image shape = {.width = 2400, .height = 1500};
    check_picture(dev, shape, CONTENT_PHOTO, (jp_encoding){.optimize = true});
    check_picture(dev, shape, CONTENT_PRODUCT_SHOT, (jp_encoding){.restart_interval = 150});
}

enum { THREADS = 8, ROUNDS = 4 };

struct worker {
    jp_stream *stream;
    jp_image pixels, image;
    jp_file files[ROUNDS];
    jp_status status;
};

static void *fill_and_encode(void *argument) {
    struct worker *worker = argument;
    for (size_t round = 0; round < ROUNDS && worker->status == JP_OK; round++) {
        jp_result result;
        worker->status = jp_image_copy(worker->stream, &worker->pixels, &worker->image);
        if (worker->status < 0) break;
        worker->status = jp_encode(worker->stream, &worker->image, &worker->files[round], NULL,
                                   &result, 1, NULL);
    }
    return NULL;
}

static void threads_with_their_own_streams_match(device *dev) {
    struct worker workers[THREADS] = {0};
    pthread_t threads[THREADS];
    for (struct worker *worker = workers; worker < workers + THREADS; worker++) {
        worker->stream = device_with_new_stream(dev).stream;
        worker->image = (jp_image){.width = random_between(100, 300), .height = 200};
        /* A copy from pinned memory does not wait, so encoding must follow it in the stream. */
        worker->pixels = worker->image;
        worker->pixels.memory = JP_MEMORY_PINNED;
        assert_ok(jp_image_alloc(worker->stream, &worker->image));
        assert_ok(jp_image_alloc(worker->stream, &worker->pixels));
        for (uint32_t y = 0; y < 200; y++) {
            paint_row(CONTENT_PHOTO, worker->image.width, 200, y, 3,
                      pixels_row(&worker->pixels, 0, y));
        }
    }
    for (size_t i = 0; i < THREADS; i++) {
        assert_int_equal(pthread_create(&threads[i], NULL, fill_and_encode, &workers[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    for (struct worker *worker = workers; worker < workers + THREADS; worker++) {
        assert_ok(worker->status);
        for (size_t round = 0; round < ROUNDS; round++) {
            assert_same_file(file_bytes(worker->stream, &worker->files[round]),
                             reference_file(&worker->pixels, &(jp_encoding){0}), "a thread's file");
        }
        jp_stream_destroy(worker->stream);
    }
}

int main(void) {
    const test tests[] = {
        TEST(small_random_images_match, ON_EVERY_DEVICE),
        TEST(larger_random_images_match, ON_EVERY_DEVICE),
        TEST(routes_asked_for_by_name_match, ON_KERNEL_DEVICES),
        TEST(tiny_images_match, ON_KERNEL_DEVICES),
        TEST(noise_may_grow_past_its_pixels, ON_EVERY_DEVICE),
        TEST(tight_gray_rows_and_alpha_are_read_rightly, ON_EVERY_DEVICE),
        TEST(the_longest_sides_match, ON_EVERY_DEVICE),
        TEST(a_large_photograph_matches, ON_EVERY_DEVICE),
        TEST(threads_with_their_own_streams_match, ON_EVERY_DEVICE),
    };
    return run_suite(tests, COUNT(tests));
}
