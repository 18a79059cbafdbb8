/* nvJPEG's interface gives libjpeg-turbo's pixels, in stream order. */
#include "nvjpeg_client.h"
#include "support/native.h"
#include "support/random.h"

static jp_image expected_yuyv(bytes file) {
    jp_image layout = yuv_layout(2, 1), planes = expected_pixels(file, &layout, (jp_rect){0}, 1);
    jp_image packed = pixels_like(
        &(jp_image){.width = planes.width, .height = planes.height, .format = JP_FORMAT_YUYV});
    for (size_t y = 0; y < planes.height; y++) {
        for (size_t x = 0; x < planes.width; x++) {
            pixels_set(&packed, 0, 2 * x, y, pixels_get(&planes, 0, x, y));
            pixels_set(&packed, 0, 2 * x + 1, y, pixels_get(&planes, 1 + x % 2, x / 2, y));
        }
    }
    pixels_free(&planes);
    return packed;
}

static void every_output_format_is_exact(device *dev) {
    client c = open_client(dev, NVJPEG_BACKEND_DEFAULT, 0);
    bytes file = make_jpeg((recipe){.width = 46, .height = 27, .sampling = SAMPLING_422});
    jp_image layouts[] = {[NVJPEG_OUTPUT_UNCHANGED] = yuv_layout(2, 1),
                          [NVJPEG_OUTPUT_YUV] = yuv_layout(2, 1),
                          [NVJPEG_OUTPUT_Y] = {.format = JP_FORMAT_GRAY},
                          [NVJPEG_OUTPUT_RGB] = {.format = JP_FORMAT_RGB_PLANAR},
                          [NVJPEG_OUTPUT_BGR] = {.format = JP_FORMAT_BGR_PLANAR},
                          [NVJPEG_OUTPUT_RGBI] = {.format = JP_FORMAT_RGB},
                          [NVJPEG_OUTPUT_BGRI] = {.format = JP_FORMAT_BGR},
                          [NVJPEG_OUTPUT_NV12] = {.format = JP_FORMAT_NV12}};
    for (nvjpegOutputFormat_t format = 0; format <= NVJPEG_OUTPUT_FORMAT_MAX; format++) {
        if (format == NVJPEG_OUTPUT_UNCHANGEDI_U16 || format == NVJPEG_OUTPUT_UNCHANGEDI) continue;
        output out = output_for(c, format == NVJPEG_OUTPUT_YUY2
                                       ? expected_yuyv(file)
                                       : expected_pixels(file, &layouts[format], (jp_rect){0}, 1));
        assert_done(
            nvjpegDecode(c.handle, c.state, file.data, file.size, format, &out.planes, c.stream));
        check_output(c, out);
    }
    free(file.data);
    file = make_jpeg((recipe){.width = 19, .height = 9, .color = JP_COLOR_GRAY});
    jp_image deep = {.format = JP_FORMAT_GRAY, .sample = JP_SAMPLE_U16, .bit_depth = 8};
    output out = output_for(c, expected_pixels(file, &deep, (jp_rect){0}, 1));
    assert_done(nvjpegDecode(c.handle, c.state, file.data, file.size, NVJPEG_OUTPUT_UNCHANGEDI_U16,
                             &out.planes, c.stream));
    check_output(c, out);
    out = output_for(c, expected_pixels(file, &layouts[NVJPEG_OUTPUT_Y], (jp_rect){0}, 1));
    assert_done(nvjpegDecode(c.handle, c.state, file.data, file.size, NVJPEG_OUTPUT_YUV,
                             &out.planes, c.stream));
    check_output(c, out);
    assert_kernels_ran(c);
    free(file.data);
    close_client(c);
}

static jp_image expected_interleaved(bytes file) {
    jp_image layout = yuv_layout(1, 1), planes = expected_pixels(file, &layout, (jp_rect){0}, 1);
    jp_image packed = pixels_like(&(jp_image){.width = planes.width, .height = planes.height});
    for (size_t y = 0; y < planes.height; y++) {
        for (size_t x = 0; x < 3 * (size_t)planes.width; x++)
            pixels_set(&packed, 0, x, y, pixels_get(&planes, x % 3, x / 3, y));
    }
    pixels_free(&planes);
    return packed;
}

