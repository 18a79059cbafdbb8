/* What only a caller in C can see of thumbnails. The Python tests check their pictures. */
#include <stdlib.h>
#include <string.h>

#include "support/operands.h"
#include "support/recipe.h"

static const jp_thumbnail_size SIZES[] = {{.width = 20, .height = 20, .mode = JP_THUMBNAIL_PAD},
                                          {.percent = 25}};

static void assert_size_of(jp_file file, uint32_t width, uint32_t height) {
    jp_info info;
    assert_ok(jp_probe(file.data, file.size, &info));
    assert_true(info.width == width && info.height == height);
}

static void a_failed_source_has_no_files(device *dev) {
    bytes photo = make_photo(160, 80);
    jp_source sources[] = {
        {.data = photo.data, .size = 30},
        {.data = photo.data, .size = photo.size, .orientation = JP_ORIENT_CLOCKWISE},
        {.data = photo.data, .size = photo.size, .scale = 2}};
    jp_result results[3];
    jp_file files[6];
    memset(files, 1, sizeof files);
    assert_status(jp_thumbnail(dev->stream, sources, results, 3, SIZES, 2, files, NULL),
                  JP_ERROR_DAMAGED);
    assert_true(results[1].status == JP_OK && results[1].route == dev->route);
    assert_status(results[2].status, JP_ERROR_ARGUMENT);
    assert_true(!files[0].data && !files[1].data && !files[4].data && !files[5].data);
    assert_size_of(files[2], 20, 20);
    assert_size_of(files[3], 20, 40);
    for (size_t i = 0; i < COUNT(files); i++) jp_file_free(&files[i]);
    free(photo.data);
}

static void a_sources_own_orientation_resets_the_kept_tag(device *dev) {
    static const uint8_t SIDEWAYS[] = "\xff\xe1\0\x22"
                                      "Exif\0\0"
                                      "II*\0\x08\0\0\0"
                                      "\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0";
    bytes photo = make_photo(160, 80);
    bytes_insert(&photo, 2, SIDEWAYS, sizeof SIDEWAYS);
    jp_thumbnail_options options = {sizeof options, .keep = JP_METADATA_EXIF,
                                    .ignore_orientation = true};
    for (int turns = 0; turns < 2; turns++) {
        jp_source source = {photo.data, photo.size, .orientation = turns ? JP_ORIENT_CLOCKWISE : 0};
        jp_file file;
        jp_info info;
        assert_ok(
            jp_thumbnail(dev->stream, &source, &(jp_result){0}, 1, &SIZES[1], 1, &file, &options));
        assert_ok(jp_probe(file.data, file.size, &info));
        assert_int_equal(info.orientation, turns ? JP_ORIENT_COPY : JP_ORIENT_CLOCKWISE);
        jp_file_free(&file);
    }
    free(photo.data);
}

/* There are more of them than may run at once. */
static void submitted_requests_end_or_are_cancelled(device *dev) {
    enum { REQUESTS = 60 };
    bytes photo = make_photo(160, 80);
    jp_source source = {.data = photo.data, .size = photo.size};
    static jp_result results[REQUESTS];
    static jp_file files[REQUESTS][2];
    jp_request *requests[REQUESTS];
    for (size_t i = 0; i < REQUESTS; i++) {
        assert_ok(jp_submit_thumbnail(dev->stream, &source, &results[i], 1, SIZES, 2, files[i],
                                      NULL, NULL, &requests[i]));
        if (i % 3 == 0) jp_request_cancel(requests[i]);
    }
    assert_ok(jp_stream_wait(dev->stream));
    for (size_t i = 0; i < REQUESTS; i++) {
        bool is_cancelled = i % 3 == 0 && !files[i][0].data;
        assert_status(jp_request_poll(requests[i]), is_cancelled ? JP_ERROR_CANCELLED : JP_OK);
        if (!is_cancelled) assert_size_of(files[i][1], 40, 20);
        jp_request_free(requests[i]);
        jp_file_free(&files[i][0]), jp_file_free(&files[i][1]);
    }
    free(photo.data);
}

static void memory_follows_the_thumbnail_and_not_the_picture(device *shared) {
    device dev = device_open(&shared->info, (jp_context_options){0});
    bytes photo = make_jpeg((recipe){.width = 4000, .height = 3000, .content = CONTENT_GRADIENT});
    jp_file file;
    assert_ok(jp_thumbnail(dev.stream, &(jp_source){.data = photo.data, .size = photo.size},
                           &(jp_result){0}, 1, SIZES, 1, &file, NULL));
    jp_stats stats = jp_context_stats(dev.context);
    assert_in_range(stats.pool_bytes, 1, 4000 * 3000 * 3 / 3);
    jp_file_free(&file);
    free(photo.data);
    device_close(&dev);
}

static void wrong_sizes_and_options_are_named(device *dev) {
    const jp_thumbnail_size wrong[] = {{0}, {.width = 9, .percent = 9}, {.width = 9, .mode = 7}};
    jp_thumbnail_options options = {sizeof options, .encoding = &(jp_encoding){.quality = 101}};
    for (size_t i = 0; i < COUNT(wrong); i++) {
        assert_refused(jp_thumbnail(dev->stream, NULL, NULL, 0, &wrong[i], 1, NULL, NULL),
                       JP_ERROR_ARGUMENT, "size 0");
    }
    assert_refused(jp_thumbnail(dev->stream, NULL, NULL, 0, SIZES, 1, NULL, &options),
                   JP_ERROR_ARGUMENT, "quality");
}

int main(void) {
    static const test tests[] = {
        TEST(a_failed_source_has_no_files, ON_EVERY_DEVICE),
        TEST(submitted_requests_end_or_are_cancelled, ON_EVERY_DEVICE),
        TEST(a_sources_own_orientation_resets_the_kept_tag, ON_CPU),
        TEST(memory_follows_the_thumbnail_and_not_the_picture, ON_CPU),
        TEST(wrong_sizes_and_options_are_named, ON_CPU),
    };
    return run_suite(tests, COUNT(tests));
}
