/* Decoding states, and the single, batched and three-step calls, which all end in one jp_decode. */
#include "nvjpeg/objects.h"

enum step { NOT_BEGUN, READ, TRANSFERRED };

struct nvjpegJpegState {
    struct state_base base;
    struct bytes_held lists;

    size_t batch_size; /* 0 until the batched calls are set up */
    nvjpegOutputFormat_t batch_format;
    struct bytes_held tables, batch_files;

    /* The three-step calls keep the file, since the caller may drop it after the first. */
    enum step step;
    struct bytes_held file;
    struct nvjpegDecodeParams params;
};

struct nvjpegJpegDecoder {
    nvjpegHandle_t handle;
};

struct batch {
    size_t count;
    jp_source *sources;
    jp_image *outputs; /* the caller's */
    jp_image *images;  /* what is decoded: the same, or planes that are then interleaved */
    jp_result *results;
    jp_info *infos;
};

nvjpegStatus_t nvjpegJpegStateCreate(nvjpegHandle_t handle, nvjpegJpegState_t *state) {
    REQUIRE(handle && state);
    nvjpegStatus_t status;
    *state = create_state(handle, sizeof **state, &status);
    return status;
}

nvjpegStatus_t nvjpegJpegStateDestroy(nvjpegJpegState_t state) {
    REQUIRE(state);
    free(state->lists.data);
    free(state->tables.data);
    free(state->batch_files.data);
    free(state->file.data);
    destroy_state(&state->base);
    return NVJPEG_STATUS_SUCCESS;
}

static nvjpegStatus_t begin_batch(nvjpegJpegState_t state, size_t count, struct batch *batch) {
    ENSURE(bytes_resize(&state->lists, count * (sizeof(jp_source) + 2 * sizeof(jp_image) +
                                                sizeof(jp_result) + sizeof(jp_info))));
    batch->count = count;
    batch->sources = (jp_source *)state->lists.data;
    batch->outputs = (jp_image *)(batch->sources + count);
    batch->images = batch->outputs + count;
    batch->results = (jp_result *)(batch->images + count);
    batch->infos = (jp_info *)(batch->results + count);
    return NVJPEG_STATUS_SUCCESS;
}

/* On the context's threads, which share the wait for files that no cache holds. */
static void read_headers(nvjpegJpegState_t state, const struct batch *batch) {
    jp_probe_sources(state->base.bridge.context, batch->sources, batch->infos, NULL, batch->results,
                     batch->count, NULL);
}

/* After read_headers. A bad header is probed again, for nvJPEG's own status. YUY2 and interleaved
 * YCbCr are decoded to planes that jp_decode allocates, and run_batch packs those. */
static nvjpegStatus_t plan_image(nvjpegJpegState_t state, const struct batch *batch, size_t index,
                                 const struct nvjpegDecodeParams *params,
                                 const nvjpegImage_t *planes) {
    jp_source *source = &batch->sources[index];
    jp_image *output = &batch->outputs[index], *image = &batch->images[index];
    jp_info *info = &batch->infos[index];
    REQUIRE(planes->channel[0]);
    if (batch->results[index].status < 0) ENSURE(probe(source->data, source->size, info));
    ENSURE(plan_decoding(info, params, source, output));
    adopt_planes(output, planes, state->base.bridge.context);
    *image = *output;
    bool is_yuyv = output->format == JP_FORMAT_YUYV;
    if (is_yuyv ||
        (params->format == NVJPEG_OUTPUT_UNCHANGEDI && info->color_space == JP_COLOR_YCBCR)) {
        jp_plane luma = {.subsample_x = 1, .subsample_y = 1},
                 chroma = {.subsample_x = is_yuyv ? 2 : 1, .subsample_y = 1};
        *image = (jp_image){.format = JP_FORMAT_YUV, .planes = {luma, chroma, chroma}};
    }
    return NVJPEG_STATUS_SUCCESS;
}

static jp_status interleave(jp_stream *stream, jp_image planes, const jp_image *output) {
    if (output->format == JP_FORMAT_RGB) planes.format = JP_FORMAT_RGB_PLANAR;
    jp_image staged;
    jp_status status = stage_image(stream, output, &staged);
    if (status == JP_OK) status = jp_convert(stream, &planes, &staged, 1, NULL);
    if (status == JP_OK) status = unstage_image(stream, &staged, output);
    jp_image_free(&staged);
    return status;
}

