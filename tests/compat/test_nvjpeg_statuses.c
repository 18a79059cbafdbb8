/* nvJPEG's interface gives nvJPEG's statuses, and keeps faith with the caller's allocators. */
#include "nvjpeg_client.h"

static void bad_input_gets_nvjpegs_statuses(device *dev) {
    client c = open_client(dev, NVJPEG_BACKEND_HARDWARE, NVJPEG_FLAGS_BITSTREAM_STRICT);
    bytes file = make_jpeg((recipe){.width = 40, .height = 40, .color = JP_COLOR_CMYK});
    output out = rgb_output(c, file);
    nvjpegImage_t *planes = &out.planes, narrow = {{planes->channel[0]}, {40}};
    int refused;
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

static int fail_to_take_back(void *user, void *memory, size_t size, cudaStream_t stream) {
    return !take_back(user, memory, size, stream);
}

static void a_failure_to_free_a_buffer_is_reported(device *dev) {
    size_t lent = 0;
    nvjpegPinnedAllocatorV2_t allocator = {lend, fail_to_take_back, &lent};
    client c = open_client(dev, NVJPEG_BACKEND_DEFAULT, 0);
    nvjpegBufferPinned_t buffer;
    assert_done(nvjpegBufferPinnedCreateV2(c.handle, &allocator, &buffer));
    assert_done(nvjpegBufferPinnedResize(buffer, 100, NULL));
    assert_gives(nvjpegBufferPinnedResize(buffer, 200, NULL), ALLOCATOR_FAILURE);
    assert_done(nvjpegBufferPinnedResize(buffer, 200, NULL));
    assert_gives(nvjpegBufferPinnedDestroy(buffer), ALLOCATOR_FAILURE);
    assert_int_equal(lent, 0);
    close_client(c);
}

/* As NVIDIA's library answers on a machine without a driver. */
static void an_absent_device_is_a_failure_of_the_device(device *dev) {
    (void)dev;
    nvjpegHandle_t handle = NULL;
    setenv("JETPEG_DEVICE", "cuda:99", 1);
    assert_gives(nvjpegCreateSimple(&handle), EXECUTION_FAILED);
    assert_gives(nvjpegJpegStateCreate(handle, &(nvjpegJpegState_t){0}), INVALID_PARAMETER);
}

int main(void) {
    static const test tests[] = {
        TEST(bad_input_gets_nvjpegs_statuses, ON_CPU),
        TEST(allocators_get_back_what_they_lent, ON_CPU),
        TEST(a_failure_to_free_a_buffer_is_reported, ON_CPU),
        TEST(an_absent_device_is_a_failure_of_the_device, ON_CPU),
    };
    return run_suite(tests, COUNT(tests));
}
