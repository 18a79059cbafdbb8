#include "encoded.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jpeglib.h>

#include "guarded.h"
#include "random.h"

static const struct factors {
    int x, y;
} FACTORS[] = {{2, 2}, {1, 1}, {2, 1}, {2, 2}, {1, 2}, {4, 1}, {4, 2}, {1, 1}};

jp_image painted_like(const jp_image *shape, content kind) {
    jp_image pixels = pixels_like(shape);
    for (unsigned plane = 0; plane < plane_count(shape); plane++) {
        jp_extent extent = jp_image_extent(shape, plane);
        unsigned channels = extent.row_bytes == 3 * (size_t)shape->width ? 3 : 1;
        for (uint32_t y = 0; y < extent.rows; y++) {
            /* Each plane starts at another row of the picture, so that no two are alike. */
            paint_row(kind, (uint32_t)extent.row_bytes / channels, (uint32_t)extent.rows,
                      (y + 5 * plane) % extent.rows, channels, pixels_row(&pixels, plane, y));
        }
    }
    return pixels;
}

jp_image random_encodable_shape(uint32_t max_side) {
    jp_image shape = {.width = random_between(1, max_side),
                      .height = random_between(1, max_side),
                      .format = random_one_in(4) ? JP_FORMAT_RGB : random_below(JP_FORMAT_YUYV + 1),
                      .memory = random_one_in(2) ? JP_MEMORY_DEVICE : random_below(3)};
    if (shape.format != JP_FORMAT_YUV) return shape;
    struct factors usual = RANDOM_ITEM(FACTORS);
    bool odd = random_one_in(3);
    for (unsigned plane = odd ? 0 : 1; plane < 3; plane++) {
        shape.planes[plane].subsample_x = odd ? random_between(1, 4) : (uint32_t)usual.x;
        shape.planes[plane].subsample_y = odd ? random_between(1, 4) : (uint32_t)usual.y;
    }
    return shape;
}

jp_encoding random_encoding(void) {
    static const uint16_t intervals[] = {1, 2, 7, 21, 42, 43, 100, 256, 300, 65535};
    static uint8_t steps[256];
    for (size_t i = 0; i < sizeof steps; i++) steps[i] = (uint8_t)(i * 37 % 255 / (1 + i % 9) + 1);
    jp_encoding encoding = {.quality = random_one_in(5) ? 100 : random_between(0, 100),
                            .subsampling = random_below(JP_SUBSAMPLING_GRAY + 1),
                            .restart_interval = random_one_in(2) ? RANDOM_ITEM(intervals) : 0,
                            .optimize = random_one_in(2),
                            .progressive = random_one_in(3)};
    for (unsigned i = 0; i < 2; i++) {
        if (random_one_in(6)) encoding.quantizers[i] = steps + random_below(sizeof steps - 64);
    }
    return encoding;
}

static bool is_yuv(jp_format format) {
    return format == JP_FORMAT_YUV || format == JP_FORMAT_NV12 || format == JP_FORMAT_YUYV;
}

static struct factors plane_factors(const jp_image *image, unsigned c) {
    const jp_plane *plane = &image->planes[c];
    if (image->format == JP_FORMAT_YUV && plane->subsample_x) {
        return (struct factors){(int)plane->subsample_x, (int)plane->subsample_y};
    }
    if (!c || image->format == JP_FORMAT_YUV) return (struct factors){1, 1};
    return (struct factors){2, image->format == JP_FORMAT_NV12 ? 2 : 1};
}

/* Red, green and blue, or Y, Cb and Cr, of the pixel at x, y. */
static uint8_t sample_at(const jp_image *image, unsigned c, size_t x, size_t y) {
    struct factors by = plane_factors(image, c);
    switch (image->format) {
    case JP_FORMAT_RGB: return pixels_row(image, 0, y)[3 * x + c];
    case JP_FORMAT_BGR: return pixels_row(image, 0, y)[3 * x + 2 - c];
    case JP_FORMAT_RGBA: return pixels_row(image, 0, y)[4 * x + c];
    case JP_FORMAT_BGRA: return pixels_row(image, 0, y)[4 * x + 2 - c];
    case JP_FORMAT_BGR_PLANAR:
    case JP_FORMAT_BGRA_PLANAR: return pixels_row(image, 2 - c, y)[x];
    case JP_FORMAT_YUV: return pixels_row(image, c, y / by.y)[x / by.x];
    case JP_FORMAT_NV12: return pixels_row(image, c > 0, y / by.y)[c ? x / 2 * 2 + c - 1 : x];
    case JP_FORMAT_YUYV: return pixels_row(image, 0, y)[c ? x / 2 * 4 + 2 * c - 1 : 2 * x];
    default: return pixels_row(image, c, y)[x];
    }
}

