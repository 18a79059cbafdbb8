/* The stream context for the default stream. From NPP 13 on, programs fill it in themselves. */
#ifndef EXAMPLES_CONTEXT_H
#define EXAMPLES_CONTEXT_H

#include <npp.h>

#include "../check.h"

static inline NppStreamContext default_context(void) {
    struct cudaDeviceProp gpu;
    CHECK(cudaGetDeviceProperties(&gpu, 0));
    return (NppStreamContext){.nMultiProcessorCount = gpu.multiProcessorCount,
                              .nMaxThreadsPerMultiProcessor = gpu.maxThreadsPerMultiProcessor,
                              .nMaxThreadsPerBlock = gpu.maxThreadsPerBlock,
                              .nSharedMemPerBlock = gpu.sharedMemPerBlock,
                              .nCudaDevAttrComputeCapabilityMajor = gpu.major,
                              .nCudaDevAttrComputeCapabilityMinor = gpu.minor};
}

#endif
