/* nvJPEG's interface gives libjpeg-turbo's pixels and bytes, and nvJPEG's statuses. */
#include <string.h>

#include "nvjpeg/objects.h"
#include "support/encoded.h"
#include "support/expected.h"
#include "support/guarded.h"
#include "support/native.h"
#include "support/random.h"
#include "support/recipe.h"

#define assert_gives(call, status) assert_int_equal(call, NVJPEG_STATUS_##status)
#define assert_done(call) assert_gives(call, SUCCESS)

typedef struct client {
    device *dev;
    cudaStream_t stream;
    nvjpegHandle_t handle;
    nvjpegJpegDecoder_t decoder;
    nvjpegJpegState_t state;
    nvjpegJpegStream_t parsed;
    nvjpegDecodeParams_t params;
    nvjpegEncoderState_t encoder;
    nvjpegEncoderParams_t encoding;
} client;

static client open_client(device *dev, nvjpegBackend_t backend, unsigned flags) {
    client c = {.dev = dev, .stream = jp_stream_native(dev->stream)};
    setenv("JETPEG_DEVICE", dev->info.id, 1);
    assert_done(nvjpegCreateEx(backend, NULL, NULL, flags, &c.handle));
    assert_done(nvjpegDecoderCreate(c.handle, backend, &c.decoder));
    assert_done(nvjpegDecoderStateCreate(c.handle, c.decoder, &c.state));
    assert_done(nvjpegJpegStreamCreate(c.handle, &c.parsed));
    assert_done(nvjpegDecodeParamsCreate(c.handle, &c.params));
    assert_done(nvjpegEncoderStateCreate(c.handle, &c.encoder, c.stream));
    assert_done(nvjpegEncoderParamsCreate(c.handle, &c.encoding, c.stream));
    return c;
}

/* The handle goes first, as it does in careless programs. */
static void close_client(client c) {
    assert_done(nvjpegDestroy(c.handle));
    assert_done(nvjpegEncoderParamsDestroy(c.encoding));
    assert_done(nvjpegEncoderStateDestroy(c.encoder));
    assert_done(nvjpegDecodeParamsDestroy(c.params));
    assert_done(nvjpegJpegStreamDestroy(c.parsed));
    assert_done(nvjpegJpegStateDestroy(c.state));
    assert_done(nvjpegDecoderDestroy(c.decoder));
}

static void assert_kernels_ran(client c) {
    assert_int_equal(jp_context_stats(c.handle->context).launches > 0,
                     c.dev->route == JP_ROUTE_GPU);
}

typedef struct output {
    jp_image expected;
    guarded memory;
    nvjpegImage_t planes;
} output;

static output output_for(client c, jp_image expected) {
    jp_image shape = expected;
    shape.memory = c.dev->info.backend == JP_BACKEND_CUDA ? JP_MEMORY_DEVICE : JP_MEMORY_HOST;
    output out = {.expected = expected, .memory = guarded_create(c.dev->stream, &shape)};
    for (unsigned i = 0; i < plane_count(&shape); i++) {
        const jp_plane *plane = &out.memory.image.planes[i];
        out.planes.channel[i] = (uint8_t *)plane->data + plane->offset;
        out.planes.pitch[i] = plane->pitch;
    }
    return out;
}

static output rgb_output(client c, bytes file) {
    return output_for(c, expected_pixels(file, &(jp_image){0}, (jp_rect){0}, 1));
}

static void free_output(output out) {
    pixels_free(&out.expected);
    guarded_free(&out.memory);
}

static void check_output(client c, output out) {
    jp_image actual = guarded_read(c.dev->stream, &out.memory, "nvJPEG");
    assert_same_pixels(&actual, &out.expected, "nvJPEG");
    pixels_free(&actual);
    free_output(out);
}

static jp_image yuv_layout(uint32_t x, uint32_t y) {
    jp_plane luma = {.subsample_x = 1, .subsample_y = 1},
             chroma = {.subsample_x = x, .subsample_y = y};
    return (jp_image){.format = JP_FORMAT_YUV, .planes = {luma, chroma, chroma}};
}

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
        if (format == NVJPEG_OUTPUT_UNCHANGEDI_U16) continue;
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