static nvjpegStatus_t run_batch(nvjpegJpegState_t state, const struct batch *batch,
                                cudaStream_t stream) {
    struct bridge *bridge = &state->base.bridge;
    jp_decode_options options = {.struct_size = sizeof options,
                                 .strict = state->base.handle->strict};
    ENSURE(status_of(bridge_enter(bridge, stream)));
    jp_status status = jp_decode(bridge->stream, batch->sources, batch->images, batch->results,
                                 batch->count, &options);
    for (size_t i = 0; i < batch->count; i++) {
        if (!batch->images[i].owner) continue;
        if (status >= 0) status = interleave(bridge->stream, batch->images[i], &batch->outputs[i]);
        jp_image_free(&batch->images[i]);
    }
    jp_status left = bridge_leave(bridge, stream);
    return status_of(status < 0 ? status : left);
}

static nvjpegStatus_t decode_one(nvjpegJpegState_t state, const uint8_t *data, size_t size,
                                 const struct nvjpegDecodeParams *params,
                                 const nvjpegImage_t *output, cudaStream_t stream) {
    struct batch batch;
    ENSURE(begin_batch(state, 1, &batch));
    batch.sources[0] = (jp_source){.data = data, .size = size};
    read_headers(state, &batch);
    ENSURE(plan_image(state, &batch, 0, params, output));
    return run_batch(state, &batch, stream);
}

nvjpegStatus_t nvjpegDecode(nvjpegHandle_t handle, nvjpegJpegState_t state,
                            const unsigned char *data, size_t size, nvjpegOutputFormat_t format,
                            nvjpegImage_t *output, cudaStream_t stream) {
    REQUIRE(handle && state && data && output && (unsigned)format <= NVJPEG_OUTPUT_FORMAT_MAX);
    struct nvjpegDecodeParams params = plain_params(format);
    return decode_one(state, data, size, &params, output, stream);
}

nvjpegStatus_t nvjpegDecodeBatchedInitialize(nvjpegHandle_t handle, nvjpegJpegState_t state,
                                             int count, int threads, nvjpegOutputFormat_t format) {
    (void)threads;
    REQUIRE(handle && state && count > 0 && (unsigned)format <= NVJPEG_OUTPUT_FORMAT_MAX);
    state->batch_size = (size_t)count, state->batch_format = format;
    return NVJPEG_STATUS_SUCCESS;
}

/* The workspace depends on the files' lengths, so only the lists can be made ahead. */
nvjpegStatus_t nvjpegDecodeBatchedPreAllocate(nvjpegHandle_t handle, nvjpegJpegState_t state,
                                              int count, int width, int height,
                                              nvjpegChromaSubsampling_t subsampling,
                                              nvjpegOutputFormat_t format) {
    REQUIRE(handle && state && count > 0 && width > 0 && height > 0);
    REQUIRE((unsigned)subsampling <= NVJPEG_CSS_410V &&
            (unsigned)format <= NVJPEG_OUTPUT_FORMAT_MAX);
    return begin_batch(state, (size_t)count, &(struct batch){0});
}

nvjpegStatus_t nvjpegDecodeBatchedParseJpegTables(nvjpegHandle_t handle, nvjpegJpegState_t state,
                                                  const unsigned char *data, size_t size) {
    REQUIRE(handle && state && data);
    return keep_tables(&state->tables, data, size);
}

