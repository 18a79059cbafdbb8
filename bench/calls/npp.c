/* NPP on the first CUDA device. Only its resize has a call for a batch. */
#include <stdlib.h>

#include <cuda_runtime_api.h>
#include <nppi.h>

#include "caller.h"

int npp_start(caller *self);
void npp_stop(caller *self);

typedef struct {
    NppStreamContext context;
    NppiResizeBatchCXR *list; /* on the device */
} session;

#define ROWS(image) (image)->planes[0].data, (int)(image)->planes[0].pitch
#define SIZE(image) ((NppiSize){(int)(image)->width, (int)(image)->height})
#define WHOLE(image) ((NppiRect){0, 0, (int)(image)->width, (int)(image)->height})
#define SOURCE(image)                                                                              \
    (image)->planes[0].data, SIZE(image), (int)(image)->planes[0].pitch, WHOLE(image)
#define PLANES(type, image)                                                                        \
    (type *[]){(image)->planes[0].data, (image)->planes[1].data, (image)->planes[2].data},         \
        (int)(image)->planes[0].pitch

int npp_start(caller *self) {
    session *own = self->own = calloc(1, sizeof *own);
    struct cudaDeviceProp gpu;
    CHECK(-(int)cudaGetDeviceProperties(&gpu, 0));
    own->context =
        (NppStreamContext){.hStream = jp_stream_native(self->stream),
                           .nMultiProcessorCount = gpu.multiProcessorCount,
                           .nMaxThreadsPerMultiProcessor = gpu.maxThreadsPerMultiProcessor,
                           .nMaxThreadsPerBlock = gpu.maxThreadsPerBlock,
                           .nSharedMemPerBlock = gpu.sharedMemPerBlock,
                           .nCudaDevAttrComputeCapabilityMajor = gpu.major,
                           .nCudaDevAttrComputeCapabilityMinor = gpu.minor,
                           .nStreamFlags = cudaStreamNonBlocking};
    CHECK(-(int)cudaMalloc((void **)&own->list, self->slots * sizeof *own->list));
    for (size_t i = 0; i < self->slots; i++) {
        const NppiResizeBatchCXR entry = {ROWS(&self->from[i]), ROWS(&self->to[i])};
        CHECK(-(int)cudaMemcpy(own->list + i, &entry, sizeof entry, cudaMemcpyHostToDevice));
    }
    return 0;
}

void npp_stop(caller *self) {
    cudaFree(((session *)self->own)->list);
    free(self->own);
}

/* Only "super" antialiases. So the other antialiased rows are beside a filter that does less. */
static int mode_of(const caller *self) {
    switch (self->variant & ~ANTIALIASED) {
    case JP_FILTER_NEAREST: return NPPI_INTER_NN;
    case JP_FILTER_BOX: return NPPI_INTER_SUPER;
    case JP_FILTER_BILINEAR: return NPPI_INTER_LINEAR;
    case JP_FILTER_BICUBIC: return NPPI_INTER_CUBIC;
    default: return NPPI_INTER_LANCZOS;
    }
}

/* The call sees each image of the batch as `from` and `to`. */
#define FOR_EACH_IMAGE(name, call)                                                                 \
    TIMED_CALL(name) {                                                                             \
        const NppStreamContext context = ((session *)self->own)->context;                          \
        for (size_t i = slot; i < slot + self->batch; i++) {                                       \
            const jp_image *from = &self->from[i], *to = &self->to[i];                             \
            CHECK(call);                                                                           \
        }                                                                                          \
        return 0;                                                                                  \
    }

FOR_EACH_IMAGE(npp_resize, nppiResize_8u_C3R_Ctx(ROWS(from), SIZE(from), WHOLE(from), ROWS(to),
                                                 SIZE(to), WHOLE(to), mode_of(self), context))
FOR_EACH_IMAGE(npp_rotate, nppiRotate_8u_C3R_Ctx(SOURCE(from), ROWS(to), WHOLE(to), DEGREES,
                                                 SHIFT_X, SHIFT_Y, mode_of(self), context))
FOR_EACH_IMAGE(npp_tilt, nppiWarpPerspective_8u_C3R_Ctx(SOURCE(from), ROWS(to), WHOLE(to),
                                                        PERSPECTIVE.m, mode_of(self), context))
FOR_EACH_IMAGE(npp_remap,
               nppiRemap_8u_C3R_Ctx(SOURCE(from), ROWS(&self->maps[0]), ROWS(&self->maps[1]),
                                    ROWS(to), SIZE(to), mode_of(self), context))
FOR_EACH_IMAGE(npp_orient, self->variant == JP_ORIENT_TRANSPOSE
                               ? nppiTranspose_8u_C3R_Ctx(ROWS(from), ROWS(to), SIZE(from), context)
                               : nppiMirror_8u_C3R_Ctx(ROWS(from), ROWS(to), SIZE(to),
                                                       NPP_VERTICAL_AXIS, context))
FOR_EACH_IMAGE(npp_threshold,
               from->sample == JP_SAMPLE_F32
                   ? nppiThreshold_Val_32f_C1R_Ctx(ROWS(from), ROWS(to), SIZE(to), THRESHOLD, 0,
                                                   NPP_CMP_GREATER, context)
                   : nppiThreshold_Val_8u_C3R_Ctx(ROWS(from), ROWS(to), SIZE(to),
                                                  (Npp8u[]){THRESHOLD, THRESHOLD, THRESHOLD},
                                                  (Npp8u[]){0, 0, 0}, NPP_CMP_GREATER, context))

static int convert(const jp_image *from, const jp_image *to, NppStreamContext context) {
    switch (to->format) {
    case JP_FORMAT_BGR:
        return nppiSwapChannels_8u_C3R_Ctx(ROWS(from), ROWS(to), SIZE(to), (int[]){2, 1, 0},
                                           context);
    case JP_FORMAT_GRAY: return nppiRGBToGray_8u_C3C1R_Ctx(ROWS(from), ROWS(to), SIZE(to), context);
    case JP_FORMAT_RGB_PLANAR:
        return nppiCopy_8u_C3P3R_Ctx(ROWS(from), PLANES(Npp8u, to), SIZE(to), context);
    default:
        return nppiNV12ToRGB_8u_P2C3R_Ctx(PLANES(const Npp8u, from), ROWS(to), SIZE(to), context);
    }
}

FOR_EACH_IMAGE(npp_convert, convert(from, to, context))

TIMED_CALL(npp_resize_batch) {
    const session *own = self->own;
    return nppiResizeBatch_8u_C3R_Ctx(SIZE(self->from), WHOLE(self->from), SIZE(self->to),
                                      WHOLE(self->to), mode_of(self), own->list + slot,
                                      (unsigned)self->batch, own->context);
}
