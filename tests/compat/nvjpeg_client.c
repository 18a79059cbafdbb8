#include "nvjpeg_client.h"

#include "nvjpeg/objects.h"

client open_client(device *dev, nvjpegBackend_t backend, unsigned flags) {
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
void close_client(client c) {
    assert_done(nvjpegDestroy(c.handle));
    assert_done(nvjpegEncoderParamsDestroy(c.encoding));
    assert_done(nvjpegEncoderStateDestroy(c.encoder));
    assert_done(nvjpegDecodeParamsDestroy(c.params));
    assert_done(nvjpegJpegStreamDestroy(c.parsed));
    assert_done(nvjpegJpegStateDestroy(c.state));
    assert_done(nvjpegDecoderDestroy(c.decoder));
}

void assert_kernels_ran(client c) {
    assert_int_equal(jp_context_stats(c.handle->context).launches > 0,
                     c.dev->route == JP_ROUTE_GPU);
}

output output_for(client c, jp_image expected) {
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

output rgb_output(client c, bytes file) {
    return output_for(c, expected_pixels(file, &(jp_image){0}, (jp_rect){0}, 1));
}

void free_output(output out) {
    pixels_free(&out.expected);
    guarded_free(&out.memory);
}

void check_output(client c, output out) {
    jp_image actual = guarded_read(c.dev->stream, &out.memory, "nvJPEG");
    assert_same_pixels(&actual, &out.expected, "nvJPEG");
    pixels_free(&actual);
    free_output(out);
}

jp_image yuv_layout(uint32_t x, uint32_t y) {
    jp_plane luma = {.subsample_x = 1, .subsample_y = 1},
             chroma = {.subsample_x = x, .subsample_y = y};
    return (jp_image){.format = JP_FORMAT_YUV, .planes = {luma, chroma, chroma}};
}

bytes encode(client c, const jp_image *pixels, nvjpegInputFormat_t format) {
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
