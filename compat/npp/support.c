/* Memory, the current stream and the version. */
#include <dlfcn.h>
#include <limits.h>

#include "npp/task.h"

enum { STEP_ALIGNMENT = 512 };

/* CUdevice_attribute's numbers. */
enum {
    THREADS_PER_BLOCK = 1,
    SHARED_MEMORY_PER_BLOCK = 8,
    MULTIPROCESSORS = 16,
    THREADS_PER_MULTIPROCESSOR = 39,
    CAPABILITY_MAJOR = 75,
    CAPABILITY_MINOR = 76
};

static _Atomic(cudaStream_t) current_stream;

/* A row that would fill its step exactly gets a longer one, as most do in NPP. */
static void *allocate_rows(int width, int height, size_t pixel_bytes, int *step) {
    if (width <= 0 || height <= 0 || !step) return NULL;
    size_t row = (width * pixel_bytes / STEP_ALIGNMENT + 1) * STEP_ALIGNMENT;
    jp_context *context = row <= INT_MAX ? current_context() : NULL;
    void *memory = context ? caller_alloc(context, row * height) : NULL;
    if (memory) *step = (int)row;
    return memory;
}

#define DEFINE_MALLOC(t, c)                                                                        \
    __typeof__(Npp##t *) nppiMalloc_##t##_C##c(int width, int height, int *step) {                 \
        return allocate_rows(width, height, sizeof(Npp##t) * (c), step);                           \
    }

JETPEG_NPP_EACH_MALLOC(DEFINE_MALLOC)

void nppiFree(void *memory) {
    jp_context *context = memory ? current_context() : NULL;
    if (context) caller_free(context, memory);
}

/* NVIDIA's library, where the program has it too, must use the same stream for its own calls. */
NppStatus nppSetStream(cudaStream_t stream) {
    NppStatus (*set_theirs)(cudaStream_t);
    *(void **)&set_theirs = dlsym(RTLD_NEXT, "nppSetStream");
    if (set_theirs) ENSURE(set_theirs(stream));
    current_stream = stream;
    return NPP_SUCCESS;
}

cudaStream_t nppGetStream(void) {
    return current_stream;
}

NppStatus nppGetStreamContext(NppStreamContext *filled) {
    if (!filled) return NPP_NULL_POINTER_ERROR;
    *filled = (NppStreamContext){.hStream = current_stream};
    jp_context *context = current_context();
    if (!context) return NPP_STREAM_CTX_ERROR;
    if (!is_cuda(context)) return NPP_SUCCESS;
    int shared_memory = 0;
    bool failed = cuda_stream_facts(context, filled->hStream, &filled->nCudaDeviceId,
                                    &filled->nStreamFlags) ||
                  cuda_device_attribute(context, MULTIPROCESSORS, &filled->nMultiProcessorCount) ||
                  cuda_device_attribute(context, THREADS_PER_MULTIPROCESSOR,
                                        &filled->nMaxThreadsPerMultiProcessor) ||
                  cuda_device_attribute(context, THREADS_PER_BLOCK, &filled->nMaxThreadsPerBlock) ||
                  cuda_device_attribute(context, SHARED_MEMORY_PER_BLOCK, &shared_memory) ||
                  cuda_device_attribute(context, CAPABILITY_MAJOR,
                                        &filled->nCudaDevAttrComputeCapabilityMajor) ||
                  cuda_device_attribute(context, CAPABILITY_MINOR,
                                        &filled->nCudaDevAttrComputeCapabilityMinor);
    filled->nSharedMemPerBlock = (size_t)shared_memory;
    return failed ? NPP_STREAM_CTX_ERROR : NPP_SUCCESS;
}

const NppLibraryVersion *nppGetLibVersion(void) {
    static const NppLibraryVersion ours = {NPP_VER_MAJOR, NPP_VER_MINOR, NPP_VER_PATCH};
    const NppLibraryVersion *(*get_theirs)(void);
    *(void **)&get_theirs = dlsym(RTLD_NEXT, "nppGetLibVersion");
    return get_theirs ? get_theirs() : &ours;
}
