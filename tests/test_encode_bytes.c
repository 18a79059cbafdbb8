/* jp_encode writes libjpeg-turbo's bytes, on every route. */
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "support/encoded.h"
#include "support/random.h"

static void small_random_images_match(device *dev) {
    check_random_batch(dev, 150, 3, JP_ROUTE_AUTO);
    check_random_batch(dev, 600, 40, JP_ROUTE_AUTO);
}

static void larger_random_images_match(device *dev) {
    check_random_batch(dev, 150, 400, JP_ROUTE_AUTO);
}

static void batches_without_a_progressive_file_match(device *dev) {
    check_sequential_batch(dev, 400, 40);
    check_sequential_batch(dev, 60, 400);
}

static void routes_asked_for_by_name_match(device *dev) {
    check_random_batch(dev, 60, 100, JP_ROUTE_GPU);
    check_random_batch(dev, 60, 100, JP_ROUTE_HYBRID);
    check_random_batch(dev, 60, 100, JP_ROUTE_CPU);
}

/* Small enough for Oclgrind. */
static void tiny_images_match(device *dev) {
    check_random_batch(dev, 5, 24, JP_ROUTE_AUTO);
    check_sequential_batch(dev, 3, 24);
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
    for (unsigned progressive = 0; progressive < 2; progressive++) {
        encoding.progressive = progressive;
        check_picture(dev, (jp_image){.width = 65500, .height = 1}, CONTENT_NOISE, encoding);
        check_picture(dev, (jp_image){.width = 1, .height = 65500}, CONTENT_NOISE, encoding);
    }
}

/* A large photograph has symbols so rare that their codes must be shortened to 16 bits. */
static void a_large_photograph_matches(device *dev) {
    jp_image shape = {.width = 2400, .height = 1500};
    check_picture(dev, shape, CONTENT_PHOTO, (jp_encoding){.optimize = true});
    check_picture(dev, shape, CONTENT_PRODUCT_SHOT, (jp_encoding){.restart_interval = 150});
    check_picture(dev, shape, CONTENT_PHOTO, (jp_encoding){.progressive = true});
    check_picture(dev, shape, CONTENT_PRODUCT_SHOT, (jp_encoding){.progressive = true});
}

/* ---- End-of-band runs, in pictures that are painted from chosen coefficients ---- */

enum { STEP = 4 };

/* Returns whether the pixels, rounded and clipped as they are, still give these values. */
static bool paint_block(uint8_t pixels[8][8], const int values[64]) {
    double waves[8][8], errors[64] = {0};
    for (unsigned u = 0; u < 8; u++) {
        for (unsigned x = 0; x < 8; x++) {
            waves[u][x] = u ? cos((2 * x + 1) * u * M_PI / 16) / 2 : sqrt(0.125);
        }
    }
    for (unsigned at = 0; at < 64; at++) {
        double level = 128, weights[64];
        for (unsigned i = 1; i < 64; i++) {
            weights[i] = waves[i / 8][at / 8] * waves[i % 8][at % 8];
            level += STEP * values[i] * weights[i];
        }
        double stored = round(fmin(fmax(level, 0), 255));
        pixels[at / 8][at % 8] = (uint8_t)stored;
        for (unsigned i = 1; i < 64; i++) errors[i] += (stored - level) * weights[i];
    }
    for (unsigned i = 1; i < 64; i++) {
        if (fabs(errors[i]) > STEP * 0.4) return false;
    }
    return true;
}

/* Values of 4 to 7 are corrections in every refinement. Those of 1 to 3 are new in one, and end its
 * run. */
static bool choose_block(uint8_t pixels[8][8], unsigned corrections, unsigned new_values) {
    int values[64] = {0};
    for (unsigned placed = 0; placed < corrections + new_values;) {
        int *value = &values[random_between(1, 63)];
        if (*value) continue;
        *value = (int)(placed++ < corrections ? random_between(4, 7) : random_between(1, 3));
        if (random_one_in(2)) *value = -*value;
    }
    return paint_block(pixels, values);
}

