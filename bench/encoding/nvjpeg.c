/* nvJPEG's encoder, which takes one image a call: threads with a state and a stream each. */
#include <stdlib.h>

#include <cuda_runtime_api.h>
#include <nvjpeg.h>

#include "encoder.h"

typedef struct {
    cudaStream_t stream;
    nvjpegEncoderState_t state;
    nvjpegEncoderParams_t params;
} session;

static bool succeeded(int status, const char *call, verdict *result) {
    return !status || reject(result, OUTCOME_FAILED, "%s gave status %d", call, status);
}

#define CALL(function, ...) succeeded((int)function(__VA_ARGS__), #function, result)

static bool open_handle(encoding_job *job, verdict *result) {
    nvjpegHandle_t handle = NULL;
    const bool opened = CALL(nvjpegCreateSimple, &handle);
    job->shared = handle;
    return opened;
}

static void close_handle(encoding_job *job) {
    nvjpegDestroy(job->shared);
}

static bool start(encoding_worker *self, verdict *result) {
    session *own = self->state = allocate(1, sizeof *own);
    nvjpegHandle_t handle = self->job->shared;
    return CALL(cudaStreamCreateWithFlags, &own->stream, cudaStreamNonBlocking) &&
           CALL(nvjpegEncoderStateCreate, handle, &own->state, own->stream) &&
           CALL(nvjpegEncoderParamsCreate, handle, &own->params, own->stream) &&
           CALL(nvjpegEncoderParamsSetQuality, own->params, QUALITY, own->stream) &&
           CALL(nvjpegEncoderParamsSetSamplingFactors, own->params, NVJPEG_CSS_420, own->stream) &&
           CALL(nvjpegEncoderParamsSetOptimizedHuffman, own->params, self->job->optimize,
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
    return CALL(nvjpegEncodeImage, handle, own->state, own->params, &input, NVJPEG_INPUT_RGBI,
                (int)image->width, (int)image->height, own->stream) &&
           CALL(nvjpegEncodeRetrieveBitstream, handle, own->state, file->data, &file->size,
                own->stream) &&
           CALL(cudaStreamSynchronize, own->stream);
}

const encoder nvjpeg_encoder = {.name = "nvJPEG",
                                .open = open_handle,
                                .close = close_handle,
                                .start = start,
                                .stop = stop,
                                .encode = encode};
