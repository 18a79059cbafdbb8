/* Files of other codecs than JPEG, and sources that are pixels already. */
#include <stdlib.h>
#include <string.h>

#include "support/random.h"
#include "support/recipe.h"
#include "support/suite.h"

static const jp_decode_options ANY = {.struct_size = sizeof ANY, .codecs = JP_ALL_CODECS};
static const jp_codec WRITTEN[] = {JP_CODEC_PNG, JP_CODEC_WEBP, JP_CODEC_PNM};

static jp_image random_picture(jp_format format) {
    return random_pixels_like(&(jp_image){
        .width = random_between(1, 70), .height = random_between(1, 70), .format = format});
}

/* From the device's memory. */
static bytes file_of(device *dev, const jp_image *pixels, jp_codec codec) {
    jp_image image = {.width = pixels->width,
                      .height = pixels->height,
                      .format = pixels->format,
                      .sample = pixels->sample};
    jp_file file = {.memory = JP_MEMORY_HOST};
    jp_result result;
    assert_ok(jp_image_alloc(dev->stream, &image));
    assert_ok(jp_image_copy(dev->stream, pixels, &image));
    assert_ok(jp_encode(dev->stream, &image, &file,
                        &(jp_encoding){.codec = codec, .lossless = true}, &result, 1, NULL));
    assert_int_equal(result.route, JP_ROUTE_CPU);
    bytes copy = bytes_copy(file.data, file.size);
    jp_file_free(&file);
    jp_image_free(&image);
    return copy;
}

static void assert_image_is(device *dev, jp_image *image, const jp_image *expected) {
    jp_image actual = pixels_download(dev->stream, image);
    assert_same_pixels(&actual, expected, "a picture");
    pixels_free(&actual);
    jp_image_free(image);
}

static void other_codecs_are_read_only_when_asked_for(device *dev) {
    jp_image pixels = random_picture(JP_FORMAT_RGB);
    for (size_t i = 0; i < COUNT(WRITTEN); i++) {
        bytes file = file_of(dev, &pixels, WRITTEN[i]);
        jp_source source = {.data = file.data, .size = file.size};
        jp_decode_options others = {.struct_size = sizeof others,
                                    .codecs = JP_ALL_CODECS & ~JP_CODEC_BIT(WRITTEN[i])};
        jp_image image = {0};
        jp_result result;
        jp_info info;
        assert_status(jp_probe(file.data, file.size, &info), JP_ERROR_NOT_JPEG);
        assert_status(jp_decode(dev->stream, &source, &image, &result, 1, NULL), JP_ERROR_NOT_JPEG);
        assert_non_null(strstr(result.message, jp_describe_codec(WRITTEN[i])->title));
        assert_status(jp_decode(dev->stream, &source, &image, &result, 1, &others),
                      JP_ERROR_NOT_JPEG);
        assert_ok(jp_probe_codecs(file.data, file.size, JP_ALL_CODECS, &info));
        assert_int_equal(info.codec, WRITTEN[i]);
        assert_ok(jp_decode(dev->stream, &source, &image, &result, 1, &ANY));
        assert_image_is(dev, &image, &pixels);
        free(file.data);
    }
    pixels_free(&pixels);
}

static void a_mixed_batch_leaves_jpeg_on_its_route(device *dev) {
    jp_image pixels = random_picture(JP_FORMAT_RGBA), images[4] = {0};
    bytes photo = make_photo(40, 30), png = file_of(dev, &pixels, JP_CODEC_PNG);
    jp_source sources[] = {{.data = png.data, .size = png.size},
                           {.data = png.data, .size = png.size / 2},
                           {.image = &pixels},
                           {.data = photo.data, .size = photo.size}};
    jp_result results[4];
    jp_decode_options options = ANY;
    options.route = dev->route;
    images[0].format = images[2].format = JP_FORMAT_RGBA;
    assert_status(jp_decode(dev->stream, sources, images, results, 4, &options), JP_ERROR_DAMAGED);
    assert_null(images[1].planes[0].data);
    assert_image_is(dev, &images[0], &pixels);
    assert_image_is(dev, &images[2], &pixels);
    assert_ok(results[3].status);
    assert_int_equal(results[3].route, dev->route);
    jp_image_free(&images[3]);
    pixels_free(&pixels);
    free(photo.data), free(png.data);
}

