/* Products of bfloat16 on the first CUDA device. cuBLAS is loaded only when it is needed: linking
 * so large a library would add to every side's start-up time. */
#include <dlfcn.h>
#include <stdlib.h>

#include <cublas_v2.h>

#include "nvidia.h"
#include "product.h"

#define LIBRARY_NAME "libcublas.so." QUOTE_VALUE(CUBLAS_VER_MAJOR)
#define CALL_TYPE(function) __typeof__(&(function))
#define LOOK_UP(library, function) (CALL_TYPE(function)) dlsym(library, QUOTE_VALUE(function))

/* About the size of a large model's layer. A step queues several, to keep the device busy. */
enum { ORDER = 4096, ELEMENTS = ORDER * ORDER, PRODUCTS_PER_STEP = 16 };
#define STEP_OPERATIONS (2.0 * ELEMENTS * ORDER * PRODUCTS_PER_STEP)

typedef uint16_t bfloat16;

typedef struct {
    bfloat16 left[ELEMENTS], right[ELEMENTS], sums[ELEMENTS];
} matrices;

typedef struct {
    CALL_TYPE(cublasCreate) create;
    CALL_TYPE(cublasDestroy) destroy;
    CALL_TYPE(cublasSetStream) set_stream;
    CALL_TYPE(cublasGemmEx) multiply;
    cublasHandle_t handle;
    cudaStream_t stream;
    matrices *on_device;
} multiplier;

static bool cublas_ok(cublasStatus_t status, verdict *result) {
    if (status == CUBLAS_STATUS_SUCCESS) return true;
    return reject(result, OUTCOME_FAILED, "cuBLAS: status %d", (int)status);
}

static bool load_library(multiplier *self, verdict *result) {
    void *library = dlopen(LIBRARY_NAME, RTLD_NOW);
    if (!library) {
        reject(result, OUTCOME_SKIPPED, "%s", dlerror());
        return false;
    }
    self->create = LOOK_UP(library, cublasCreate);
    self->destroy = LOOK_UP(library, cublasDestroy);
    self->set_stream = LOOK_UP(library, cublasSetStream);
    self->multiply = LOOK_UP(library, cublasGemmEx);
    return true;
}

/* From 0.5 to 2, of either sign. Regular numbers draw less power, and so multiply faster. */
static bool fill_with_noise(const multiplier *self, verdict *result) {
    enum { ONE_HALF = 0x3F00, FREE_BITS = 0x80FF };
    bfloat16 *noise = allocate(1, sizeof(matrices));
    uint32_t state = 1;
    for (size_t i = 0; i < sizeof(matrices) / sizeof *noise; i++) {
        state = state * 1664525 + 1013904223;
        noise[i] = (bfloat16)(ONE_HALF | (state >> 16 & FREE_BITS));
    }
    const bool filled = cuda_ok(cudaMemcpyAsync(self->on_device, noise, sizeof(matrices),
                                                cudaMemcpyHostToDevice, self->stream),
                                result) &&
                        cuda_ok(cudaStreamSynchronize(self->stream), result);
    free(noise);
    return filled;
}

static void *start(verdict *result) {
    multiplier *self = allocate(1, sizeof *self);
    if (load_library(self, result) &&
        cuda_ok(cudaStreamCreateWithFlags(&self->stream, cudaStreamNonBlocking), result) &&
        cuda_ok(cudaMalloc((void **)&self->on_device, sizeof(matrices)), result) &&
        fill_with_noise(self, result) && cublas_ok(self->create(&self->handle), result)) {
        cublas_ok(self->set_stream(self->handle, self->stream), result);
    }
    return self;
}

static bool step(void *state, verdict *result) {
    const multiplier *self = state;
    matrices *data = self->on_device;
    const float one = 1, zero = 0;
    for (size_t i = 0; i < PRODUCTS_PER_STEP; i++) {
        const cublasStatus_t status =
            self->multiply(self->handle, CUBLAS_OP_T, CUBLAS_OP_N, ORDER, ORDER, ORDER, &one,
                           data->left, CUDA_R_16BF, ORDER, data->right, CUDA_R_16BF, ORDER, &zero,
                           data->sums, CUDA_R_16BF, ORDER, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
        if (!cublas_ok(status, result)) return false;
    }
    return cuda_ok(cudaStreamSynchronize(self->stream), result);
}

static void stop(void *state) {
    multiplier *self = state;
    if (self->handle) self->destroy(self->handle);
    if (self->on_device) cudaFree(self->on_device);
    if (self->stream) cudaStreamDestroy(self->stream);
    free(self);
}

const product cublas_product = {"4096x4096 bfloat16 by cuBLAS", STEP_OPERATIONS, start, step, stop};
