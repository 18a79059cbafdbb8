/* Which route takes which file, and what a route that is asked for by name refuses. */
#include <stdio.h>
#include <stdlib.h>

#include <jpeglib.h>

#include "support/batch.h"
#include "support/expected.h"

static batch batch_of_arithmetic_files(device *dev, jp_route route) {
    batch work = batch_on_route(dev, route);
    for (int i = 0; i < 30; i++) {
        recipe plan = random_recipe(90);
        plan.sampling = i % 2 ? SAMPLING_420 : SAMPLING_444;
        plan.tables = TABLES_STANDARD;
        plan.progressive = i % 3 != 0;
        plan.arithmetic = true;
        batch_add_varied(&work, plan);
    }
    return work;
}

static void auto_decodes_arithmetic_coding_on_the_host_and_says_why(device *dev) {
    bool has_kernels = dev->route == JP_ROUTE_GPU;
    batch work = batch_of_arithmetic_files(dev, JP_ROUTE_AUTO);
    assert_ok(batch_decode(&work));
    for (size_t i = 0; i < work.count; i++) {
        assert_job_exact(&work, i, has_kernels ? JP_ROUTE_HYBRID : JP_ROUTE_CPU);
        assert_int_equal(work.results[i].message[0] != '\0', has_kernels);
    }
    batch_free(&work);
}

static void the_gpu_route_never_falls_back(device *dev) {
    batch work = batch_of_arithmetic_files(dev, JP_ROUTE_GPU);
    batch_add(&work, make_photo(30, 30));
    assert_status(batch_decode(&work), JP_ERROR_UNSUPPORTED);
    for (size_t i = 0; i + 1 < work.count; i++) assert_job_status(&work, i, JP_ERROR_UNSUPPORTED);
    assert_job_exact(&work, work.count - 1, JP_ROUTE_GPU);
    batch_free(&work);
}

static void the_cpu_device_refuses_the_gpu_route(device *dev) {
    batch work = batch_on_route(dev, JP_ROUTE_GPU);
    batch_add(&work, make_photo(30, 30));
    assert_status(batch_decode(&work), JP_ERROR_UNSUPPORTED);
    assert_job_status(&work, 0, JP_ERROR_UNSUPPORTED);
    batch_free(&work);
}

static void the_cpu_route_fills_any_output_of_a_device(device *dev) {
    batch work = batch_on_route(dev, JP_ROUTE_CPU);
    for (int i = 0; i < 80; i++) batch_add_varied(&work, random_recipe(90));
    assert_ok(batch_decode(&work));
    for (size_t i = 0; i < work.count; i++) assert_job_exact(&work, i, JP_ROUTE_CPU);
    batch_free(&work);
}

static void fractional_sampling_is_refused(device *dev) {
    bytes file = make_jpeg((recipe){.width = 40, .height = 40, .sampling.x = {4, 2, 1}});
    file.data[marker_offset(file, MARKER_SOF0, 0) + SEGMENT_HEADER_SIZE + 7] = 0x31;
    batch work = batch_on_route(dev, JP_ROUTE_AUTO);
    batch_add(&work, file);
    assert_status(batch_decode(&work), JP_ERROR_UNSUPPORTED);
    batch_free(&work);
}

static void other_output_depths_are_rescaled(device *dev) {
    const jp_image depths[] = {{.sample = JP_SAMPLE_U16},
                               {.sample = JP_SAMPLE_U16, .bit_depth = 12},
                               {.sample = JP_SAMPLE_U16, .bit_depth = 8},
                               {.sample = JP_SAMPLE_U8, .bit_depth = 5}};
    batch work = batch_on_route(dev, JP_ROUTE_AUTO);
    for (size_t i = 0; i < COUNT(depths); i++) {
        for (jp_format format = JP_FORMAT_RGB; format <= JP_FORMAT_GRAY; format++) {
            job *item = batch_add_varied(&work, random_recipe_in(JP_COLOR_YCBCR, 50));
            item->layout = depths[i];
            item->layout.format = format;
        }
    }
    assert_decodes_exactly(&work);
}

#if LIBJPEG_TURBO_VERSION_NUMBER >= 3000000

static jp_image twelve_bit_ramp(void) {
    jp_image ramp = pixels_like(
        &(jp_image){.width = 65, .height = 63, .format = JP_FORMAT_GRAY, .sample = JP_SAMPLE_U16});
    for (uint32_t y = 0; y < ramp.height; y++)
        for (uint32_t x = 0; x < ramp.width; x++) pixels_set(&ramp, 0, x, y, y * ramp.width + x);
    return ramp;
}