/* The JPEG file is the oracle, since its own tests hold it to libjpeg-turbo's pixels. */
static void every_crop_turn_and_layout_equals_a_jpegs(device *dev) {
    for (unsigned i = 0; i < 48; i++) {
        bytes photo = make_photo(random_between(1, 60), random_between(1, 60));
        jp_source sources[3] = {{.data = photo.data, .size = photo.size}};
        jp_image whole = {.memory = JP_MEMORY_HOST}, images[3];
        jp_result results[3];
        assert_ok(jp_decode(dev->stream, sources, &whole, results, 1, NULL));
        bytes file = file_of(dev, &whole, RANDOM_ITEM(WRITTEN));
        sources[1] = (jp_source){.data = file.data, .size = file.size}, sources[2].image = &whole;
        jp_orientation turn = 1 + i % 8;
        jp_rect crop = turn < JP_ORIENT_TRANSPOSE ? random_rect(whole.width, whole.height)
                                                  : random_rect(whole.height, whole.width);
        for (size_t k = 0; k < 3; k++) {
            sources[k].orientation = turn, sources[k].crop = crop;
            images[k] = (jp_image){.format = i / 8};
        }
        assert_ok(jp_decode(dev->stream, sources, images, results, 3, &ANY));
        jp_image expected = pixels_download(dev->stream, &images[0]);
        for (size_t k = 0; k < 3; k++) assert_image_is(dev, &images[k], &expected);
        pixels_free(&expected);
        jp_image_free(&whole);
        free(photo.data), free(file.data);
    }
}

static void a_transparent_pixel_in_any_row_is_reported_as_dropped(device *dev) {
    enum { HEIGHT = 200 };
    jp_image pixels =
        pixels_like(&(jp_image){.width = 1, .height = HEIGHT, .format = JP_FORMAT_RGBA});
    for (size_t clear_row = 0; clear_row <= HEIGHT; clear_row += HEIGHT / 4) {
        for (size_t y = 0; y < HEIGHT; y++)
            pixels_set(&pixels, 0, 3, y, y == clear_row ? 254 : 255);
        bytes file = file_of(dev, &pixels, JP_CODEC_PNG);
        jp_image image = {0};
        jp_result result;
        assert_ok(jp_decode(dev->stream, &(jp_source){.data = file.data, .size = file.size}, &image,
                            &result, 1, &ANY));
        assert_int_equal(result.dropped_alpha, clear_row < HEIGHT);
        jp_image_free(&image);
        free(file.data);
    }
    pixels_free(&pixels);
}

static void a_file_cut_at_any_byte_is_never_sound(device *dev) {
    jp_image pixels = random_pixels_like(&(jp_image){.width = 9, .height = 7});
    for (size_t i = 0; i < COUNT(WRITTEN); i++) {
        bytes file = file_of(dev, &pixels, WRITTEN[i]);
        for (size_t size = 1; size < file.size; size++) {
            bytes cut = bytes_copy(file.data, size);
            jp_image image = {0};
            jp_result result;
            jp_decode(dev->stream, &(jp_source){.data = cut.data, .size = size}, &image, &result, 1,
                      &ANY);
            assert_true(result.status != JP_OK && result.message[0]);
            if (result.status == JP_WARNING) assert_image_is(dev, &image, &pixels);
            free(cut.data);
        }
        free(file.data);
    }
    pixels_free(&pixels);
}

static void a_picture_over_the_limit_takes_no_memory(device *shared) {
    device dev = device_open(&shared->info, (jp_context_options){.max_pixels = 99});
    jp_image pixels = pixels_like(&(jp_image){.width = 10, .height = 10});
    for (size_t i = 0; i < COUNT(WRITTEN); i++) {
        bytes file = file_of(shared, &pixels, WRITTEN[i]);
        assert_status(jp_decode(dev.stream, &(jp_source){.data = file.data, .size = file.size},
                                &(jp_image){0}, &(jp_result){0}, 1, &ANY),
                      JP_ERROR_LIMIT);
        free(file.data);
    }
    assert_int_equal(jp_context_stats(dev.context).pool_bytes, 0);
    pixels_free(&pixels);
    device_close(&dev);
}

/* An interlaced PNG file is held whole, as RGBA. */
static void a_deep_png_states_twice_the_scratch(device *dev) {
    for (size_t sample_bytes = 1; sample_bytes <= 2; sample_bytes++) {
        jp_image pixels = random_pixels_like(
            &(jp_image){.width = 5,
                        .height = 7,
                        .format = JP_FORMAT_RGB,
                        .sample = sample_bytes == 1 ? JP_SAMPLE_U8 : JP_SAMPLE_U16});
        bytes file = file_of(dev, &pixels, JP_CODEC_PNG);
        jp_info info;
        assert_ok(jp_probe_codecs(file.data, file.size, JP_ALL_CODECS, &info));
        assert_int_equal(info.host_scratch, 5 * 7 * 4 * sample_bytes);
        free(file.data);
        pixels_free(&pixels);
    }
}

int main(void) {
    static const test tests[] = {
        TEST(other_codecs_are_read_only_when_asked_for, ON_EVERY_DEVICE),
        TEST(a_mixed_batch_leaves_jpeg_on_its_route, ON_EVERY_DEVICE),
        TEST(every_crop_turn_and_layout_equals_a_jpegs, ON_EVERY_DEVICE),
        TEST(a_transparent_pixel_in_any_row_is_reported_as_dropped, ON_CPU),
        TEST(a_file_cut_at_any_byte_is_never_sound, ON_CPU),
        TEST(a_picture_over_the_limit_takes_no_memory, ON_CPU),
        TEST(a_deep_png_states_twice_the_scratch, ON_CPU),
    };
    return run_suite(tests, COUNT(tests));
}
