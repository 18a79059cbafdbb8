/* A primitive's images, its timing and its check. */
#include "workload.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#ifdef BENCH_NPP
#include <cuda_runtime_api.h>
#endif

enum { REPEATS = 5 };

static jp_image tight_image(jp_stream *stream, jp_image shape, jp_memory memory) {
    shape.memory = memory, shape.owner = NULL;
    for (unsigned i = 0; i < JP_MAX_PLANES; i++) {
        shape.planes[i].data = NULL;
        shape.planes[i].pitch = jp_image_extent(&shape, i).row_bytes;
    }
    require(jp_image_alloc(stream, &shape));
    return shape;
}

static size_t plane_bytes(const jp_image *image, unsigned plane) {
    const jp_extent extent = jp_image_extent(image, plane);
    return extent.row_bytes * extent.rows;
}

/* Floats run from 0 to 255, like bytes. */
static void fill_with_noise(const jp_image *image, unsigned plane) {
    const bool floats = image->sample == JP_SAMPLE_F32;
    const size_t count = plane_bytes(image, plane) / (floats ? sizeof(float) : 1);
    for (size_t i = 0; i < count; i++) {
        const uint8_t level = (uint8_t)((i + plane) * 2654435761U >> 13);
        if (floats) {
            ((float *)image->planes[plane].data)[i] = level;
        } else {
            ((uint8_t *)image->planes[plane].data)[i] = level;
        }
    }
}

/* Destinations start as noise too, so that pixels which were not written are seen. */
static void create_images(const workload *work, jp_image shape, jp_image *images) {
    jp_image noise = tight_image(work->stream, shape, JP_MEMORY_HOST);
    for (unsigned i = 0; i < JP_MAX_PLANES; i++) fill_with_noise(&noise, i);
    for (size_t i = 0; i < work->count; i++) {
        images[i] = tight_image(work->stream, shape, JP_MEMORY_DEVICE);
        require(jp_image_copy(work->stream, i ? images : &noise, &images[i]));
    }
    jp_image_free(&noise);
}

#ifdef BENCH_NPP
static NppStreamContext npp_context(jp_stream *stream) {
    struct cudaDeviceProp gpu;
    if (cudaGetDeviceProperties(&gpu, 0)) die(EXIT_FAILURE, "CUDA's runtime cannot start");
    return (NppStreamContext){.hStream = jp_stream_native(stream),
                              .nMultiProcessorCount = gpu.multiProcessorCount,
                              .nMaxThreadsPerMultiProcessor = gpu.maxThreadsPerMultiProcessor,
                              .nMaxThreadsPerBlock = gpu.maxThreadsPerBlock,
                              .nSharedMemPerBlock = gpu.sharedMemPerBlock,
                              .nCudaDevAttrComputeCapabilityMajor = gpu.major,
                              .nCudaDevAttrComputeCapabilityMinor = gpu.minor,
                              .nStreamFlags = cudaStreamNonBlocking};
}
#endif

workload *workload_create(const primitive *row, jp_context *context, size_t count) {
    workload *work = allocate(1, sizeof *work);
    work->primitive = row, work->count = count;
    require(jp_stream_create(context, &work->stream));
    create_images(work, row->from, work->from);
    create_images(work, row->to, work->to);
#ifdef BENCH_NPP
    if (jp_context_device(context)->backend == JP_BACKEND_CUDA) {
        work->npp = npp_context(work->stream);
    }
#endif
    if (row->prepare) require(row->prepare(work));
    return work;
}

void workload_destroy(workload *work) {
    jp_stream_destroy(work->stream);
    free(work);
}

static double time_calls(const workload *work, workload_call *call, size_t calls) {
    const double began = seconds_now();
    for (size_t i = 0; i < calls; i++) {
        const int status = call(work);
        if (status >= 0) continue;
        if (call == work->primitive->run) require(status);
        die(EXIT_FAILURE, "%s: NPP returned %d", work->primitive->name, status);
    }
    require(jp_stream_wait(work->stream));
    return (seconds_now() - began) / (double)calls;
}

double workload_time(const workload *work, workload_call *call, double seconds) {
    time_calls(work, call, 1);
    const size_t calls = (size_t)ceil(seconds / time_calls(work, call, 1));
    double times[REPEATS];
    for (size_t i = 0; i < REPEATS; i++) times[i] = time_calls(work, call, calls);
    return median(times, REPEATS) * 1e6 / (double)work->count;
}

static bool planes_match(const jp_image *actual, const jp_image *expected, unsigned plane) {
    const size_t size = plane_bytes(actual, plane);
    const float *got = actual->planes[plane].data, *wanted = expected->planes[plane].data;
    if (actual->sample != JP_SAMPLE_F32) return !size || memcmp(got, wanted, size) == 0;
    for (size_t i = 0; i < size / sizeof(float); i++) {
        if (!(fabsf(got[i] - wanted[i]) <= 1e-3F)) return false;
    }
    return true;
}

bool workload_matches(const workload *work, const workload *reference) {
    jp_image copy = tight_image(work->stream, work->primitive->to, JP_MEMORY_HOST);
    const size_t checked[] = {0, work->count - 1};
    bool same = true;
    for (size_t i = 0; i < COUNT_OF(checked); i++) {
        require(jp_image_copy(work->stream, &work->to[checked[i]], &copy));
        for (unsigned plane = 0; plane < JP_MAX_PLANES; plane++) {
            same &= planes_match(&copy, reference->to, plane);
        }
    }
    jp_image_free(&copy);
    return same;
}