static void components_come_interleaved_and_unconverted(device *dev) {
    static const jp_color_space spaces[] = {JP_COLOR_YCBCR, JP_COLOR_RGB, JP_COLOR_GRAY};
    client c = open_client(dev, NVJPEG_BACKEND_DEFAULT, 0);
    for (size_t i = 0; i < COUNT(spaces); i++) {
        bytes file = make_jpeg(
            (recipe){.width = 45, .height = 27, .color = spaces[i], .sampling = SAMPLING_444});
        jp_image layout = {.format = spaces[i] == JP_COLOR_GRAY ? JP_FORMAT_GRAY : JP_FORMAT_RGB};
        output out = output_for(c, spaces[i] == JP_COLOR_YCBCR
                                       ? expected_interleaved(file)
                                       : expected_pixels(file, &layout, (jp_rect){0}, 1));
        assert_done(DECODE(file.data, file.size, UNCHANGEDI, &out.planes));
        check_output(c, out);
        free(file.data);
    }
    bytes file = make_jpeg((recipe){.width = 45, .height = 27, .sampling = SAMPLING_422});
    output out = output_for(c, expected_interleaved(file));
    assert_done(DECODE(file.data, file.size, UNCHANGEDI, &out.planes));
    check_output(c, out);
    free(file.data);
    assert_kernels_ran(c);
    close_client(c);
}

static void headers_are_reported(device *dev) {
    static const uint8_t cells[][2] = {{1, 1}, {2, 1}, {2, 2}, {1, 2},
                                       {4, 1}, {4, 2}, {1, 1}, {2, 4}};
    client c = open_client(dev, NVJPEG_BACKEND_HYBRID, 0);
    unsigned engines, cores;
    assert_done(nvjpegGetHardwareDecoderInfo(c.handle, &engines, &cores));
    assert_true(engines == 1 && cores == 1);
    for (int kind = 0; kind <= NVJPEG_CSS_410V; kind++) {
        bool gray = kind == NVJPEG_CSS_GRAY;
        int x = cells[kind][0], y = cells[kind][1], components, widths[4], heights[4];
        bytes file = make_jpeg((recipe){.width = 33,
                                        .height = 17,
                                        .sampling = {{x}, {y}},
                                        .color = gray ? JP_COLOR_GRAY : JP_COLOR_YCBCR,
                                        .progressive = kind % 2});
        insert_exif_orientation(&file, kind + 1, false);
        nvjpegChromaSubsampling_t subsampling;
        assert_done(nvjpegGetImageInfo(c.handle, file.data, file.size, &components, &subsampling,
                                       widths, heights));
        assert_true(subsampling == kind && components == (gray ? 1 : 3));
        assert_true(widths[0] == 33 && heights[0] == 17 && widths[3] == 0);
        assert_true(widths[2] == (gray ? 0 : 32 / x + 1) && heights[2] == (gray ? 0 : 16 / y + 1));
        nvjpegJpegEncoding_t encoding;
        nvjpegExifOrientation_t orientation;
        unsigned width, height, precision, count;
        assert_done(nvjpegJpegStreamParseHeader(c.handle, file.data, file.size, c.parsed));
        free(file.data);
        assert_done(nvjpegJpegStreamGetJpegEncoding(c.parsed, &encoding));
        assert_done(nvjpegJpegStreamGetExifOrientation(c.parsed, &orientation));
        assert_done(nvjpegJpegStreamGetSamplePrecision(c.parsed, &precision));
        assert_done(nvjpegJpegStreamGetComponentsNum(c.parsed, &count));
        assert_done(nvjpegJpegStreamGetChromaSubsampling(c.parsed, &subsampling));
        assert_done(nvjpegJpegStreamGetComponentDimensions(c.parsed, count - 1, &width, &height));
        assert_int_equal(encoding, kind % 2 ? MARKER_SOF2 : MARKER_SOF0);
        assert_true((int)orientation == kind + 1 && precision == 8 && subsampling == kind);
        assert_true((int)width == 32 / x + 1 && (int)height == 16 / y + 1);
        assert_done(nvjpegJpegStreamGetFrameDimensions(c.parsed, &width, &height));
        assert_true(width == 33 && height == 17);
    }
    close_client(c);
}