static bool planes_have(const jp_image *image, unsigned c, struct factors wanted) {
    struct factors actual = plane_factors(image, c);
    return is_yuv(image->format) && actual.x == wanted.x && actual.y == wanted.y;
}

static struct factors factors_for(const jp_image *image, jp_subsampling subsampling) {
    for (size_t i = 1; !subsampling && i < COUNT(FACTORS); i++) {
        if (planes_have(image, 1, FACTORS[i])) return FACTORS[i];
    }
    return FACTORS[subsampling];
}

static void set_options(j_compress_ptr codec, const jp_image *image, const jp_encoding *encoding) {
    jpeg_set_defaults(codec);
    jpeg_set_quality(codec, encoding->quality ? (int)encoding->quality : 90, TRUE);
    for (int slot = 0; slot < 2; slot++) {
        if (!encoding->quantizers[slot]) continue;
        unsigned steps[64];
        for (unsigned i = 0; i < 64; i++) steps[i] = encoding->quantizers[slot][i];
        jpeg_add_quant_table(codec, slot, steps, 100, TRUE);
    }
    if (encoding->subsampling == JP_SUBSAMPLING_GRAY) jpeg_set_colorspace(codec, JCS_GRAYSCALE);
    if (codec->num_components == 3) {
        struct factors factors = factors_for(image, encoding->subsampling);
        codec->comp_info[0].h_samp_factor = factors.x;
        codec->comp_info[0].v_samp_factor = factors.y;
    }
    codec->optimize_coding = encoding->optimize;
    codec->restart_interval = encoding->restart_interval;
    if (encoding->progressive) jpeg_simple_progression(codec);
}

static void write_rows(j_compress_ptr codec, const jp_image *image) {
    unsigned channels = (unsigned)codec->input_components;
    uint8_t *row = allocate((size_t)image->width * channels);
    for (size_t y = 0; y < image->height; y++) {
        for (size_t i = 0; i < (size_t)image->width * channels; i++) {
            row[i] = sample_at(image, i % channels, i / channels, y);
        }
        jpeg_write_scanlines(codec, &row, 1);
    }
    free(row);
}

static size_t at_most(size_t value, size_t limit) {
    return value < limit ? value : limit;
}

/* As TurboJPEG encodes planes: untouched, with their last column and row repeated. */
static void write_planes(j_compress_ptr codec, const jp_image *image) {
    size_t width = image->width + 32, step = 8 * (size_t)codec->max_v_samp_factor;
    JSAMPARRAY planes[3];
    for (unsigned c = 0; c < 3; c++) {
        planes[c] = codec->mem->alloc_sarray((j_common_ptr)codec, JPOOL_IMAGE, width, step);
    }
    for (size_t top = 0; top < image->height; top += step) {
        for (unsigned c = 0; c < 3; c++) {
            struct factors by = plane_factors(image, c);
            for (size_t i = 0; i < width * step; i++) {
                size_t x = at_most(i % width * by.x, image->width - 1);
                size_t y = at_most(top + i / width * by.y, image->height - 1);
                planes[c][i / width][i % width] = sample_at(image, c, x, y);
            }
        }
        jpeg_write_raw_data(codec, planes, step);
    }
}

bytes reference_file(const jp_image *pixels, const jp_encoding *encoding) {
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct codec = {.err = jpeg_std_error(&errors)};
    unsigned char *data = NULL;
    unsigned long size = 0;
    bool gray = pixels->format == JP_FORMAT_GRAY;
    jpeg_create_compress(&codec);
    jpeg_mem_dest(&codec, &data, &size);
    codec.image_width = pixels->width, codec.image_height = pixels->height;
    codec.input_components = gray ? 1 : 3;
    codec.in_color_space = gray ? JCS_GRAYSCALE : is_yuv(pixels->format) ? JCS_YCbCr : JCS_RGB;
    set_options(&codec, pixels, encoding);
    struct factors factors = factors_for(pixels, encoding->subsampling);
    codec.raw_data_in = codec.num_components == 3 && planes_have(pixels, 1, factors) &&
                        planes_have(pixels, 2, factors) && planes_have(pixels, 0, FACTORS[1]);
    jpeg_start_compress(&codec, TRUE);
    (codec.raw_data_in ? write_planes : write_rows)(&codec, pixels);
    jpeg_finish_compress(&codec);
    jpeg_destroy_compress(&codec);
    bytes file = bytes_copy(data, size);
    free(data);
    return file;
}

