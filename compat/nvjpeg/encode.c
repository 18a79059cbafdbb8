/* Encoding parameters and states. A state holds its latest file, on CUDA in device memory. */
#include <string.h>

#include "nvjpeg/objects.h"

enum { DEFAULT_QUALITY = 70 };

struct nvjpegEncoderParams {
    jp_encoding encoding; /* its pointers lead to the fields below */
    uint8_t quantizers[2][BLOCK_SAMPLES];
    struct bytes_held metadata_source;
};

struct nvjpegEncoderState {
    struct state_base base;
    jp_file file;
};

nvjpegStatus_t nvjpegEncoderStateCreate(nvjpegHandle_t handle, nvjpegEncoderState_t *state,
                                        cudaStream_t stream) {
    return nvjpegEncoderStateCreateWithBackend(handle, state, NVJPEG_ENC_BACKEND_DEFAULT, stream);
}

nvjpegStatus_t nvjpegEncoderStateCreateWithBackend(nvjpegHandle_t handle,
                                                   nvjpegEncoderState_t *state,
                                                   nvjpegEncBackend_t backend,
                                                   cudaStream_t stream) {
    (void)stream;
    REQUIRE(handle && state && (unsigned)backend <= NVJPEG_ENC_BACKEND_HARDWARE);
    nvjpegStatus_t status;
    *state = create_state(handle, sizeof **state, &status);
    return status;
}

