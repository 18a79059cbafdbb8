/* Where jp_encode puts its files, what it refuses, and how much memory it takes. */
#include <stdlib.h>
#include <string.h>

#include "support/encoded.h"
#include "support/guarded.h"

enum { MIB = 1 << 20 };

static jp_image picture(uint32_t width, uint32_t height, content kind) {
    return painted_like(&(jp_image){.width = width, .height = height}, kind);
}

static jp_status encode_by(device *dev, jp_route route, const jp_image *image, jp_encoding encoding,
                           jp_file *file, jp_result *result) {
    jp_encode_options options = {.struct_size = sizeof options, .route = route};
    return jp_encode(dev->stream, image, file, &encoding, result, 1, &options);
}

static void check_own_buffer(device *dev, jp_memory memory, jp_encoding encoding) {
    jp_image pixels = picture(70, 50, CONTENT_PHOTO);
    bytes expected = reference_file(&pixels, &encoding);
    jp_image shape = {
        .width = (uint32_t)expected.size, .height = 1, .format = JP_FORMAT_GRAY, .memory = memory};
    guarded room = guarded_create(dev->stream, &shape);
    jp_file file = {.data = room.image.planes[0].data,
                    .offset = room.image.planes[0].offset,
                    .capacity = expected.size - 1,
                    .memory = memory};
    jp_result result;
    assert_status(encode_by(dev, JP_ROUTE_AUTO, &pixels, encoding, &file, &result), JP_ERROR_LIMIT);
    assert_int_equal(file.size, expected.size);
    jp_image untouched = guarded_read(dev->stream, &room, "the small buffer");
    for (size_t i = 0; i < file.size; i++)
        assert_int_equal(pixels_get(&untouched, 0, i, 0), GUARD_BYTE);

    file.capacity = file.size;
    assert_ok(encode_by(dev, JP_ROUTE_AUTO, &pixels, encoding, &file, &result));
    assert_int_equal(result.route, dev->route);
    assert_null(file.owner);
    jp_image written = guarded_read(dev->stream, &room, "the exact buffer");
    assert_same_file(bytes_copy(written.planes[0].data, file.size), expected, "the exact buffer");
    pixels_free(&written), pixels_free(&untouched), pixels_free(&pixels), guarded_free(&room);
}

static void a_small_buffer_tells_the_size_that_then_suffices(device *dev) {
    for (jp_memory memory = 0; memory <= JP_MEMORY_PINNED; memory++) {
        check_own_buffer(dev, memory, (jp_encoding){0});
        check_own_buffer(dev, memory, (jp_encoding){.optimize = true});
        check_own_buffer(dev, memory, (jp_encoding){.progressive = true});
    }
}

static void a_capacity_beyond_the_devices_buffer_is_refused(device *dev) {
    jp_image pixels = picture(8, 8, CONTENT_PHOTO), room = {.width = 4096, .height = 1};
    assert_ok(jp_image_alloc(dev->stream, &room));
    jp_file file = {
        .data = room.planes[0].data, .offset = room.planes[0].offset, .capacity = 1ULL << 40};
    jp_result result;
    assert_status(encode_by(dev, JP_ROUTE_AUTO, &pixels, (jp_encoding){0}, &file, &result),
                  JP_ERROR_ARGUMENT);
    assert_non_null(strstr(result.message, "the file's room"));
    jp_image_free(&room), pixels_free(&pixels);
}

static void the_bound_of_a_huge_image_is_sane(device *dev) {
    const uint64_t pixels = 27200ULL * 13272;
    jp_encoding encoding = {.quality = 100, .subsampling = JP_SUBSAMPLING_444};
    uint64_t bound;
    (void)dev;
    assert_ok(jp_encode_bound(&(jp_image){.width = 27200, .height = 13272}, &encoding, &bound));
    assert_in_range(bound, 1ULL << 32, 20 * pixels);
    assert_status(jp_encode_bound(&(jp_image){.width = 65501, .height = 1}, NULL, &bound),
                  JP_ERROR_LIMIT);
}

static void a_bad_image_costs_only_itself(device *dev) {
    static const uint8_t zero_steps[64];
    static const struct {
        jp_status status;
        const char *word;
    } verdicts[] = {{JP_OK, ""},
                    {JP_ERROR_ARGUMENT, "quality"},
                    {JP_ERROR_ARGUMENT, "subsampling"},
                    {JP_ERROR_ARGUMENT, "zero"},
                    {JP_ERROR_UNSUPPORTED, "8-bit"},
                    {JP_ERROR_ARGUMENT, "kind of memory"},
                    {JP_OK, ""}};
    enum { IMAGES = COUNT(verdicts) };
    jp_image pixels = picture(40, 30, CONTENT_PHOTO), images[IMAGES];
    jp_encoding encodings[IMAGES] = {
        [1] = {.quality = 101}, [2] = {.subsampling = 8}, [3] = {.quantizers = {zero_steps}}};
    jp_file files[IMAGES] = {[5] = {.memory = 7}};
    jp_result results[IMAGES];
    for (size_t i = 0; i < IMAGES; i++) images[i] = pixels;
    images[4].sample = JP_SAMPLE_U16, images[4].width /= 2;
    assert_status(jp_encode(dev->stream, images, files, encodings, results, IMAGES, NULL),
                  JP_ERROR_ARGUMENT);
    for (size_t i = 0; i < IMAGES; i++) {
        assert_int_equal(results[i].status, verdicts[i].status);
        assert_non_null(strstr(results[i].message, verdicts[i].word));
        assert_int_equal(files[i].data != NULL, verdicts[i].status == JP_OK);
        if (!files[i].data) continue;
        assert_same_file(file_bytes(dev->stream, &files[i]), reference_file(&pixels, &encodings[i]),
                         "a good image");
        jp_file_free(&files[i]);
    }
    pixels_free(&pixels);
}