bytes file_bytes(jp_stream *stream, const jp_file *file) {
    jp_image row = {.width = (uint32_t)file->size,
                    .height = 1,
                    .format = JP_FORMAT_GRAY,
                    .memory = file->memory,
                    .planes = {{.data = file->data, .offset = file->offset, .pitch = file->size}}};
    jp_image copy = pixels_download(stream, &row);
    bytes made = bytes_copy(copy.planes[0].data, file->size);
    pixels_free(&copy);
    return made;
}

bytes encode_one(device *dev, const jp_image *image, const jp_encoding *encoding) {
    jp_file file = {.memory = JP_MEMORY_HOST};
    jp_result result;
    assert_ok(jp_encode(dev->stream, image, &file, encoding, &result, 1, NULL));
    assert_int_equal(result.route, dev->route);
    bytes made = bytes_copy(file.data, file.size);
    jp_file_free(&file);
    return made;
}

void assert_same_file(bytes actual, bytes expected, const char *label) {
    size_t at = 0, common = at_most(actual.size, expected.size);
    while (at < common && actual.data[at] == expected.data[at]) at++;
    if (at < common || actual.size != expected.size) {
        fail_msg("%s: %zu bytes instead of %zu, which differ from byte %zu", label, actual.size,
                 expected.size, at);
    }
    free(actual.data);
    free(expected.data);
}

struct trial {
    guarded input;
    bytes expected;
    char label[160];
};

static struct trial random_trial(device *dev, const jp_encoding *encoding, uint32_t max_side) {
    jp_image shape = random_encodable_shape(max_side);
    content kind = random_one_in(3) ? CONTENT_PHOTO : random_below(CONTENT_LIGHT_PATCHES + 1);
    jp_image pixels = painted_like(&shape, kind);
    struct trial trial = {guarded_create(dev->stream, &shape), reference_file(&pixels, encoding),
                          ""};
    assert_ok(jp_image_copy(dev->stream, &pixels, &trial.input.image));
    pixels_free(&pixels);
    snprintf(trial.label, sizeof trial.label,
             "%ux%u, format %d, content %d, quality %u, subsampling %d, restart %u, optimize %d, "
             "progressive %d",
             shape.width, shape.height, shape.format, kind, encoding->quality,
             encoding->subsampling, encoding->restart_interval, encoding->optimize,
             encoding->progressive);
    return trial;
}

static void check_batch(device *dev, size_t count, uint32_t max_side, jp_route route,
                        bool any_kind) {
    struct trial *trials = allocate(count * sizeof *trials);
    jp_image *images = allocate(count * sizeof *images);
    jp_file *files = allocate(count * sizeof *files);
    jp_encoding *encodings = allocate(count * sizeof *encodings);
    jp_result *results = allocate(count * sizeof *results);
    for (size_t i = 0; i < count; i++) {
        encodings[i] = random_encoding();
        encodings[i].progressive &= any_kind;
        trials[i] = random_trial(dev, &encodings[i], max_side);
        images[i] = trials[i].input.image;
        files[i].memory = random_below(3);
    }
    uint64_t launches = jp_context_stats(dev->context).launches;
    jp_encode_options options = {.struct_size = sizeof options, .route = route};
    assert_ok(jp_encode(dev->stream, images, files, encodings, results, count, &options));
    assert_int_equal(jp_context_stats(dev->context).launches > launches,
                     dev->route == JP_ROUTE_GPU && route != JP_ROUTE_CPU);
    for (size_t i = 0; i < count; i++) {
        uint64_t bound;
        assert_ok(jp_encode_bound(&images[i], &encodings[i], &bound));
        assert_in_range(files[i].size, 1, bound);
        assert_int_equal(results[i].route, route ? route : dev->route);
        assert_same_file(file_bytes(dev->stream, &files[i]), trials[i].expected, trials[i].label);
        jp_file_free(&files[i]);
        guarded_free(&trials[i].input);
    }
    free(trials), free(images), free(files), free(encodings), free(results);
}

void check_random_batch(device *dev, size_t count, uint32_t max_side, jp_route route) {
    check_batch(dev, count, max_side, route, true);
}

void check_sequential_batch(device *dev, size_t count, uint32_t max_side) {
    check_batch(dev, count, max_side, JP_ROUTE_AUTO, false);
}
