/* nvJPEG's constants and structures. Programs include nvjpeg.h. */
#ifndef JETPEG_NVJPEG_TYPES_H
#define JETPEG_NVJPEG_TYPES_H

#include "jetpeg_cuda_types.h"

#define NVJPEG_VER_MAJOR 13
#define NVJPEG_VER_MINOR 3
#define NVJPEG_VER_PATCH 2
#define NVJPEG_VER_BUILD 43

#define NVJPEG_MAX_COMPONENT 4

/* Of these only the strict flag changes anything: with it a damaged file is an error. */
#define NVJPEG_FLAGS_DEFAULT 0
#define NVJPEG_FLAGS_HW_DECODE_NO_PIPELINE 0x01
#define NVJPEG_FLAGS_ENABLE_MEMORY_POOLS 0x02
#define NVJPEG_FLAGS_BITSTREAM_STRICT 0x04
#define NVJPEG_FLAGS_REDUCED_MEMORY_DECODE 0x08
#define NVJPEG_FLAGS_REDUCED_MEMORY_DECODE_ZERO_COPY 0x10
#define NVJPEG_FLAGS_UPSAMPLING_WITH_INTERPOLATION 0x20

typedef enum {
    NVJPEG_STATUS_SUCCESS,
    NVJPEG_STATUS_NOT_INITIALIZED,
    NVJPEG_STATUS_INVALID_PARAMETER,
    NVJPEG_STATUS_BAD_JPEG,
    NVJPEG_STATUS_JPEG_NOT_SUPPORTED,
    NVJPEG_STATUS_ALLOCATOR_FAILURE,
    NVJPEG_STATUS_EXECUTION_FAILED,
    NVJPEG_STATUS_ARCH_MISMATCH,
    NVJPEG_STATUS_INTERNAL_ERROR,
    NVJPEG_STATUS_IMPLEMENTATION_NOT_SUPPORTED,
    NVJPEG_STATUS_INCOMPLETE_BITSTREAM
} nvjpegStatus_t;

/* All decode alike. With the two that end in _DEVICE, a batch's files lie in device memory. */
typedef enum {
    NVJPEG_BACKEND_DEFAULT,
    NVJPEG_BACKEND_HYBRID,
    NVJPEG_BACKEND_GPU_HYBRID,
    NVJPEG_BACKEND_HARDWARE,
    NVJPEG_BACKEND_GPU_HYBRID_DEVICE,
    NVJPEG_BACKEND_HARDWARE_DEVICE,
    NVJPEG_BACKEND_LOSSLESS_JPEG
} nvjpegBackend_t;

typedef enum {
    NVJPEG_ENC_BACKEND_DEFAULT,
    NVJPEG_ENC_BACKEND_GPU,
    NVJPEG_ENC_BACKEND_HARDWARE
} nvjpegEncBackend_t;

/* Numbered as in EXIF. */
typedef enum nvjpegExifOrientation {
    NVJPEG_ORIENTATION_UNKNOWN,
    NVJPEG_ORIENTATION_NORMAL,
    NVJPEG_ORIENTATION_FLIP_HORIZONTAL,
    NVJPEG_ORIENTATION_ROTATE_180,
    NVJPEG_ORIENTATION_FLIP_VERTICAL,
    NVJPEG_ORIENTATION_TRANSPOSE,
    NVJPEG_ORIENTATION_ROTATE_90,
    NVJPEG_ORIENTATION_TRANSVERSE,
    NVJPEG_ORIENTATION_ROTATE_270
} nvjpegExifOrientation_t;

typedef enum {
    NVJPEG_CSS_UNKNOWN = -1,
    NVJPEG_CSS_444,
    NVJPEG_CSS_422,
    NVJPEG_CSS_420,
    NVJPEG_CSS_440,
    NVJPEG_CSS_411,
    NVJPEG_CSS_410, /* a chroma sample covers 4x2 pixels */
    NVJPEG_CSS_GRAY,
    NVJPEG_CSS_410V /* 2x4 pixels */
} nvjpegChromaSubsampling_t;