static void a_route_asked_for_by_name_never_falls_back(device *dev) {
    jp_image pixels = picture(8, 8, CONTENT_PHOTO);
    jp_encoding encoding = {0};
    jp_file file = {0};
    jp_result result;
    assert_status(encode_by(dev, JP_ROUTE_GPU, &pixels, encoding, &file, &result),
                  JP_ERROR_UNSUPPORTED);
    assert_status(encode_by(dev, JP_ROUTE_HARDWARE, &pixels, encoding, &file, &result),
                  JP_ERROR_ARGUMENT);
    assert_null(file.data);
    pixels_free(&pixels);
}

/* Returns the launches that it took. */
static uint64_t encode_from_device(device *dev, const jp_image *pixels, jp_encoding encoding) {
    jp_image image = {.width = pixels->width, .height = pixels->height};
    assert_ok(jp_image_alloc(dev->stream, &image));
    assert_ok(jp_image_copy(dev->stream, pixels, &image));
    uint64_t launches = jp_context_stats(dev->context).launches;
    assert_same_file(encode_one(dev, &image, &encoding), reference_file(pixels, &encoding), "it");
    jp_image_free(&image);
    return jp_context_stats(dev->context).launches - launches;
}

static void check_workspace(const device *dev, jp_encoding encoding) {
    enum { WIDTH = 1280, HEIGHT = 720, CAP = 12 * WIDTH * HEIGHT };
    device own = device_open(&dev->info, (jp_context_options){.memory_cap = CAP - 1});
    jp_image photo = picture(WIDTH, HEIGHT, CONTENT_PHOTO);
    jp_image noise = picture(WIDTH, HEIGHT, CONTENT_EXTREME_NOISE);
    uint64_t launches = encode_from_device(&own, &photo, encoding);
    uint64_t allocations = jp_context_stats(own.context).allocations;
    encode_from_device(&own, &photo, encoding);
    assert_int_equal(jp_context_stats(own.context).allocations, allocations);
    assert_int_equal(encode_from_device(&own, &noise, encoding), 2 * launches);
    assert_in_range(jp_context_stats(own.context).peak_workspace_bytes, 1, CAP - 1);
    pixels_free(&photo), pixels_free(&noise), device_close(&own);
}

static void the_workspace_stays_under_12_bytes_a_pixel_even_for_a_retry(device *dev) {
    check_workspace(dev, (jp_encoding){0});
    check_workspace(dev, (jp_encoding){.progressive = true});
}

/* Of the two large pictures, the photograph never fits, and the noise fits only its first try. */
static void the_memory_cap_holds_for_batches_retries_and_large_images(device *dev) {
    enum { CAP = 4 * MIB };
    device own = device_open(&dev->info, (jp_context_options){.memory_cap = CAP});
    check_random_batch(&own, 60, 250, JP_ROUTE_AUTO);
    jp_image refused[] = {picture(1000, 1000, CONTENT_PHOTO),
                          picture(720, 640, CONTENT_EXTREME_NOISE)};
    for (size_t i = 0; i < COUNT(refused); i++) {
        jp_encoding encoding = {0};
        jp_file file = {0};
        jp_result result;
        uint64_t launches = jp_context_stats(own.context).launches;
        assert_status(encode_by(&own, JP_ROUTE_GPU, &refused[i], encoding, &file, &result),
                      JP_ERROR_LIMIT);
        assert_int_equal(jp_context_stats(own.context).launches > launches, i);
        assert_ok(encode_by(&own, JP_ROUTE_AUTO, &refused[i], encoding, &file, &result));
        assert_int_equal(result.route, JP_ROUTE_CPU);
        assert_non_null(strstr(result.message, "memory cap"));
        assert_same_file(file_bytes(own.stream, &file), reference_file(&refused[i], &encoding),
                         "it");
        pixels_free(&refused[i]);
    }
    assert_in_range(jp_context_stats(own.context).peak_workspace_bytes, 1, CAP);
    assert_in_range(jp_context_stats(own.context).staging_bytes, 1, CAP);
    device_close(&own);
}

int main(void) {
    const test tests[] = {
        TEST(a_small_buffer_tells_the_size_that_then_suffices, ON_EVERY_DEVICE),
        TEST(a_capacity_beyond_the_devices_buffer_is_refused, ON_KERNEL_DEVICES),
        TEST(the_bound_of_a_huge_image_is_sane, ON_CPU),
        TEST(a_bad_image_costs_only_itself, ON_EVERY_DEVICE),
        TEST(a_route_asked_for_by_name_never_falls_back, ON_CPU),
        TEST(the_workspace_stays_under_12_bytes_a_pixel_even_for_a_retry, ON_KERNEL_DEVICES),
        TEST(the_memory_cap_holds_for_batches_retries_and_large_images, ON_KERNEL_DEVICES),
    };
    return run_suite(tests, COUNT(tests));
}
