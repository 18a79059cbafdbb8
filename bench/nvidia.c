/* The reasons for failures in NVIDIA's libraries. */
#include "nvidia.h"

bool cuda_ok(cudaError_t error, verdict *result) {
    if (error == cudaSuccess) return true;
    return reject(result, OUTCOME_FAILED, "CUDA: %s", cudaGetErrorString(error));
}

bool nvjpeg_ok(nvjpegStatus_t status, const char *call, verdict *result) {
    static const char *const names[] = {
        [NVJPEG_STATUS_NOT_INITIALIZED] = "not initialised",
        [NVJPEG_STATUS_INVALID_PARAMETER] = "invalid parameter",
        [NVJPEG_STATUS_BAD_JPEG] = "bad JPEG",
        [NVJPEG_STATUS_JPEG_NOT_SUPPORTED] = "JPEG not supported",
        [NVJPEG_STATUS_ALLOCATOR_FAILURE] = "allocator failure",
        [NVJPEG_STATUS_EXECUTION_FAILED] = "execution failed",
        [NVJPEG_STATUS_ARCH_MISMATCH] = "not available on this GPU",
        [NVJPEG_STATUS_INTERNAL_ERROR] = "internal error",
        [NVJPEG_STATUS_IMPLEMENTATION_NOT_SUPPORTED] = "implementation not supported",
    };
    if (status == NVJPEG_STATUS_SUCCESS) return true;
    const char *name = (size_t)status < COUNT_OF(names) ? names[status] : "error";
    return reject(result, OUTCOME_FAILED, "%s: %s (status %d)", call, name, (int)status);
}
