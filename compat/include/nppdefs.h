/* NPP's constants and structures, as far as libjetpeg_npp's calls need them. */
#ifndef JETPEG_NPPDEFS_H
#define JETPEG_NPPDEFS_H

#include "jetpeg_cuda_types.h"

#define NPP_VER_MAJOR 13
#define NPP_VER_MINOR 0
#define NPP_VER_PATCH 1
#define NPP_VERSION_MAJOR NPP_VER_MAJOR
#define NPP_VERSION_MINOR NPP_VER_MINOR
#define NPP_VERSION_PATCH NPP_VER_PATCH
#define NPP_VERSION (1000 * NPP_VER_MAJOR + 100 * NPP_VER_MINOR + NPP_VER_PATCH)

/* Warnings are positive and errors negative. Those of NPP's other families are here too, since
 * programs list them all to print their names. */
typedef enum {
    NPP_SUCCESS = 0,
    NPP_NO_ERROR = 0,
    NPP_NO_OPERATION_WARNING = 1,
    NPP_DIVIDE_BY_ZERO_WARNING = 6,
    NPP_AFFINE_QUAD_INCORRECT_WARNING = 28,
    NPP_WRONG_INTERSECTION_ROI_WARNING = 29,
    NPP_WRONG_INTERSECTION_QUAD_WARNING = 30,
    NPP_DOUBLE_SIZE_WARNING = 35,
    NPP_MISALIGNED_DST_ROI_WARNING = 10000,
    NPP_ERROR_RESERVED = -1,
    NPP_ERROR = -2,
    NPP_NOT_IMPLEMENTED_ERROR = -3,
    NPP_NO_MEMORY_ERROR = -4,
    NPP_BAD_ARGUMENT_ERROR = -5,
    NPP_SIZE_ERROR = -6,
    NPP_RANGE_ERROR = -7,
    NPP_NULL_POINTER_ERROR = -8,
    NPP_MEMORY_ALLOCATION_ERR = -9,
    NPP_DIVIDE_BY_ZERO_ERROR = -10,
    NPP_OUT_OFF_RANGE_ERROR = -11,
    NPP_DATA_TYPE_ERROR = -12,
    NPP_SCALE_RANGE_ERROR = -13,
    NPP_STEP_ERROR = -14,
    NPP_FFT_ORDER_ERROR = -15,
    NPP_FFT_FLAG_ERROR = -16,
    NPP_CONTEXT_MATCH_ERROR = -17,
    NPP_THRESHOLD_ERROR = -18,
    NPP_THRESHOLD_NEGATIVE_LEVEL_ERROR = -19,
    NPP_MOMENT_00_ZERO_ERROR = -20,
    NPP_MIRROR_FLIP_ERROR = -21,
    NPP_INTERPOLATION_ERROR = -22,
    NPP_RESIZE_FACTOR_ERROR = -23,
    NPP_MASK_SIZE_ERROR = -33,
    NPP_ANCHOR_ERROR = -34,
    NPP_STRIDE_ERROR = -37,
    NPP_CHANNEL_ERROR = -47,
    NPP_DIVISOR_ERROR = -51,
    NPP_COI_ERROR = -52,
    NPP_NUMBER_OF_CHANNELS_ERROR = -53,
    NPP_COEFFICIENT_ERROR = -56,
    NPP_RECTANGLE_ERROR = -57,
    NPP_QUADRANGLE_ERROR = -58,
    NPP_ZERO_MASK_VALUE_ERROR = -59,
    NPP_CHANNEL_ORDER_ERROR = -60,
    NPP_CORRUPTED_DATA_ERROR = -61,
    NPP_LUT_NUMBER_OF_LEVELS_ERROR = -106,
    NPP_HISTOGRAM_NUMBER_OF_LEVELS_ERROR = -107,
    NPP_NOT_EVEN_STEP_ERROR = -108,
    NPP_OVERFLOW_ERROR = -109,
    NPP_RESIZE_NO_OPERATION_ERROR = -201,
    NPP_QUALITY_INDEX_ERROR = -210,
    NPP_ROUND_MODE_NOT_SUPPORTED_ERROR = -213,
    NPP_STREAM_CTX_ERROR = -215,
    NPP_CUDA_KERNEL_EXECUTION_ERROR = -1000,
    NPP_ALIGNMENT_ERROR = -1002,
    NPP_MEMCPY_ERROR = -1003,
    NPP_MEMSET_ERROR = -1004,
    NPP_MEMFREE_ERROR = -1005,
    NPP_HAAR_CLASSIFIER_PIXEL_MATCH_ERROR = -1006,
    NPP_WRONG_INTERSECTION_ROI_ERROR = -1020,
    NPP_TEXTURE_BIND_ERROR = -1024,
    NPP_NOT_SUFFICIENT_COMPUTE_CAPABILITY = -1027,
    NPP_ZC_MODE_NOT_SUPPORTED_ERROR = -1028,
    NPP_LUT_PALETTE_BITSIZE_ERROR = -1030,
    NPP_INVALID_DEVICE_POINTER_ERROR = -1031,
    NPP_INVALID_HOST_POINTER_ERROR = -1032,
    NPP_NOT_SUPPORTED_MODE_ERROR = -9999
} NppStatus;