static void headers_are_reported(device *dev) {
    static const uint8_t cells[][2] = {{1, 1}, {2, 1}, {2, 2}, {1, 2},
                                       {4, 1}, {4, 2}, {1, 1}, {2, 4}};
    client c = open_client(dev, NVJPEG_BACKEND_HYBRID, 0);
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

static void bad_input_gets_nvjpegs_statuses(device *dev) {
    client c = open_client(dev, NVJPEG_BACKEND_HARDWARE, NVJPEG_FLAGS_BITSTREAM_STRICT);
    bytes file = make_jpeg((recipe){.width = 40, .height = 40, .color = JP_COLOR_CMYK});
    output out = rgb_output(c, file);
    nvjpegImage_t *planes = &out.planes, narrow = {{planes->channel[0]}, {40}};
    int refused;
#define DECODE(data, size, format, to)                                                             \
    nvjpegDecode(c.handle, c.state, data, size, NVJPEG_OUTPUT_##format, to, c.stream)
    assert_gives(DECODE(NULL, 9, RGBI, planes), INVALID_PARAMETER);
    assert_gives(DECODE(file.data + 1, 99, RGBI, planes), BAD_JPEG);
    assert_gives(DECODE(file.data, 60, RGBI, planes), INCOMPLETE_BITSTREAM);
    assert_gives(DECODE(file.data, file.size - 50, RGBI, planes), BAD_JPEG);
    assert_gives(DECODE(file.data, file.size, RGBI, &narrow), INVALID_PARAMETER);
    assert_gives(DECODE(file.data, file.size, RGB, planes), INVALID_PARAMETER);
    assert_gives(DECODE(file.data, file.size, UNCHANGED, planes), JPEG_NOT_SUPPORTED);
    assert_gives(nvjpegDecodeBatchedSupported(c.handle, c.parsed, &refused), INVALID_PARAMETER);
    assert_done(nvjpegJpegStreamParse(c.handle, file.data, file.size, 0, 1, c.parsed));
    free(file.data);
    assert_done(nvjpegDecodeParamsSetOutputFormat(c.params, NVJPEG_OUTPUT_RGBI));
    for (int allow = 0; allow <= 1; allow++) {
        assert_done(nvjpegDecodeParamsSetAllowCMYK(c.params, allow));
        assert_done(nvjpegDecoderJpegSupported(c.decoder, c.parsed, c.params, &refused));
        assert_int_equal(refused, !allow);
        assert_int_equal(
            nvjpegDecodeJpeg(c.handle, c.decoder, c.state, c.parsed, planes, c.params, c.stream),
            allow ? NVJPEG_STATUS_SUCCESS : NVJPEG_STATUS_JPEG_NOT_SUPPORTED);
    }
    nvjpegChromaSubsampling_t subsampling;
    assert_done(nvjpegJpegStreamGetChromaSubsampling(c.parsed, &subsampling));
    assert_int_equal(subsampling, NVJPEG_CSS_444);
    assert_done(nvjpegDecodeParamsSetROI(c.params, 30, 0, 11, 5));
    assert_gives(
        nvjpegDecodeJpeg(c.handle, c.decoder, c.state, c.parsed, planes, c.params, c.stream),
        INVALID_PARAMETER);
    check_output(c, out);
    assert_gives(nvjpegEncoderParamsSetQuality(c.encoding, 101, c.stream), INVALID_PARAMETER);
    assert_gives(nvjpegEncoderParamsSetSamplingFactors(c.encoding, NVJPEG_CSS_410V, c.stream),
                 JPEG_NOT_SUPPORTED);
    assert_gives(nvjpegEncodeRetrieveBitstream(c.handle, c.encoder, NULL, &(size_t){0}, c.stream),
                 INVALID_PARAMETER);
    close_client(c);
}

static bytes encode(client c, const jp_image *pixels, nvjpegInputFormat_t format) {
    output in = output_for(c, *pixels);
    size_t size, bound;
    assert_ok(jp_image_copy(c.dev->stream, pixels, &in.memory.image));
    assert_done(nvjpegEncode(c.handle, c.encoder, c.encoding, &in.planes, NVJPEG_CSS_420, format,
                             pixels->width, pixels->height, c.stream));
    guarded_free(&in.memory);
    assert_done(
        nvjpegEncodeGetBufferSize(c.handle, c.encoding, pixels->width, pixels->height, &bound));
    assert_done(nvjpegEncodeRetrieveBitstream(c.handle, c.encoder, NULL, &size, c.stream));
    assert_true(size <= bound);
    output copy = output_for(
        c, pixels_like(&(jp_image){.width = size, .height = 1, .format = JP_FORMAT_GRAY}));
    bytes file = {copy.expected.planes[0].data, size - 1};
    assert_gives(
        nvjpegEncodeRetrieveBitstream(c.handle, c.encoder, file.data, &file.size, c.stream),
        INVALID_PARAMETER);
    assert_done(
        nvjpegEncodeRetrieveBitstream(c.handle, c.encoder, file.data, &file.size, c.stream));
    assert_done(nvjpegEncodeRetrieveBitstreamDevice(c.handle, c.encoder, copy.planes.channel[0],
                                                    &size, c.stream));
    file = bytes_copy(file.data, file.size);
    check_output(c, copy);
    return file;
}

static void encoding_gives_libjpeg_turbos_bytes(device *dev) {
    client c = open_client(dev, NVJPEG_BACKEND_DEFAULT, 0);
    const struct {
        nvjpegInputFormat_t format;
        jp_image layout;
    } inputs[] = {{NVJPEG_INPUT_RGB, {.format = JP_FORMAT_RGB_PLANAR}},
                  {NVJPEG_INPUT_BGR, {.format = JP_FORMAT_BGR_PLANAR}},
                  {NVJPEG_INPUT_YUV, yuv_layout(2, 2)},
                  {NVJPEG_INPUT_NV12, {.format = JP_FORMAT_NV12}},
                  {NVJPEG_INPUT_RGBI, {.format = JP_FORMAT_RGB}},
                  {NVJPEG_INPUT_BGRI, {.format = JP_FORMAT_BGR}}};
    jp_encoding wanted = {.quality = 70, .subsampling = JP_SUBSAMPLING_444};
    for (unsigned i = 0; i < COUNT(inputs); i++) {
        jp_image shape = inputs[i].layout;
        shape.width = 45, shape.height = 23;
        jp_image pixels = painted_like(&shape, CONTENT_PHOTO);
        assert_same_file(encode(c, &pixels, inputs[i].format), reference_file(&pixels, &wanted),
                         "nvJPEG");
        pixels_free(&pixels);
        wanted = (jp_encoding){.quality = 95 - 9 * i,
                               .subsampling = JP_SUBSAMPLING_422 + i,
                               .restart_interval = i,
                               .optimize = i % 2,
                               .progressive = i == 3};
        assert_done(nvjpegEncoderParamsSetQuality(c.encoding, wanted.quality, c.stream));
        assert_done(
            nvjpegEncoderParamsSetSamplingFactors(c.encoding, NVJPEG_CSS_422 + i, c.stream));
        assert_done(nvjpegEncoderParamsSetRestartInterval(c.encoding, i, c.stream));
        assert_done(nvjpegEncoderParamsSetOptimizedHuffman(c.encoding, wanted.optimize, c.stream));
        assert_done(nvjpegEncoderParamsSetEncoding(c.encoding,
                                                   wanted.progressive
                                                       ? NVJPEG_ENCODING_PROGRESSIVE_DCT_HUFFMAN
                                                       : NVJPEG_ENCODING_BASELINE_DCT,
                                                   c.stream));
    }
    assert_kernels_ran(c);
    close_client(c);
}

static void tables_and_metadata_are_copied(device *dev) {
    client c = open_client(dev, NVJPEG_BACKEND_DEFAULT, 0);
    bytes source = make_jpeg((recipe){.width = 16, .height = 16, .quality = 37});
    insert_exif_orientation(&source, 6, false);
    assert_done(nvjpegJpegStreamParse(c.handle, source.data, source.size, 1, 0, c.parsed));
    free(source.data);
    jp_image pixels = painted_like(&(jp_image){.width = 16, .height = 16}, CONTENT_PHOTO);
    assert_done(nvjpegEncoderParamsCopyQuantizationTables(c.encoding, c.parsed, c.stream));
    assert_done(nvjpegEncoderParamsCopyMetadata(c.encoder, c.encoding, c.parsed, c.stream));
    bytes file = encode(c, &pixels, NVJPEG_INPUT_RGBI);
    jp_info info;
    assert_ok(jp_probe(file.data, file.size, &info));
    assert_int_equal(info.orientation, 6);
    remove_segments(&file, MARKER_APP1);
    assert_same_file(
        file,
        reference_file(&pixels, &(jp_encoding){.quality = 37, .subsampling = JP_SUBSAMPLING_444}),
        "copied");
    pixels_free(&pixels);
    close_client(c);
}

static int lend(void *user, void **memory, size_t size, cudaStream_t stream) {
    (void)stream;
    *(size_t *)user += size;
    return posix_memalign(memory, 256, size);
}

static int take_back(void *user, void *memory, size_t size, cudaStream_t stream) {
    (void)stream;
    *(size_t *)user -= size;
    free(memory);
    return 0;
}

static void allocators_get_back_what_they_lent(device *dev) {
    size_t on_device = 0, pinned = 0, size;
    nvjpegDevAllocatorV2_t device_allocator = {lend, take_back, &on_device};
    nvjpegPinnedAllocatorV2_t pinned_allocator = {lend, take_back, &pinned};
    client c = open_client(dev, NVJPEG_BACKEND_DEFAULT, 0), own = c;
    nvjpegBufferDevice_t buffer;
    void *memory;
    assert_done(nvjpegCreateExV2(NVJPEG_BACKEND_DEFAULT, &device_allocator, &pinned_allocator, 0,
                                 &own.handle));
    assert_done(nvjpegSetDeviceMemoryPadding(1000, own.handle));
    assert_done(nvjpegSetPinnedMemoryPadding(777, own.handle));
    assert_done(nvjpegBufferDeviceCreateV2(own.handle, &device_allocator, &buffer));
    assert_done(nvjpegBufferDeviceResize(buffer, 1500, NULL));
    assert_done(nvjpegBufferDeviceRetrieve(buffer, &size, &memory));
    assert_true(memory && size == 2000 && on_device == 2000);
    assert_done(nvjpegEncoderStateCreate(own.handle, &own.encoder, NULL));
    jp_image pixels = painted_like(&(jp_image){.width = 8, .height = 8}, CONTENT_PHOTO);
    free(encode(own, &pixels, NVJPEG_INPUT_RGBI).data);
    assert_true(pinned > 0 && pinned % 777 == 0);
    assert_done(nvjpegSetPinnedMemoryPadding(0, own.handle));
    assert_done(nvjpegEncoderStateDestroy(own.encoder));
    assert_done(nvjpegBufferDeviceDestroy(buffer));
    assert_done(nvjpegDestroy(own.handle));
    assert_true(on_device == 0 && pinned == 0);
    pixels_free(&pixels);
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
        TEST(headers_are_reported, ON_CPU),
        TEST(three_steps_take_a_region_and_an_orientation, ON_EVERY_DEVICE),
        TEST(batches_take_device_files_tables_and_scales, ON_EVERY_DEVICE),
        TEST(bad_input_gets_nvjpegs_statuses, ON_CPU),
        TEST(encoding_gives_libjpeg_turbos_bytes, ON_EVERY_DEVICE),
        TEST(tables_and_metadata_are_copied, ON_CPU),
        TEST(allocators_get_back_what_they_lent, ON_CPU),
        TEST(decoding_keeps_its_place_on_a_stream_that_then_goes, ON_CUDA),
    };
    return run_suite(tests, COUNT(tests));
}
