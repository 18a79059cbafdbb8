/* Turns the statuses of CUDA's runtime and of nvJPEG into verdicts. */
#ifndef BENCH_NVIDIA_H
#define BENCH_NVIDIA_H

#include <cuda_runtime_api.h>
#include <nvjpeg.h>

#include "base.h"

bool cuda_ok(cudaError_t error, verdict *result);
bool nvjpeg_ok(nvjpegStatus_t status, const char *call, verdict *result);

#define NVJPEG_OK(result, function, ...) nvjpeg_ok(function(__VA_ARGS__), #function, result)

#endif