typedef enum {
    NPPI_INTER_UNDEFINED = 0,
    NPPI_INTER_NN = 1,
    NPPI_INTER_LINEAR = 2,
    NPPI_INTER_CUBIC = 4, /* Lagrange's polynomial through four samples */
    NPPI_INTER_CUBIC2P_BSPLINE = 5,
    NPPI_INTER_CUBIC2P_CATMULLROM = 6,
    NPPI_INTER_CUBIC2P_B05C03 = 7,
    NPPI_INTER_SUPER = 8, /* the mean of the area that a pixel covers */
    NPPI_INTER_LANCZOS = 16,
    NPPI_INTER_LANCZOS3_ADVANCED = 17,
    NPPI_SMOOTH_EDGE = 1 << 27
} NppiInterpolationMode;

/* A mirror about the horizontal axis swaps top and bottom. */
typedef enum { NPP_HORIZONTAL_AXIS, NPP_VERTICAL_AXIS, NPP_BOTH_AXIS } NppiAxis;

typedef enum {
    NPP_CMP_LESS,
    NPP_CMP_LESS_EQ,
    NPP_CMP_EQ,
    NPP_CMP_GREATER_EQ,
    NPP_CMP_GREATER
} NppCmpOp;

typedef uint8_t Npp8u;
typedef int8_t Npp8s;
typedef uint16_t Npp16u;
typedef int16_t Npp16s;
typedef uint32_t Npp32u;
typedef int32_t Npp32s;
typedef float Npp32f;
typedef double Npp64f;

typedef struct {
    Npp16s re, im;
} Npp16sc;

typedef struct {
    Npp32s re, im;
} Npp32sc;

typedef struct {
    Npp32f re, im;
} Npp32fc;

typedef struct {
    int major, minor, build;
} NppLibraryVersion;

typedef struct {
    int x, y;
} NppiPoint;

typedef struct {
    int width, height;
} NppiSize;

typedef struct {
    int x, y, width, height;
} NppiRect;

/* Only the stream is read. */
typedef struct {
    cudaStream_t hStream;
    int nCudaDeviceId, nMultiProcessorCount, nMaxThreadsPerMultiProcessor, nMaxThreadsPerBlock;
    size_t nSharedMemPerBlock;
    int nCudaDevAttrComputeCapabilityMajor, nCudaDevAttrComputeCapabilityMinor;
    unsigned nStreamFlags;
    int nReserved0;
} NppStreamContext;

/* Lists of these three lie in device memory. */
typedef struct {
    const void *pSrc;
    int nSrcStep;
    void *pDst;
    int nDstStep;
} NppiResizeBatchCXR;

typedef struct {
    void *pData;
    int nStep;
    NppiSize oSize;
} NppiImageDescriptor;

typedef struct {
    NppiRect oSrcRectROI, oDstRectROI;
} NppiResizeBatchROI_Advanced;

#endif