static void three_steps_take_a_region_and_an_orientation(device *dev) {
    client c = open_client(dev, NVJPEG_BACKEND_GPU_HYBRID, 0);
    assert_done(nvjpegDecodeParamsSetOutputFormat(c.params, NVJPEG_OUTPUT_RGBI));
    for (unsigned turn = 0; turn <= NVJPEG_ORIENTATION_ROTATE_270; turn++) {
        bytes file = make_photo(50, 37);
        jp_rect roi = turn < 5 ? random_rect(50, 37) : random_rect(37, 50);
        output out = output_for(c, expected_pixels(file, &(jp_image){0}, roi, turn ? turn : 1));
        insert_exif_orientation(&file, 6, true);
        assert_done(nvjpegDecodeParamsSetExifOrientation(c.params, turn));
        assert_done(nvjpegDecodeParamsSetROI(c.params, roi.x, roi.y, roi.width, roi.height));
        assert_done(nvjpegJpegStreamParse(c.handle, file.data, file.size, 0, 0, c.parsed));
        assert_done(nvjpegDecodeJpegHost(c.handle, c.decoder, c.state, c.params, c.parsed));
        free(file.data);
        assert_gives(nvjpegDecodeJpegDevice(c.handle, c.decoder, c.state, &out.planes, c.stream),
                     INVALID_PARAMETER);
        assert_done(
            nvjpegDecodeJpegTransferToDevice(c.handle, c.decoder, c.state, c.parsed, c.stream));
        assert_done(nvjpegDecodeJpegDevice(c.handle, c.decoder, c.state, &out.planes, c.stream));
        check_output(c, out);
    }
    assert_kernels_ran(c);
    close_client(c);
}

/* Frees both. */
static void assert_params_give(client c, bytes file, jp_image expected) {
    output out = output_for(c, expected);
    assert_done(nvjpegJpegStreamParse(c.handle, file.data, file.size, 0, 0, c.parsed));
    assert_done(
        nvjpegDecodeJpeg(c.handle, c.decoder, c.state, c.parsed, &out.planes, c.params, c.stream));
    check_output(c, out);
    assert_kernels_ran(c);
    free(file.data);
}

static void a_quarter_turn_swaps_the_axes_of_subsampled_planes(device *dev) {
    client c = open_client(dev, NVJPEG_BACKEND_GPU_HYBRID, 0);
    bytes file = make_jpeg((recipe){.width = 46, .height = 28, .sampling = SAMPLING_422});
    jp_image layout = yuv_layout(1, 2);
    assert_done(nvjpegDecodeParamsSetOutputFormat(c.params, NVJPEG_OUTPUT_YUV));
    assert_done(nvjpegDecodeParamsSetExifOrientation(c.params, NVJPEG_ORIENTATION_ROTATE_90));
    assert_params_give(c, file, expected_pixels(file, &layout, (jp_rect){0}, JP_ORIENT_CLOCKWISE));
    close_client(c);
}

static void a_region_counts_the_pixels_before_scaling(device *dev) {
    client c = open_client(dev, NVJPEG_BACKEND_GPU_HYBRID, 0);
    bytes file = make_photo(96, 64);
    assert_done(nvjpegDecodeParamsSetOutputFormat(c.params, NVJPEG_OUTPUT_RGBI));
    assert_done(nvjpegDecodeParamsSetScaleFactor(c.params, NVJPEG_SCALE_1_BY_2));
    assert_done(nvjpegDecodeParamsSetROI(c.params, 16, 8, 40, 20));
    assert_params_give(
        c, file,
        expected_scaled_pixels(file, &(jp_image){0}, (jp_rect){8, 4, 20, 10}, 1, 2, false));
    close_client(c);
}

