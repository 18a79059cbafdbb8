/* The two CUDA types that nvJPEG's and NPP's calls mention. Programs expect those headers to bring
 * in the runtime API, so it is included wherever the toolkit is installed. */
#ifndef JETPEG_CUDA_TYPES_H
#define JETPEG_CUDA_TYPES_H

#include <stddef.h>
#include <stdint.h>

#if __has_include(<cuda_runtime_api.h>)
#include <cuda_runtime_api.h>
#include <library_types.h>
#else
typedef struct CUstream_st *cudaStream_t;
typedef enum libraryPropertyType_t {
    MAJOR_VERSION,
    MINOR_VERSION,
    PATCH_LEVEL
} libraryPropertyType;
#endif

#endif