/* Makes whole files in host memory of those that lie on the device or lack their tables. */
static nvjpegStatus_t gather_files(nvjpegJpegState_t state, const struct batch *batch,
                                   cudaStream_t stream) {
    size_t total = 0, tables_size = state->tables.size;
    for (size_t i = 0; i < batch->count; i++) total += tables_size + batch->sources[i].size;
    ENSURE(bytes_resize(&state->batch_files, total));
    uint8_t *to = state->batch_files.data;
    for (jp_source *source = batch->sources; source < batch->sources + batch->count; source++) {
        ENSURE(status_of(copy_bytes(state->base.bridge.context, to + tables_size, source->data,
                                    source->size, stream)));
        prepend_tables(to, &state->tables);
        source->data = to, source->size += tables_size;
        to += source->size;
    }
    return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegDecodeBatchedEx(nvjpegHandle_t handle, nvjpegJpegState_t state,
                                     const unsigned char *const *data, const size_t *sizes,
                                     nvjpegImage_t *outputs, nvjpegDecodeParams_t *params,
                                     cudaStream_t stream) {
    REQUIRE(handle && state && data && sizes && outputs);
    if (!state->batch_size) return NVJPEG_STATUS_NOT_INITIALIZED;
    struct batch batch;
    ENSURE(begin_batch(state, state->batch_size, &batch));
    for (size_t i = 0; i < batch.count; i++) {
        REQUIRE(data[i]);
        if (sizes[i] < SMALLEST_FILE) return NVJPEG_STATUS_BAD_JPEG;
        batch.sources[i] = (jp_source){.data = data[i], .size = sizes[i]};
    }
    if (state->tables.size || handle->backend == NVJPEG_BACKEND_GPU_HYBRID_DEVICE ||
        handle->backend == NVJPEG_BACKEND_HARDWARE_DEVICE) {
        ENSURE(gather_files(state, &batch, stream));
    }
    read_headers(state, &batch);
    for (size_t i = 0; i < batch.count; i++) {
        struct nvjpegDecodeParams own =
            params && params[i] ? *params[i] : plain_params(state->batch_format);
        if (!own.has_format) own.format = state->batch_format;
        ENSURE(plan_image(state, &batch, i, &own, &outputs[i]));
    }
    return run_batch(state, &batch, stream);
}

nvjpegStatus_t nvjpegDecodeBatched(nvjpegHandle_t handle, nvjpegJpegState_t state,
                                   const unsigned char *const *data, const size_t *sizes,
                                   nvjpegImage_t *outputs, cudaStream_t stream) {
    return nvjpegDecodeBatchedEx(handle, state, data, sizes, outputs, NULL, stream);
}

nvjpegStatus_t nvjpegDecoderCreate(nvjpegHandle_t handle, nvjpegBackend_t backend,
                                   nvjpegJpegDecoder_t *decoder) {
    REQUIRE(handle && decoder && (unsigned)backend <= NVJPEG_BACKEND_LOSSLESS_JPEG);
    ENSURE(CREATE(decoder));
    (*decoder)->handle = handle;
    return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegDecoderDestroy(nvjpegJpegDecoder_t decoder) {
    REQUIRE(decoder);
    free(decoder);
    return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegDecoderJpegSupported(nvjpegJpegDecoder_t decoder, nvjpegJpegStream_t file,
                                          nvjpegDecodeParams_t params, int *refused) {
    REQUIRE(decoder);
    return nvjpegDecodeBatchedSupportedEx(decoder->handle, file, params, refused);
}

nvjpegStatus_t nvjpegDecoderStateCreate(nvjpegHandle_t handle, nvjpegJpegDecoder_t decoder,
                                        nvjpegJpegState_t *state) {
    REQUIRE(decoder);
    return nvjpegJpegStateCreate(handle, state);
}

nvjpegStatus_t nvjpegDecodeJpeg(nvjpegHandle_t handle, nvjpegJpegDecoder_t decoder,
                                nvjpegJpegState_t state, nvjpegJpegStream_t file,
                                nvjpegImage_t *output, nvjpegDecodeParams_t params,
                                cudaStream_t stream) {
    REQUIRE(handle && decoder && state && is_parsed(file) && output && params);
    return decode_one(state, file->data, file->size, params, output, stream);
}

nvjpegStatus_t nvjpegDecodeJpegHost(nvjpegHandle_t handle, nvjpegJpegDecoder_t decoder,
                                    nvjpegJpegState_t state, nvjpegDecodeParams_t params,
                                    nvjpegJpegStream_t file) {
    REQUIRE(handle && decoder && state && params && is_parsed(file));
    state->step = NOT_BEGUN;
    ENSURE(plan_decoding(&file->info, params, &(jp_source){0}, &(jp_image){0}));
    ENSURE(bytes_assign(&state->file, file->data, file->size));
    state->params = *params, state->step = READ;
    return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegDecodeJpegTransferToDevice(nvjpegHandle_t handle, nvjpegJpegDecoder_t decoder,
                                                nvjpegJpegState_t state, nvjpegJpegStream_t file,
                                                cudaStream_t stream) {
    (void)stream;
    REQUIRE(handle && decoder && state && file && state->step != NOT_BEGUN);
    state->step = TRANSFERRED;
    return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegDecodeJpegDevice(nvjpegHandle_t handle, nvjpegJpegDecoder_t decoder,
                                      nvjpegJpegState_t state, nvjpegImage_t *output,
                                      cudaStream_t stream) {
    REQUIRE(handle && decoder && state && output && state->step == TRANSFERRED);
    return decode_one(state, state->file.data, state->file.size, &state->params, output, stream);
}