/* With a device back end, from files without tables, at a different scale each. */
static void batches_take_device_files_tables_and_scales(device *dev) {
    enum { SCALES = 4 };
    client c = open_client(dev, NVJPEG_BACKEND_GPU_HYBRID_DEVICE, 0);
    bytes file = make_photo(61, 35),
          tables = bytes_copy(file.data, marker_offset(file, MARKER_SOF0, 0));
    bytes_insert(&tables, tables.size, (uint8_t[]){0xFF, MARKER_EOI}, MARKER_SIZE);
    output outs[SCALES];
    nvjpegImage_t planes[SCALES];
    nvjpegDecodeParams_t params[SCALES];
    for (int i = 0; i < SCALES; i++) {
        jp_source source = {.data = file.data, .size = file.size, .scale = 1U << i};
        jp_image scaled = {.memory = JP_MEMORY_HOST};
        assert_ok(jp_decode(dev->stream, &source, &scaled, &(jp_result){0}, 1,
                            &(jp_decode_options){.route = JP_ROUTE_CPU}));
        outs[i] = output_for(c, pixels_download(dev->stream, &scaled)), planes[i] = outs[i].planes;
        jp_image_free(&scaled);
        assert_done(nvjpegDecodeParamsCreate(c.handle, &params[i]));
        assert_done(nvjpegDecodeParamsSetScaleFactor(params[i], i));
    }
    remove_segments(&file, MARKER_DQT);
    jp_image row = {.width = file.size,
                    .height = 1,
                    .format = JP_FORMAT_GRAY,
                    .memory = JP_MEMORY_HOST,
                    .planes = {{.data = file.data, .pitch = file.size}}};
    output uploaded = output_for(c, row);
    assert_ok(jp_image_copy(dev->stream, &row, &uploaded.memory.image));
    const uint8_t *at = uploaded.planes.channel[0], *data[] = {at, at, at, at};
    size_t sizes[] = {file.size, file.size, file.size, file.size};
    assert_gives(nvjpegDecodeBatched(c.handle, c.state, data, sizes, planes, c.stream),
                 NOT_INITIALIZED);
    assert_done(nvjpegDecodeBatchedInitialize(c.handle, c.state, SCALES, 1, NVJPEG_OUTPUT_RGBI));
    assert_gives(nvjpegDecodeBatchedEx(c.handle, c.state, data, sizes, planes, params, c.stream),
                 BAD_JPEG);
    assert_done(nvjpegDecodeBatchedParseJpegTables(c.handle, c.state, tables.data, tables.size));
    assert_done(nvjpegDecodeBatchedEx(c.handle, c.state, data, sizes, planes, params, c.stream));
    for (int i = 0; i < SCALES; i++) {
        check_output(c, outs[i]);
        assert_done(nvjpegDecodeParamsDestroy(params[i]));
    }
    assert_gives(nvjpegJpegStreamParseTables(c.handle, tables.data + 1, 9, c.parsed), BAD_JPEG);
    assert_done(nvjpegJpegStreamParseTables(c.handle, tables.data, tables.size, c.parsed));
    assert_done(nvjpegJpegStreamParse(c.handle, file.data, file.size, 0, 0, c.parsed));
    assert_done(nvjpegEncoderParamsCopyQuantizationTables(c.encoding, c.parsed, c.stream));
    free_output(uploaded);
    free(tables.data);
    close_client(c);
}

static void decoding_keeps_its_place_on_a_stream_that_then_goes(device *dev) {
    client c = open_client(dev, NVJPEG_BACKEND_DEFAULT, 0);
    bytes file = make_photo(200, 120);
    output warm = rgb_output(c, file), out = rgb_output(c, file);
    assert_done(DECODE(file.data, file.size, RGBI, &warm.planes));
    check_output(c, warm);
    jp_stream *own;
    assert_ok(jp_stream_create(dev->context, &own));
    c.stream = jp_stream_native(own);
    backlog *earlier = backlog_start(&native_cuda, c.stream, 3000);
    assert_done(DECODE(file.data, file.size, RGBI, &out.planes));
    jp_image early = guarded_read(dev->stream, &out.memory, "early");
    assert_true(backlog_end(earlier));
    for (size_t y = 0; y < early.height; y++)
        assert_int_equal(pixels_get(&early, 0, y, y), GUARD_BYTE);
    jp_stream_destroy(own);
    check_output(c, out);
    pixels_free(&early);
    free(file.data);
    close_client(c);
}

int main(void) {
    static const test tests[] = {
        TEST(every_output_format_is_exact, ON_EVERY_DEVICE),
        TEST(components_come_interleaved_and_unconverted, ON_EVERY_DEVICE),
        TEST(headers_are_reported, ON_CPU),
        TEST(three_steps_take_a_region_and_an_orientation, ON_EVERY_DEVICE),
        TEST(a_quarter_turn_swaps_the_axes_of_subsampled_planes, ON_EVERY_DEVICE),
        TEST(a_region_counts_the_pixels_before_scaling, ON_EVERY_DEVICE),
        TEST(batches_take_device_files_tables_and_scales, ON_EVERY_DEVICE),
        TEST(decoding_keeps_its_place_on_a_stream_that_then_goes, ON_CUDA),
    };
    return run_suite(tests, COUNT(tests));
}