/* Fills `count` blocks of a plane from `first` on, by rows, as far as the plane goes. */
static void paint_blocks(const jp_image *image, unsigned plane, size_t first, size_t count,
                         unsigned corrections, unsigned new_values) {
    jp_extent extent = jp_image_extent(image, plane);
    size_t across = (extent.row_bytes + 7) / 8;
    uint8_t pixels[8][8];
    while (!choose_block(pixels, corrections, new_values)) continue;
    for (size_t block = first; block < first + count && block / across * 8 < extent.rows; block++) {
        for (size_t at = 0; at < 64; at++) {
            size_t x = block % across * 8 + at % 8, y = block / across * 8 + at / 8;
            if (x >= extent.row_bytes || y >= extent.rows) continue;
            pixels_row(image, plane, y)[x] = pixels[at / 8][at % 8];
        }
    }
}

/* Returns a bit for each size of run in the file's last table: bit n for 2^n blocks and more. Other
 * symbols set bit 15. */
static unsigned last_run_sizes(bytes file) {
    const uint8_t *segment =
        file.data + marker_offset(file, MARKER_DHT, marker_count(file, MARKER_DHT) - 1);
    unsigned sizes = 0;
    for (const uint8_t *symbol = segment + 21; symbol < segment + 2 + segment[3]; symbol++) {
        sizes |= 1u << (*symbol % 16 ? 15 : *symbol / 16);
    }
    return sizes;
}

/* Returns last_run_sizes. */
static unsigned check_runs(device *dev, const jp_image *pixels, uint16_t restart_interval) {
    uint8_t steps[64];
    memset(steps, STEP, sizeof steps);
    jp_encoding encoding = {
        .quantizers = {steps, steps}, .progressive = true, .restart_interval = restart_interval};
    bytes file = encode_one(dev, pixels, &encoding);
    unsigned sizes = last_run_sizes(file);
    assert_same_file(file, reference_file(pixels, &encoding), "the runs");
    return sizes;
}

static jp_image gray_blocks(uint32_t across, uint32_t down) {
    return pixels_like(
        &(jp_image){.width = 8 * across, .height = 8 * down, .format = JP_FORMAT_GRAY});
}

static void a_run_ends_after_32767_blocks(device *dev) {
    jp_image pixels = gray_blocks(256, 256);
    assert_int_equal(check_runs(dev, &pixels, 0), 1 << 14 | 1 << 1);
    assert_int_equal(check_runs(dev, &pixels, 32768), 1 << 14 | 1 << 0);
    assert_int_equal(check_runs(dev, &pixels, 32767), 1 << 14 | 1 << 1);
    /* The limit counts from the break, wherever that is. */
    paint_blocks(&pixels, 0, 300, 1, 0, 30);
    assert_int_equal(check_runs(dev, &pixels, 0) & 0x7ffe, 1 << 14 | 1 << 8);
    pixels_free(&pixels);
}

/* Each picture has four full runs and one block more. */
static void a_run_ends_after_938_corrections(device *dev) {
    static const struct {
        unsigned corrections, blocks, size;
    } runs[] = {{1, 938, 9}, {14, 67, 6}, {62, 16, 4}, {63, 15, 3}};
    for (size_t i = 0; i < COUNT(runs); i++) {
        jp_image pixels = gray_blocks(4 * runs[i].blocks + 1, 1);
        paint_blocks(&pixels, 0, 0, 4 * runs[i].blocks + 1, runs[i].corrections, 0);
        assert_int_equal(check_runs(dev, &pixels, 0), 1u << runs[i].size | 1 << 0);
        pixels_free(&pixels);
    }
}

