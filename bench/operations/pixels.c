/* The rows that move or change pixels one by one. */
#include "primitive.h"

static int copy(const workload *work) {
    int status = 0;
    for (size_t i = 0; i < work->count && status >= 0; i++) {
        status = jp_image_copy(work->stream, &work->from[i], &work->to[i]);
    }
    return status;
}

static int orient(const workload *work) {
    jp_orientation orientations[MAX_BATCH];
    for (size_t i = 0; i < work->count; i++)
        orientations[i] = (jp_orientation)work->primitive->variant;
    return jp_orient(work->stream, work->from, work->to, orientations, work->count);
}

static int threshold(const workload *work) {
    const jp_threshold_options options = {
        .struct_size = sizeof options, .kind = JP_THRESHOLD_GREATER, .high = {100, 100, 100}};
    return jp_threshold(work->stream, work->from, work->to, work->count, &options);
}

static int convert(const workload *work) {
    return jp_convert(work->stream, work->from, work->to, work->count, NULL);
}

#ifdef BENCH_NPP
static const NppiSize SIZE = {WIDTH, HEIGHT};

/* Defines a function that makes an NPP call for each image, whose parts it names `from` and `to`.
 */
#define FOR_EACH_IMAGE(name, call)                                                                 \
    static int name(const workload *work) {                                                        \
        int status = 0;                                                                            \
        for (size_t i = 0; i < work->count && status >= 0; i++) {                                  \
            const jp_image *from = &work->from[i], *to = &work->to[i];                             \
            status = call;                                                                         \
        }                                                                                          \
        return status;                                                                             \
    }

FOR_EACH_IMAGE(npp_mirror, nppiMirror_8u_C3R_Ctx(NPP_ROWS(*from), NPP_ROWS(*to), SIZE,
                                                 NPP_VERTICAL_AXIS, work->npp))
FOR_EACH_IMAGE(npp_transpose,
               nppiTranspose_8u_C3R_Ctx(NPP_ROWS(*from), NPP_ROWS(*to), SIZE, work->npp))
FOR_EACH_IMAGE(npp_threshold_floats,
               nppiThreshold_Val_32f_C1R_Ctx(NPP_ROWS(*from), NPP_ROWS(*to), SIZE, 100, 0,
                                             NPP_CMP_GREATER, work->npp))
FOR_EACH_IMAGE(npp_threshold_bytes,
               nppiThreshold_Val_8u_C3R_Ctx(NPP_ROWS(*from), NPP_ROWS(*to), SIZE,
                                            (Npp8u[]){100, 100, 100}, (Npp8u[]){0, 0, 0},
                                            NPP_CMP_GREATER, work->npp))

#define PLANES(image)                                                                              \
    { (image)->planes[0].data, (image)->planes[1].data, (image)->planes[2].data }
#define NPP_PLANES(image) (Npp8u *[]) PLANES(image), (int)(image)->planes[0].pitch
#define NPP_CONST_PLANES(image) (const Npp8u *[]) PLANES(image), (int)(image)->planes[0].pitch

FOR_EACH_IMAGE(npp_swap, nppiSwapChannels_8u_C3R_Ctx(NPP_ROWS(*from), NPP_ROWS(*to), SIZE,
                                                     (int[]){2, 1, 0}, work->npp))
FOR_EACH_IMAGE(npp_gray,
               nppiRGBToGray_8u_C3C1R_Ctx(NPP_ROWS(*from), NPP_ROWS(*to), SIZE, work->npp))
FOR_EACH_IMAGE(npp_planar, nppiCopy_8u_C3P3R_Ctx(NPP_ROWS(*from), NPP_PLANES(to), SIZE, work->npp))
FOR_EACH_IMAGE(npp_from_nv12,
               nppiNV12ToRGB_8u_P2C3R_Ctx(NPP_CONST_PLANES(from), NPP_ROWS(*to), SIZE, work->npp))
#endif

const primitive pixel_primitives[] = {
    {"copy, a call for each image", FULL_HD(RGB, U8), FULL_HD(RGB, U8), .run = copy},
    {"mirror left-right", FULL_HD(RGB, U8), FULL_HD(RGB, U8), JP_ORIENT_MIRROR_LEFT_RIGHT, orient,
     .npp = WITH_NPP(npp_mirror)},
    {"transpose", FULL_HD(RGB, U8), IMAGE(HEIGHT, WIDTH, RGB, U8), JP_ORIENT_TRANSPOSE, orient,
     .npp = WITH_NPP(npp_transpose)},
    {"threshold, one float channel", FULL_HD(GRAY, F32), FULL_HD(GRAY, F32), .run = threshold,
     .npp = WITH_NPP(npp_threshold_floats)},
    {"threshold, RGB", FULL_HD(RGB, U8), FULL_HD(RGB, U8), .run = threshold,
     .npp = WITH_NPP(npp_threshold_bytes)},
    {"convert RGB to BGR", FULL_HD(RGB, U8), FULL_HD(BGR, U8), .run = convert,
     .npp = WITH_NPP(npp_swap)},
    {"convert RGB to grey", FULL_HD(RGB, U8), FULL_HD(GRAY, U8), .run = convert,
     .npp = WITH_NPP(npp_gray)},
    {"convert RGB to planar", FULL_HD(RGB, U8), FULL_HD(RGB_PLANAR, U8), .run = convert,
     .npp = WITH_NPP(npp_planar)},
    {"convert NV12 to RGB", FULL_HD(NV12, U8), FULL_HD(RGB, U8), .run = convert,
     .npp = WITH_NPP(npp_from_nv12)},
    {"convert RGB to NV12", FULL_HD(RGB, U8), FULL_HD(NV12, U8), .run = convert},
    {"convert RGB to planar halves", FULL_HD(RGB, U8), FULL_HD(RGB_PLANAR, F16), .run = convert},
    {0},
};
