/* nvJPEG with its default, fastest flags: threads with a state and a stream each, on one handle. */
#include <stdlib.h>

#include <cuda_runtime_api.h>
#include <nvjpeg.h>

#include "caller.h"

#define NV_CHECK(call) CHECK(-(int)(call))

typedef struct {
    cudaStream_t stream;
    nvjpegJpegState_t decoder;
    const unsigned char **data;
    size_t *sizes;
    nvjpegImage_t *images;
    nvjpegEncoderState_t encoder;
    nvjpegEncoderParams_t params;
} session;

int nvjpeg_open(int backend, nvjpegHandle_t *handle);
int nvjpeg_start(caller *self);
void nvjpeg_stop(caller *self);

int nvjpeg_open(int backend, nvjpegHandle_t *handle) {
    NV_CHECK(cudaSetDevice(0));
    return -(int)nvjpegCreateEx((nvjpegBackend_t)backend, NULL, NULL, NVJPEG_FLAGS_DEFAULT, handle);
}

static nvjpegImage_t interleaved(const jp_image *image) {
    return (nvjpegImage_t){{image->planes[0].data}, {image->planes[0].pitch}};
}

/* nvjpegDecode is the call for one image, but only the batched call reaches the engines. */
static bool is_batched(const caller *self) {
    return self->batch > 1 || self->variant == NVJPEG_BACKEND_HARDWARE;
}

static int start_decoding(const caller *self, session *own) {
    own->data = calloc(self->slots, sizeof *own->data);
    own->sizes = calloc(self->slots, sizeof *own->sizes);
    own->images = calloc(self->slots, sizeof *own->images);
    for (size_t i = 0; i < self->slots; i++) {
        own->data[i] = self->sources[i].data, own->sizes[i] = self->sources[i].size;
        own->images[i] = interleaved(&self->to[i]);
    }
    NV_CHECK(nvjpegJpegStateCreate(self->shared, &own->decoder));
    if (!is_batched(self)) return 0;
    return -(int)nvjpegDecodeBatchedInitialize(self->shared, own->decoder, (int)self->batch,
                                               (int)self->host_threads, NVJPEG_OUTPUT_RGBI);
}

static int start_encoding(const caller *self, session *own) {
    const nvjpegJpegEncoding_t process = self->variant == PROGRESSIVE
                                             ? NVJPEG_ENCODING_PROGRESSIVE_DCT_HUFFMAN
                                             : NVJPEG_ENCODING_BASELINE_DCT;
    NV_CHECK(nvjpegEncoderStateCreate(self->shared, &own->encoder, own->stream));
    NV_CHECK(nvjpegEncoderParamsCreate(self->shared, &own->params, own->stream));
    NV_CHECK(nvjpegEncoderParamsSetQuality(own->params, QUALITY, own->stream));
    NV_CHECK(nvjpegEncoderParamsSetSamplingFactors(own->params, NVJPEG_CSS_420, own->stream));
    NV_CHECK(nvjpegEncoderParamsSetOptimizedHuffman(own->params, self->variant != STANDARD_TABLES,
                                                    own->stream));
    return -(int)nvjpegEncoderParamsSetEncoding(own->params, process, own->stream);
}

int nvjpeg_start(caller *self) {
    session *own = self->own = calloc(1, sizeof *own);
    own->stream = jp_stream_native(self->stream);
    return self->sources ? start_decoding(self, own) : start_encoding(self, own);
}

void nvjpeg_stop(caller *self) {
    session *own = self->own;
    if (own->decoder) nvjpegJpegStateDestroy(own->decoder);
    if (own->params) nvjpegEncoderParamsDestroy(own->params);
    if (own->encoder) nvjpegEncoderStateDestroy(own->encoder);
    free(own->data), free(own->sizes), free(own->images), free(own);
}

TIMED_CALL(nvjpeg_decode) {
    session *own = self->own;
    NV_CHECK(cudaSetDevice(0)); /* any of the harness's threads may make the call */
    NV_CHECK(is_batched(self)
                 ? nvjpegDecodeBatched(self->shared, own->decoder, own->data + slot,
                                       own->sizes + slot, own->images + slot, own->stream)
                 : nvjpegDecode(self->shared, own->decoder, own->data[slot], own->sizes[slot],
                                NVJPEG_OUTPUT_RGBI, own->images + slot, own->stream));
    return -(int)cudaStreamSynchronize(own->stream);
}

TIMED_CALL(nvjpeg_encode) {
    const session *own = self->own;
    const jp_image *image = &self->from[slot];
    const nvjpegImage_t input = interleaved(image);
    jp_file *file = &self->files[slot];
    file->size = file->capacity;
    NV_CHECK(cudaSetDevice(0));
    NV_CHECK(nvjpegEncodeImage(self->shared, own->encoder, own->params, &input, NVJPEG_INPUT_RGBI,
                               (int)image->width, (int)image->height, own->stream));
    NV_CHECK(nvjpegEncodeRetrieveBitstream(self->shared, own->encoder, file->data, &file->size,
                                           own->stream));
    return -(int)cudaStreamSynchronize(own->stream);
}