static bytes encode_twelve_bits(const jp_image *picture, bool lossless) {
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct encoder = {.err = jpeg_std_error(&errors)};
    jpeg_create_compress(&encoder);
    unsigned char *data = NULL;
    unsigned long size = 0;
    jpeg_mem_dest(&encoder, &data, &size);
    encoder.image_width = picture->width;
    encoder.image_height = picture->height;
    encoder.input_components = 1;
    encoder.in_color_space = JCS_GRAYSCALE;
    encoder.data_precision = 12;
    jpeg_set_defaults(&encoder);
    if (lossless) jpeg_enable_lossless(&encoder, 1, 0);
    jpeg_start_compress(&encoder, TRUE);
    for (size_t y = 0; y < picture->height; y++) {
        J12SAMPROW row = (J12SAMPROW)pixels_row(picture, 0, y);
        jpeg12_write_scanlines(&encoder, &row, 1);
    }
    jpeg_finish_compress(&encoder);
    jpeg_destroy_compress(&encoder);
    bytes file = bytes_copy(data, size);
    free(data);
    return file;
}

static void decode_twelve_bits(bytes file, const jp_image *picture) {
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct decoder = {.err = jpeg_std_error(&errors)};
    jpeg_create_decompress(&decoder);
    jpeg_mem_src(&decoder, file.data, file.size);
    jpeg_read_header(&decoder, TRUE);
    jpeg_start_decompress(&decoder);
    for (size_t y = 0; y < picture->height; y++) {
        J12SAMPROW row = (J12SAMPROW)pixels_row(picture, 0, y);
        jpeg12_read_scanlines(&decoder, &row, 1);
    }
    jpeg_destroy_decompress(&decoder);
}

static void assert_rescaled(const batch *work, size_t index, const jp_image *samples) {
    assert_job_status(work, index, JP_OK);
    jp_image actual = guarded_read(work->device->stream, &work->jobs[index].output, "12 bits");
    for (size_t y = 0; y < samples->height; y++)
        for (size_t x = 0; x < samples->width; x++)
            assert_int_equal(pixels_get(&actual, 0, x, y),
                             rescale(pixels_get(samples, 0, x, y), 12, actual.bit_depth));
    pixels_free(&actual);
}

static void assert_twelve_bit_samples(device *dev, bytes file, const jp_image *samples,
                                      jp_route route) {
    batch work = batch_on_route(dev, JP_ROUTE_AUTO);
    for (uint32_t depth = 8; depth <= 16; depth += 4)
        batch_add(&work, bytes_copy(file.data, file.size))->layout =
            (jp_image){.format = JP_FORMAT_GRAY,
                       .sample = depth > 8 ? JP_SAMPLE_U16 : JP_SAMPLE_U8,
                       .bit_depth = depth};
    assert_ok(batch_decode(&work));
    for (size_t i = 0; i < work.count; i++) {
        assert_job_route(&work, i, route);
        assert_rescaled(&work, i, samples);
    }
    batch_free(&work);
}

static void a_twelve_bit_file_has_libjpegs_samples_at_any_depth(device *dev) {
    jp_image picture = twelve_bit_ramp();
    bytes file = encode_twelve_bits(&picture, false);
    decode_twelve_bits(file, &picture);
    assert_twelve_bit_samples(dev, file, &picture, dev->route);
    free(file.data);
    pixels_free(&picture);
}

static void a_lossless_ramp_with_its_table_before_the_frame_is_exact(device *dev) {
    jp_image ramp = twelve_bit_ramp();
    bytes file = encode_twelve_bits(&ramp, true);
    size_t at = marker_offset(file, MARKER_DHT, 0);
    bytes table = bytes_copy(file.data + at, segment_size(file, at));
    bytes_remove(&file, at, table.size);
    bytes_insert(&file, marker_offset(file, MARKER_SOF3, 0), table.data, table.size);
    assert_twelve_bit_samples(dev, file, &ramp, JP_ROUTE_CPU);
    free(table.data);
    free(file.data);
    pixels_free(&ramp);
}

#else

static void a_twelve_bit_file_has_libjpegs_samples_at_any_depth(device *dev) {
    (void)dev;
    skip_because("oracle too old: 12-bit files need libjpeg-turbo 3");
}

static void a_lossless_ramp_with_its_table_before_the_frame_is_exact(device *dev) {
    (void)dev;
    skip_because("oracle too old: lossless files need libjpeg-turbo 3");
}

#endif

int main(void) {
    static const test tests[] = {
        TEST(auto_decodes_arithmetic_coding_on_the_host_and_says_why, ON_EVERY_DEVICE),
        TEST(the_gpu_route_never_falls_back, ON_KERNEL_DEVICES),
        TEST(the_cpu_device_refuses_the_gpu_route, ON_CPU),
        TEST(the_cpu_route_fills_any_output_of_a_device, ON_KERNEL_DEVICES),
        TEST(fractional_sampling_is_refused, ON_EVERY_DEVICE),
        TEST(other_output_depths_are_rescaled, ON_EVERY_DEVICE),
        TEST(a_twelve_bit_file_has_libjpegs_samples_at_any_depth, ON_EVERY_DEVICE),
        TEST(a_lossless_ramp_with_its_table_before_the_frame_is_exact, ON_EVERY_DEVICE),
    };
    return run_suite(tests, COUNT(tests));
}