/* Stretches of equal blocks: blank ones, those with corrections alone, and now and then breaks. */
static void check_random_runs(device *dev, uint32_t max_side) {
    static const uint32_t longest_stretches[] = {1, 5, 40, 300, 3000};
    static const uint32_t rarities[] = {2, 10, 100, 1000000};
    jp_image shape = {.width = random_between(max_side / 2, max_side),
                      .height = random_between(max_side / 2, max_side),
                      .format = random_one_in(2) ? JP_FORMAT_GRAY : JP_FORMAT_YUV};
    if (shape.format == JP_FORMAT_YUV) {
        shape.planes[1].subsample_x = shape.planes[2].subsample_x = 1u << random_below(3);
        shape.planes[1].subsample_y = shape.planes[2].subsample_y = 1u << random_below(2);
    }
    jp_image pixels = pixels_like(&shape);
    for (unsigned plane = 0; plane < plane_count(&shape); plane++) {
        jp_extent extent = jp_image_extent(&pixels, plane);
        size_t blocks = (extent.row_bytes + 7) / 8 * ((extent.rows + 7) / 8);
        uint32_t longest = RANDOM_ITEM(longest_stretches), rarity = RANDOM_ITEM(rarities);
        for (size_t block = 0, count; block < blocks; block += count) {
            unsigned new_values = random_one_in(rarity) ? random_between(1, 3) : 0;
            unsigned most = random_one_in(2) ? 63 - new_values : 8;
            unsigned corrections = random_one_in(3) ? 0 : random_between(1, most);
            count = new_values ? random_between(1, 2) : random_between(1, longest);
            paint_blocks(&pixels, plane, block, count, corrections, new_values);
        }
    }
    check_runs(dev, &pixels, random_one_in(3) ? (uint16_t)random_between(1, 1000) : 0);
    pixels_free(&pixels);
}

/* Each has 17 blocks, so one of them starts on the last block of a span. */
static void runs_with_937_corrections_before_their_last_block_match(device *dev) {
    enum { RUN = 17, RUNS = 70 };
    jp_image pixels = gray_blocks(RUN, RUNS);
    for (size_t first = 0; first < RUN * RUNS; first += RUN) {
        paint_blocks(&pixels, 0, first, RUN, 59, 0);
        paint_blocks(&pixels, 0, first, 1, 937 - 59 * (RUN - 2), 0);
    }
    assert_int_equal(check_runs(dev, &pixels, 0), 1 << 4);
    pixels_free(&pixels);
}

static void random_runs_match(device *dev) {
    for (unsigned i = 0; i < 60; i++) check_random_runs(dev, i % 6 ? 300 : 1000);
}

/* Small enough for Oclgrind. The runs of 15 blocks leap through the spans, up to a break. */
static void tiny_runs_match(device *dev) {
    jp_image pixels = gray_blocks(10, 9);
    paint_blocks(&pixels, 0, 0, 90, 63, 0);
    paint_blocks(&pixels, 0, 61, 1, 20, 30);
    assert_true(check_runs(dev, &pixels, 0) & 1 << 3);
    pixels_free(&pixels);
    check_picture(dev, (jp_image){.width = 19, .height = 21}, CONTENT_PHOTO,
                  (jp_encoding){.progressive = true, .restart_interval = 2});
}

/* ---- Threads ---- */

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
        TEST(batches_without_a_progressive_file_match, ON_KERNEL_DEVICES),
        TEST(routes_asked_for_by_name_match, ON_KERNEL_DEVICES),
        TEST(tiny_images_match, ON_KERNEL_DEVICES),
        TEST(noise_may_grow_past_its_pixels, ON_EVERY_DEVICE),
        TEST(tight_gray_rows_and_alpha_are_read_rightly, ON_EVERY_DEVICE),
        TEST(the_longest_sides_match, ON_EVERY_DEVICE),
        TEST(a_large_photograph_matches, ON_EVERY_DEVICE),
        TEST(a_run_ends_after_32767_blocks, ON_EVERY_DEVICE),
        TEST(a_run_ends_after_938_corrections, ON_EVERY_DEVICE),
        TEST(runs_with_937_corrections_before_their_last_block_match, ON_KERNEL_DEVICES),
        TEST(random_runs_match, ON_EVERY_DEVICE),
        TEST(tiny_runs_match, ON_KERNEL_DEVICES),
        TEST(threads_with_their_own_streams_match, ON_EVERY_DEVICE),
    };
    return run_suite(tests, COUNT(tests));
}
