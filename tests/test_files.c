/* Reading files into pinned memory, and decoding them into packed rows. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/recipe.h"
#include "support/suite.h"

static void write_temporary(char *pattern, bytes whole) {
    int file = mkstemp(pattern);
    assert_true(file >= 0);
    assert_int_equal(write(file, whole.data, whole.size), whole.size);
    close(file);
}

static void each_file_is_read_or_has_a_reason(device *dev) {
    char good[] = "/tmp/jetpeg-XXXXXX", empty[] = "/tmp/jetpeg-XXXXXX";
    bytes photo = make_photo(50, 30);
    write_temporary(good, photo);
    write_temporary(empty, (bytes){photo.data, 0});
    const char *paths[] = {good, "/absent/a.jpg", "/tmp", NULL, empty, good};
    jp_file files[COUNT(paths)];
    jp_result results[COUNT(paths)];
    jp_status status = jp_read_files(dev->stream, paths, files, results, COUNT(paths));
    unlink(good);
    unlink(empty);

    assert_status(status, JP_ERROR_ARGUMENT);
    assert_non_null(strstr(jp_last_error(), "file 1: cannot read the file: No such"));
    for (size_t i = 0; i < COUNT(paths); i++) {
        bool readable = paths[i] == good || paths[i] == empty;
        assert_int_equal(results[i].status, readable ? JP_OK : JP_ERROR_ARGUMENT);
        assert_int_equal(files[i].data != NULL, readable);
        assert_int_equal(files[i].size, paths[i] == good ? photo.size : 0);
        if (files[i].size) assert_memory_equal(files[i].data, photo.data, photo.size);
        jp_file_free(&files[i]);
    }
    free(photo.data);
}

static void packed_rows_have_no_padding(device *dev) {
    bytes photo = make_photo(51, 30);
    jp_source sources[] = {{.data = photo.data, .size = photo.size},
                           {.data = photo.data, .size = photo.size}};
    jp_image images[] = {{.format = JP_FORMAT_RGB}, {.format = JP_FORMAT_RGB_PLANAR}};
    jp_result results[2];
    jp_decode_options options = {.struct_size = sizeof options, .packed_rows = true};
    assert_ok(jp_decode(dev->stream, sources, images, results, 2, &options));
    assert_int_equal(images[0].planes[0].pitch, 51 * 3);
    const jp_plane *red = &images[1].planes[0], *blue = &images[1].planes[2];
    assert_int_equal(blue->pitch, 51);
    assert_int_equal((uintptr_t)blue->data + blue->offset - (uintptr_t)red->data - red->offset,
                     2 * 51 * 30);
    jp_image_free(&images[0]);
    jp_image_free(&images[1]);
    free(photo.data);
}

int main(void) {
    static const test tests[] = {
        TEST(each_file_is_read_or_has_a_reason, ON_EVERY_DEVICE),
        TEST(packed_rows_have_no_padding, ON_CPU),
    };
    return run_suite(tests, COUNT(tests));
}
