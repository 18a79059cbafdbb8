/* Lets Python tests call the library, which they cannot load when it is built with sanitizers.
 * Usage: resize_pipe DEVICE. Reads calls from standard input as tests/cli/pipe.py packs them, runs
 * them on guarded memory, and writes the pixels to standard output. */
#include <stdio.h>
#include <stdlib.h>

#include "support/guarded.h"
#include "support/pixels.h"
#include "support/random.h"
#include "support/suite.h"

enum { MAX_IMAGES = 256 };

static void receive(void *data, size_t size) {
    assert_int_equal(fread(data, 1, size, stdin), size);
}

static uint32_t receive_number(void) {
    uint32_t number;
    receive(&number, sizeof number);
    return number;
}

static size_t plane_size(const jp_image *image, unsigned plane) {
    jp_extent extent = jp_image_extent(image, plane);
    return extent.row_bytes * extent.rows;
}

static jp_image receive_shape(void) {
    uint32_t fields[5];
    receive(fields, sizeof fields);
    return (jp_image){.width = fields[0],
                      .height = fields[1],
                      .format = fields[2],
                      .sample = fields[3],
                      .bit_depth = fields[4]};
}

static guarded receive_image(jp_stream *stream) {
    jp_image shape = receive_shape(), pixels = pixels_like(&shape);
    for (unsigned i = 0; i < plane_count(&shape); i++) {
        receive(pixels.planes[i].data, plane_size(&shape, i));
    }
    guarded made = guarded_create(stream, &shape);
    assert_ok(jp_image_copy(stream, &pixels, &made.image));
    pixels_free(&pixels);
    return made;
}

static void send_and_free(jp_stream *stream, guarded *output) {
    jp_image pixels = guarded_read(stream, output, "an output");
    for (unsigned i = 0; i < plane_count(&pixels); i++) {
        fwrite(pixels.planes[i].data, 1, plane_size(&pixels, i), stdout);
    }
    pixels_free(&pixels);
    guarded_free(output);
}

static void resize(jp_stream *stream, size_t count) {
    static guarded inputs[MAX_IMAGES], outputs[MAX_IMAGES];
    static jp_image from[MAX_IMAGES], to[MAX_IMAGES];
    static jp_resize_geometry geometry[MAX_IMAGES];
    jp_resize_options options;
    receive(&options, sizeof options);
    for (size_t i = 0; i < count; i++) {
        inputs[i] = receive_image(stream);
        jp_image shape = receive_shape();
        outputs[i] = guarded_create(stream, &shape);
        from[i] = inputs[i].image, to[i] = outputs[i].image;
        receive(&geometry[i], sizeof geometry[i]);
    }
    assert_ok(jp_resize(stream, from, to, geometry, count, &options));
    for (size_t i = 0; i < count; i++) {
        send_and_free(stream, &outputs[i]);
        guarded_free(&inputs[i]);
    }
}

static jp_source receive_source(void) {
    jp_source source = {.scale = receive_number()};
    receive(&source.crop, sizeof source.crop);
    source.size = receive_number();
    void *data = allocate(source.size);
    receive(data, source.size);
    source.data = data;
    return source;
}

/* The tensor is one long guarded row. Sends each image's status and route, then the tensor. */
static void load(jp_stream *stream, size_t count) {
    static jp_source sources[MAX_IMAGES];
    static jp_result results[MAX_IMAGES];
    static bool flips[MAX_IMAGES];
    jp_load_options options;
    receive(&options.struct_size, sizeof(size_t));
    assert_in_range(options.struct_size, sizeof(size_t), sizeof options);
    receive((char *)&options + sizeof(size_t), options.struct_size - sizeof(size_t));
    jp_image slot = receive_shape();
    for (size_t i = 0; i < count; i++) sources[i] = receive_source();
    receive(flips, count);
    jp_image row = {.width =
                        slot.width * slot.height * (slot.format == JP_FORMAT_GRAY ? 1 : 3) * count,
                    .height = 1,
                    .format = JP_FORMAT_GRAY,
                    .sample = slot.sample};
    guarded output = guarded_create(stream, &row);
    jp_tensor tensor = {.data = output.image.planes[0].data,
                        .offset = output.image.planes[0].offset,
                        .width = slot.width,
                        .height = slot.height,
                        .format = slot.format,
                        .sample = slot.sample};
    jp_load(stream, sources, flips, &tensor, results, count, &options);
    for (size_t i = 0; i < count; i++) {
        int32_t fields[] = {results[i].status, results[i].route};
        fwrite(fields, sizeof fields, 1, stdout);
        free((void *)sources[i].data);
    }
    send_and_free(stream, &output);
}

int main(int argc, char **argv) {
    if (argc != 2) return EXIT_FAILURE;
    /* Outside a test, cmocka prints why an assertion failed only if it is to abort. */
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    jp_device_info info = {0};
    snprintf(info.id, sizeof info.id, "%s", argv[1]);
    device dev = device_open(&info, (jp_context_options){0});
    random_seed("resize_pipe", 0);
    for (int call; (call = getchar()) != EOF;) {
        uint32_t count = receive_number();
        assert_in_range(count, 1, MAX_IMAGES);
        (call == 'l' ? load : resize)(dev.stream, count);
    }
    assert_true(!jp_context_native(dev.context) || jp_context_stats(dev.context).launches);
    device_close(&dev);
    return EXIT_SUCCESS;
}
