/* nvJPEG's encoder, which takes one image a call: threads with a state and a stream each. */
#include <stdlib.h>

#include "encoder.h"
#include "nvidia.h"

typedef struct {
    cudaStream_t stream;
    nvjpegEncoderState_t state;
    nvjpegEncoderParams_t params;
} session;

static bool open_handle(encoding_job *job, verdict *result) {
    nvjpegHandle_t handle = NULL;
    const bool opened = NVJPEG_OK(result, nvjpegCreateSimple, &handle);
    job->shared = handle;
    return opened;
}

static void close_handle(encoding_job *job) {
    nvjpegDestroy(job->shared);
}

static bool start(encoding_worker *self, verdict *result) {
    session *own = self->state = allocate(1, sizeof *own);
    nvjpegHandle_t handle = self->job->shared;
    const coding kind = self->job->coding;
    return cuda_ok(cudaStreamCreateWithFlags(&own->stream, cudaStreamNonBlocking), result) &&
           NVJPEG_OK(result, nvjpegEncoderStateCreate, handle, &own->state, own->stream) &&
           NVJPEG_OK(result, nvjpegEncoderParamsCreate, handle, &own->params, own->stream) &&
           NVJPEG_OK(result, nvjpegEncoderParamsSetQuality, own->params, QUALITY, own->stream) &&
           NVJPEG_OK(result, nvjpegEncoderParamsSetSamplingFactors, own->params, NVJPEG_CSS_420,
                     own->stream) &&
           NVJPEG_OK(result, nvjpegEncoderParamsSetOptimizedHuffman, own->params,
                     kind != STANDARD_TABLES, own->stream) &&
           NVJPEG_OK(result, nvjpegEncoderParamsSetEncoding, own->params,
                     kind == PROGRESSIVE ? NVJPEG_ENCODING_PROGRESSIVE_DCT_HUFFMAN
                                         : NVJPEG_ENCODING_BASELINE_DCT,
                     own->stream);
}

static void stop(encoding_worker *self) {
    session *own = self->state;
    if (own->params) nvjpegEncoderParamsDestroy(own->params);
    if (own->state) nvjpegEncoderStateDestroy(own->state);
    if (own->stream) cudaStreamDestroy(own->stream);
    free(own);
}

static bool encode(encoding_worker *self, size_t slot, verdict *result) {
    const session *own = self->state;
    const jp_image *image = &self->images[slot];
    const nvjpegImage_t input = {{image->planes[0].data}, {image->planes[0].pitch}};
    nvjpegHandle_t handle = self->job->shared;
    jp_file *file = &self->files[slot];
    file->size = file->capacity;
    return NVJPEG_OK(result, nvjpegEncodeImage, handle, own->state, own->params, &input,
                     NVJPEG_INPUT_RGBI, (int)image->width, (int)image->height, own->stream) &&
           NVJPEG_OK(result, nvjpegEncodeRetrieveBitstream, handle, own->state, file->data,
                     &file->size, own->stream) &&
           cuda_ok(cudaStreamSynchronize(own->stream), result);
}

const encoder nvjpeg_encoder = {.name = "nvJPEG",
                                .open = open_handle,
                                .close = close_handle,
                                .start = start,
                                .stop = stop,
                                .encode = encode};