/* A name that ends in I means one interleaved plane. */
typedef enum {
    NVJPEG_OUTPUT_UNCHANGED, /* a plane for each of the file's components */
    NVJPEG_OUTPUT_YUV,
    NVJPEG_OUTPUT_Y,
    NVJPEG_OUTPUT_RGB,
    NVJPEG_OUTPUT_BGR,
    NVJPEG_OUTPUT_RGBI,
    NVJPEG_OUTPUT_BGRI,
    NVJPEG_OUTPUT_UNCHANGEDI_U16,
    NVJPEG_OUTPUT_NV12,
    NVJPEG_OUTPUT_YUY2,
    NVJPEG_OUTPUT_UNCHANGEDI,
    NVJPEG_OUTPUT_FORMAT_MAX = NVJPEG_OUTPUT_UNCHANGEDI
} nvjpegOutputFormat_t;

typedef enum {
    NVJPEG_INPUT_YUV = NVJPEG_OUTPUT_YUV,
    NVJPEG_INPUT_RGB = NVJPEG_OUTPUT_RGB,
    NVJPEG_INPUT_BGR = NVJPEG_OUTPUT_BGR,
    NVJPEG_INPUT_RGBI = NVJPEG_OUTPUT_RGBI,
    NVJPEG_INPUT_BGRI = NVJPEG_OUTPUT_BGRI,
    NVJPEG_INPUT_NV12 = NVJPEG_OUTPUT_NV12
} nvjpegInputFormat_t;

/* The second byte of the frame's marker. */
typedef enum {
    NVJPEG_ENCODING_UNKNOWN,
    NVJPEG_ENCODING_BASELINE_DCT = 0xC0,
    NVJPEG_ENCODING_EXTENDED_SEQUENTIAL_DCT_HUFFMAN,
    NVJPEG_ENCODING_PROGRESSIVE_DCT_HUFFMAN,
    NVJPEG_ENCODING_LOSSLESS_HUFFMAN
} nvjpegJpegEncoding_t;

typedef enum {
    NVJPEG_SCALE_NONE,
    NVJPEG_SCALE_1_BY_2,
    NVJPEG_SCALE_1_BY_4,
    NVJPEG_SCALE_1_BY_8
} nvjpegScaleFactor_t;

typedef struct {
    unsigned char *channel[NVJPEG_MAX_COMPONENT];
    size_t pitch[NVJPEG_MAX_COMPONENT];
} nvjpegImage_t;

/* Allocators return zero for success. */
typedef int (*tDevMalloc)(void **memory, size_t size);
typedef int (*tDevFree)(void *memory);
typedef int (*tPinnedMalloc)(void **memory, size_t size, unsigned flags);
typedef int (*tPinnedFree)(void *memory);
typedef int (*tDevMallocV2)(void *user, void **memory, size_t size, cudaStream_t stream);
typedef int (*tDevFreeV2)(void *user, void *memory, size_t size, cudaStream_t stream);
typedef tDevMallocV2 tPinnedMallocV2;
typedef tDevFreeV2 tPinnedFreeV2;

typedef struct {
    tDevMalloc dev_malloc;
    tDevFree dev_free;
} nvjpegDevAllocator_t;

typedef struct {
    tPinnedMalloc pinned_malloc;
    tPinnedFree pinned_free;
} nvjpegPinnedAllocator_t;

typedef struct {
    tDevMallocV2 dev_malloc;
    tDevFreeV2 dev_free;
    void *dev_ctx;
} nvjpegDevAllocatorV2_t;

typedef struct {
    tPinnedMallocV2 pinned_malloc;
    tPinnedFreeV2 pinned_free;
    void *pinned_ctx;
} nvjpegPinnedAllocatorV2_t;

typedef struct nvjpegHandle *nvjpegHandle_t;
typedef struct nvjpegJpegState *nvjpegJpegState_t;
typedef struct nvjpegJpegStream *nvjpegJpegStream_t;
typedef struct nvjpegJpegDecoder *nvjpegJpegDecoder_t;
typedef struct nvjpegDecodeParams *nvjpegDecodeParams_t;
typedef struct nvjpegBufferDevice *nvjpegBufferDevice_t;
typedef struct nvjpegBufferPinned *nvjpegBufferPinned_t;
typedef struct nvjpegEncoderState *nvjpegEncoderState_t;
typedef struct nvjpegEncoderParams *nvjpegEncoderParams_t;

#endif
