/* NPP's functions, each family written once. Programs include npp.h.
 *
 * A family's macro hands X the name, the sample type, the channels and the parameters of one
 * function. Every such function also exists with _Ctx after its name and an NppStreamContext after
 * its parameters. */
#ifndef JETPEG_NPP_CALLS_H
#define JETPEG_NPP_CALLS_H

/* clang-format off */
#define JETPEG_NPP_EACH_TYPE(F, X, ...) F(X, 8u, __VA_ARGS__) F(X, 16u, __VA_ARGS__) F(X, 32f, __VA_ARGS__)
#define JETPEG_NPP_EACH_LAYOUT(F, X) \
    JETPEG_NPP_EACH_TYPE(F, X, 1) JETPEG_NPP_EACH_TYPE(F, X, 3) JETPEG_NPP_EACH_TYPE(F, X, 4)

#define JETPEG_NPP_RESIZE(X, t, c) \
    X(nppiResize_##t##_C##c##R, t, c, const Npp##t *from, int from_step, NppiSize from_size, \
      NppiRect from_roi, Npp##t *to, int to_step, NppiSize to_size, NppiRect to_roi, int mode)

#define JETPEG_NPP_RESIZE_BATCH(X, t, c) \
    X(nppiResizeBatch_##t##_C##c##R, t, c, NppiSize from_size, NppiRect from_roi, \
      NppiSize to_size, NppiRect to_roi, int mode, NppiResizeBatchCXR *list, unsigned count)

#define JETPEG_NPP_RESIZE_BATCH_ADVANCED(X, t, c) \
    X(nppiResizeBatch_##t##_C##c##R_Advanced, t, c, int widest, int tallest, \
      NppiImageDescriptor *from, NppiImageDescriptor *to, NppiResizeBatchROI_Advanced *rois, \
      unsigned count, int mode)

#define JETPEG_NPP_SOURCE(t) const Npp##t *from, NppiSize from_size, int from_step, NppiRect from_roi

#define JETPEG_NPP_RESIZE_SQR_PIXEL(X, t, c) \
    X(nppiResizeSqrPixel_##t##_C##c##R, t, c, JETPEG_NPP_SOURCE(t), Npp##t *to, int to_step, \
      NppiRect to_roi, double factor_x, double factor_y, double shift_x, double shift_y, int mode)

#define JETPEG_NPP_REMAP(X, t, c) \
    X(nppiRemap_##t##_C##c##R, t, c, JETPEG_NPP_SOURCE(t), const Npp32f *x_map, int x_step, \
      const Npp32f *y_map, int y_step, Npp##t *to, int to_step, NppiSize to_size, int mode)

#define JETPEG_NPP_ROTATE(X, t, c) \
    X(nppiRotate_##t##_C##c##R, t, c, JETPEG_NPP_SOURCE(t), Npp##t *to, int to_step, \
      NppiRect to_roi, double degrees, double shift_x, double shift_y, int mode)

#define JETPEG_NPP_WARP_AFFINE(X, t, c) \
    X(nppiWarpAffine_##t##_C##c##R, t, c, JETPEG_NPP_SOURCE(t), Npp##t *to, int to_step, \
      NppiRect to_roi, const double matrix[2][3], int mode)

/* The images of the families that also work in place, by the end of a function's name. */
#define JETPEG_NPP_IMAGES_R(t) const Npp##t *from, int from_step, Npp##t *to, int to_step, NppiSize size
#define JETPEG_NPP_IMAGES_IR(t) Npp##t *to, int to_step, NppiSize size

#define JETPEG_NPP_MIRROR(X, t, c, form) \
    X(nppiMirror_##t##_C##c##form, t, c, form, JETPEG_NPP_IMAGES_##form(t), NppiAxis axis)
#define JETPEG_NPP_MIRRORS(X, t, c) JETPEG_NPP_MIRROR(X, t, c, R) JETPEG_NPP_MIRROR(X, t, c, IR)

/* Levels are single for one channel, else three. AC4 is four channels, the last left alone. */
#define JETPEG_NPP_LEVEL_1(t, name) Npp##t name
#define JETPEG_NPP_LEVEL_3(t, name) const Npp##t name[3]
#define JETPEG_NPP_LEVEL_4(t, name) const Npp##t name[3]
#define JETPEG_NPP_EACH_THRESHOLD_LAYOUT(F, X) \
    JETPEG_NPP_EACH_TYPE(F, X, C, 1, R) JETPEG_NPP_EACH_TYPE(F, X, C, 1, IR) \
    JETPEG_NPP_EACH_TYPE(F, X, C, 3, R) JETPEG_NPP_EACH_TYPE(F, X, C, 3, IR) \
    JETPEG_NPP_EACH_TYPE(F, X, AC, 4, IR)

#define JETPEG_NPP_THRESHOLD(X, t, a, c, form) \
    X(nppiThreshold_##t##_##a##c##form, t, c, form, JETPEG_NPP_IMAGES_##form(t), \
      JETPEG_NPP_LEVEL_##c(t, level), NppCmpOp comparison)

#define JETPEG_NPP_THRESHOLD_VAL(X, t, a, c, form) \
    X(nppiThreshold_Val_##t##_##a##c##form, t, c, form, JETPEG_NPP_IMAGES_##form(t), \
      JETPEG_NPP_LEVEL_##c(t, level), JETPEG_NPP_LEVEL_##c(t, value), NppCmpOp comparison)

#define JETPEG_NPP_THRESHOLD_LT_VAL(X, t, a, c, form) \
    X(nppiThreshold_LTVal_##t##_##a##c##form, t, c, form, JETPEG_NPP_IMAGES_##form(t), \
      JETPEG_NPP_LEVEL_##c(t, level), JETPEG_NPP_LEVEL_##c(t, value))

#define JETPEG_NPP_THRESHOLD_GT_VAL(X, t, a, c, form) \
    X(nppiThreshold_GTVal_##t##_##a##c##form, t, c, form, JETPEG_NPP_IMAGES_##form(t), \
      JETPEG_NPP_LEVEL_##c(t, level), JETPEG_NPP_LEVEL_##c(t, value))

#define JETPEG_NPP_THRESHOLD_LT_VAL_GT_VAL(X, t, a, c, form) \
    X(nppiThreshold_LTValGTVal_##t##_##a##c##form, t, c, form, JETPEG_NPP_IMAGES_##form(t), \
      JETPEG_NPP_LEVEL_##c(t, low), JETPEG_NPP_LEVEL_##c(t, below), \
      JETPEG_NPP_LEVEL_##c(t, high), JETPEG_NPP_LEVEL_##c(t, above))

/* X gets the sample type and the channels of each nppiMalloc. */
#define JETPEG_NPP_UP_TO_4(X, t) X(t, 1) X(t, 2) X(t, 3) X(t, 4)
#define JETPEG_NPP_EACH_MALLOC(X) \
    JETPEG_NPP_UP_TO_4(X, 8u) JETPEG_NPP_UP_TO_4(X, 16u) JETPEG_NPP_UP_TO_4(X, 32f) \
    JETPEG_NPP_UP_TO_4(X, 16sc) JETPEG_NPP_UP_TO_4(X, 32sc) JETPEG_NPP_UP_TO_4(X, 32fc) \
    X(16s, 1) X(16s, 2) X(16s, 4) X(32s, 1) X(32s, 3) X(32s, 4)

#define JETPEG_NPP_DECLARE(name, t, c, ...) \
    NppStatus name(__VA_ARGS__); \
    NppStatus name##_Ctx(__VA_ARGS__, NppStreamContext context);
#define JETPEG_NPP_DECLARE_FORM(name, t, c, form, ...) JETPEG_NPP_DECLARE(name, t, c, __VA_ARGS__)
#define JETPEG_NPP_DECLARE_MALLOC(t, c) Npp##t *nppiMalloc_##t##_C##c(int width, int height, int *step);

JETPEG_NPP_EACH_LAYOUT(JETPEG_NPP_RESIZE, JETPEG_NPP_DECLARE)
JETPEG_NPP_EACH_LAYOUT(JETPEG_NPP_RESIZE_BATCH, JETPEG_NPP_DECLARE)
JETPEG_NPP_EACH_LAYOUT(JETPEG_NPP_RESIZE_BATCH_ADVANCED, JETPEG_NPP_DECLARE)
JETPEG_NPP_EACH_LAYOUT(JETPEG_NPP_RESIZE_SQR_PIXEL, JETPEG_NPP_DECLARE)
JETPEG_NPP_EACH_LAYOUT(JETPEG_NPP_REMAP, JETPEG_NPP_DECLARE)
JETPEG_NPP_EACH_LAYOUT(JETPEG_NPP_ROTATE, JETPEG_NPP_DECLARE)
JETPEG_NPP_EACH_LAYOUT(JETPEG_NPP_WARP_AFFINE, JETPEG_NPP_DECLARE)
JETPEG_NPP_EACH_LAYOUT(JETPEG_NPP_MIRRORS, JETPEG_NPP_DECLARE_FORM)
JETPEG_NPP_EACH_THRESHOLD_LAYOUT(JETPEG_NPP_THRESHOLD, JETPEG_NPP_DECLARE_FORM)
JETPEG_NPP_EACH_THRESHOLD_LAYOUT(JETPEG_NPP_THRESHOLD_VAL, JETPEG_NPP_DECLARE_FORM)
JETPEG_NPP_EACH_THRESHOLD_LAYOUT(JETPEG_NPP_THRESHOLD_LT_VAL, JETPEG_NPP_DECLARE_FORM)
JETPEG_NPP_EACH_THRESHOLD_LAYOUT(JETPEG_NPP_THRESHOLD_GT_VAL, JETPEG_NPP_DECLARE_FORM)
JETPEG_NPP_EACH_THRESHOLD_LAYOUT(JETPEG_NPP_THRESHOLD_LT_VAL_GT_VAL, JETPEG_NPP_DECLARE_FORM)
JETPEG_NPP_EACH_MALLOC(JETPEG_NPP_DECLARE_MALLOC)

void nppiFree(void *memory);
/* clang-format on */

/* The centres of the region's corner pixels once turned, clockwise from the top left. */
NppStatus nppiGetRotateQuad(NppiRect roi, double corners[4][2], double degrees, double shift_x,
                            double shift_y);
NppStatus nppiGetRotateBound(NppiRect roi, double bounds[2][2], double degrees, double shift_x,
                             double shift_y);

/* The stream of the forms without _Ctx, one for the whole process. */
NppStatus nppSetStream(cudaStream_t stream);
cudaStream_t nppGetStream(void);
NppStatus nppGetStreamContext(NppStreamContext *filled);

const NppLibraryVersion *nppGetLibVersion(void);

#endif
