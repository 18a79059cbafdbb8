/* nvJPEG's interface gives libjpeg-turbo's bytes. */
#include "nvjpeg_client.h"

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
    assert_done(nvjpegEncoderParamsCopyHuffmanTables(c.encoder, c.encoding, c.parsed, c.stream));
    assert_done(nvjpegEncoderParamsCopyMetadata(c.encoder, c.encoding, c.parsed, c.stream));
    bytes file = encode(c, &pixels, NVJPEG_INPUT_RGBI);
    jp_info info;
    assert_ok(jp_probe(file.data, file.size, &info));
    assert_int_equal(info.orientation, 6);
    remove_segments(&file, MARKER_APP1);
    assert_same_file(file,
                     reference_file(&pixels, &(jp_encoding){.quality = 37,
                                                            .subsampling = JP_SUBSAMPLING_444,
                                                            .optimize = true}),
                     "copied");
    pixels_free(&pixels);
    close_client(c);
}

static void a_quality_replaces_the_tables_that_were_copied(device *dev) {
    client c = open_client(dev, NVJPEG_BACKEND_DEFAULT, 0);
    bytes source = make_jpeg((recipe){.width = 16, .height = 16, .quality = 37});
    assert_done(nvjpegJpegStreamParse(c.handle, source.data, source.size, 0, 0, c.parsed));
    assert_done(nvjpegEncoderParamsCopyQuantizationTables(c.encoding, c.parsed, c.stream));
    assert_done(nvjpegEncoderParamsSetQuality(c.encoding, 92, c.stream));
    jp_image pixels = painted_like(&(jp_image){.width = 16, .height = 16}, CONTENT_PHOTO);
    const jp_encoding wanted = {.quality = 92, .subsampling = JP_SUBSAMPLING_444};
    assert_same_file(encode(c, &pixels, NVJPEG_INPUT_RGBI), reference_file(&pixels, &wanted),
                     "the new quality");
    pixels_free(&pixels);
    free(source.data);
    close_client(c);
}

int main(void) {
    static const test tests[] = {
        TEST(encoding_gives_libjpeg_turbos_bytes, ON_EVERY_DEVICE),
        TEST(tables_and_metadata_are_copied, ON_CPU),
        TEST(a_quality_replaces_the_tables_that_were_copied, ON_CPU),
    };
    return run_suite(tests, COUNT(tests));
}