nvjpegStatus_t nvjpegEncoderStateDestroy(nvjpegEncoderState_t state) {
    REQUIRE(state);
    destroy_state(&state->base);
    return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegEncoderParamsCreate(nvjpegHandle_t handle, nvjpegEncoderParams_t *params,
                                         cudaStream_t stream) {
    (void)stream;
    REQUIRE(handle && params);
    ENSURE(CREATE(params));
    (*params)->encoding = (jp_encoding){
        .quality = DEFAULT_QUALITY, .subsampling = JP_SUBSAMPLING_444, .keep_orientation = true};
    return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegEncoderParamsDestroy(nvjpegEncoderParams_t params) {
    REQUIRE(params);
    free(params->metadata_source.data);
    free(params);
    return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegEncoderParamsSetQuality(nvjpegEncoderParams_t params, int quality,
                                             cudaStream_t stream) {
    (void)stream;
    REQUIRE(params && quality >= 1 && quality <= 100);
    params->encoding.quality = (uint32_t)quality;
    params->encoding.quantizers[0] = params->encoding.quantizers[1] = NULL;
    return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegEncoderParamsSetEncoding(nvjpegEncoderParams_t params,
                                              nvjpegJpegEncoding_t encoding, cudaStream_t stream) {
    (void)stream;
    bool progressive = encoding == NVJPEG_ENCODING_PROGRESSIVE_DCT_HUFFMAN;
    REQUIRE(params && (progressive || encoding == NVJPEG_ENCODING_BASELINE_DCT));
    params->encoding.progressive = progressive;
    return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegEncoderParamsSetOptimizedHuffman(nvjpegEncoderParams_t params, int optimize,
                                                      cudaStream_t stream) {
    (void)stream;
    REQUIRE(params);
    params->encoding.optimize = optimize;
    return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegEncoderParamsSetSamplingFactors(nvjpegEncoderParams_t params,
                                                     nvjpegChromaSubsampling_t subsampling,
                                                     cudaStream_t stream) {
    static const jp_subsampling ours[] = {
        [NVJPEG_CSS_444] = JP_SUBSAMPLING_444,  [NVJPEG_CSS_422] = JP_SUBSAMPLING_422,
        [NVJPEG_CSS_420] = JP_SUBSAMPLING_420,  [NVJPEG_CSS_440] = JP_SUBSAMPLING_440,
        [NVJPEG_CSS_411] = JP_SUBSAMPLING_411,  [NVJPEG_CSS_410] = JP_SUBSAMPLING_410,
        [NVJPEG_CSS_GRAY] = JP_SUBSAMPLING_GRAY};
    (void)stream;
    if (params && subsampling == NVJPEG_CSS_410V) return NVJPEG_STATUS_JPEG_NOT_SUPPORTED;
    REQUIRE(params && (size_t)subsampling < COUNT_OF(ours));
    params->encoding.subsampling = ours[subsampling];
    return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegEncoderParamsSetRestartInterval(nvjpegEncoderParams_t params,
                                                     unsigned interval, cudaStream_t stream) {
    (void)stream;
    REQUIRE(params && interval <= UINT16_MAX);
    params->encoding.restart_interval = (uint16_t)interval;
    return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegEncoderParamsCopyMetadata(nvjpegEncoderState_t state,
                                               nvjpegEncoderParams_t params,
                                               nvjpegJpegStream_t file, cudaStream_t stream) {
    (void)stream;
    REQUIRE(state && params && is_parsed(file) && file->data == file->copy.data);
    nvjpegStatus_t status = bytes_assign(&params->metadata_source, file->data, file->size);
    params->encoding.metadata_from = params->metadata_source.data;
    params->encoding.metadata_from_size = params->metadata_source.size;
    return status;
}

nvjpegStatus_t nvjpegEncoderParamsCopyQuantizationTables(nvjpegEncoderParams_t params,
                                                         nvjpegJpegStream_t file,
                                                         cudaStream_t stream) {
    (void)stream;
    REQUIRE(params && is_parsed(file));
    if (!file->has_quantizers) return NVJPEG_STATUS_JPEG_NOT_SUPPORTED;
    memcpy(params->quantizers, file->quantizers, sizeof params->quantizers);
    for (size_t i = 0; i < 2; i++) params->encoding.quantizers[i] = params->quantizers[i];
    return NVJPEG_STATUS_SUCCESS;
}

/* Another picture's tables can lack codes that this one needs. Its own give the same pixels in no
 * more bits. */
nvjpegStatus_t nvjpegEncoderParamsCopyHuffmanTables(nvjpegEncoderState_t state,
                                                    nvjpegEncoderParams_t params,
                                                    nvjpegJpegStream_t file, cudaStream_t stream) {
    REQUIRE(state && is_parsed(file));
    return nvjpegEncoderParamsSetOptimizedHuffman(params, true, stream);
}

nvjpegStatus_t nvjpegEncodeGetBufferSize(nvjpegHandle_t handle, nvjpegEncoderParams_t params,
                                         int width, int height, size_t *size) {
    REQUIRE(handle && params && width > 0 && height > 0 && size);
    jp_image image = {.width = (uint32_t)width, .height = (uint32_t)height};
    uint64_t bound;
    ENSURE(status_of(jp_encode_bound(&image, &params->encoding, &bound)));
    *size = bound;
    return NVJPEG_STATUS_SUCCESS;
}

static nvjpegStatus_t choose_input(nvjpegInputFormat_t format,
                                   nvjpegChromaSubsampling_t subsampling, jp_image *image) {
    struct cell chroma = chroma_cell(subsampling);
    switch (format) {
    case NVJPEG_INPUT_RGB: image->format = JP_FORMAT_RGB_PLANAR; break;
    case NVJPEG_INPUT_BGR: image->format = JP_FORMAT_BGR_PLANAR; break;
    case NVJPEG_INPUT_RGBI: image->format = JP_FORMAT_RGB; break;
    case NVJPEG_INPUT_BGRI: image->format = JP_FORMAT_BGR; break;
    case NVJPEG_INPUT_NV12: image->format = JP_FORMAT_NV12; break;
    case NVJPEG_INPUT_YUV:
        REQUIRE(chroma.width || subsampling == NVJPEG_CSS_GRAY);
        image->format = chroma.width ? JP_FORMAT_YUV : JP_FORMAT_GRAY;
        image->planes[1] = image->planes[2] =
            (jp_plane){.subsample_x = chroma.width, .subsample_y = chroma.height};
        break;
    default: return NVJPEG_STATUS_INVALID_PARAMETER;
    }
    return NVJPEG_STATUS_SUCCESS;
}

/* jp_encode returns when the file is complete, so the caller's stream has nothing to wait for. */
nvjpegStatus_t nvjpegEncode(nvjpegHandle_t handle, nvjpegEncoderState_t state,
                            nvjpegEncoderParams_t params, const nvjpegImage_t *input,
                            nvjpegChromaSubsampling_t subsampling, nvjpegInputFormat_t format,
                            int width, int height, cudaStream_t stream) {
    REQUIRE(handle && state && params && input && width > 0 && height > 0);
    bool on_device = is_cuda(state->base.bridge.context);
    jp_file_free(&state->file);
    state->file = (jp_file){.memory = on_device ? JP_MEMORY_DEVICE : JP_MEMORY_PINNED};
    jp_image image = {.width = (uint32_t)width, .height = (uint32_t)height};
    ENSURE(choose_input(format, subsampling, &image));
    adopt_planes(&image, input, state->base.bridge.context);
    ENSURE(status_of(bridge_enter(&state->base.bridge, stream)));
    jp_result result;
    return status_of(jp_encode(state->base.bridge.stream, &image, &state->file, &params->encoding,
                               &result, 1, NULL));
}

nvjpegStatus_t nvjpegEncodeYUV(nvjpegHandle_t handle, nvjpegEncoderState_t state,
                               nvjpegEncoderParams_t params, const nvjpegImage_t *input,
                               nvjpegChromaSubsampling_t subsampling, int width, int height,
                               cudaStream_t stream) {
    return nvjpegEncode(handle, state, params, input, subsampling, NVJPEG_INPUT_YUV, width, height,
                        stream);
}

nvjpegStatus_t nvjpegEncodeImage(nvjpegHandle_t handle, nvjpegEncoderState_t state,
                                 nvjpegEncoderParams_t params, const nvjpegImage_t *input,
                                 nvjpegInputFormat_t format, int width, int height,
                                 cudaStream_t stream) {
    return nvjpegEncode(handle, state, params, input, NVJPEG_CSS_UNKNOWN, format, width, height,
                        stream);
}

/* `*size` is the room at `to`, in any memory, and becomes the file's length. */
nvjpegStatus_t nvjpegEncodeRetrieveBitstream(nvjpegHandle_t handle, nvjpegEncoderState_t state,
                                             unsigned char *to, size_t *size, cudaStream_t stream) {
    REQUIRE(handle && state && size && state->file.data);
    bool fits = !to || *size >= state->file.size;
    *size = state->file.size;
    REQUIRE(fits);
    if (!to) return NVJPEG_STATUS_SUCCESS;
    return status_of(copy_bytes(state->base.bridge.context, to, state->file.data, *size, stream));
}

nvjpegStatus_t nvjpegEncodeRetrieveBitstreamDevice(nvjpegHandle_t handle,
                                                   nvjpegEncoderState_t state, unsigned char *to,
                                                   size_t *size, cudaStream_t stream) {
    return nvjpegEncodeRetrieveBitstream(handle, state, to, size, stream);
}
