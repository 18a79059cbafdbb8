/* A side: one decoder on one device, with the configurations that are worth trying on it. */
#ifndef BENCH_SIDE_H
#define BENCH_SIDE_H

#include "set.h"
#include "timing.h"

enum { MAX_SIDES = 7, MAX_BATCH = 1024 };

typedef enum { SIDE_JETPEG_DEVICE, SIDE_JETPEG_CPU, SIDE_TURBO, SIDE_NVJPEG } side_kind;

/* The batch is the largest power of two, up to `max_batch`, whose pixels fit in `megabytes`. */
typedef struct {
    size_t threads, max_batch, megabytes;
    size_t max_file_size; /* if not 0, only for sets whose mean file is smaller */
} grid_point;

typedef struct {
    verdict verdict;
    uint64_t device_bytes;     /* beyond the outputs */
    uint64_t warm_allocations; /* jetpeg only */
} memory_use;

typedef struct side side;

/* The `job` of a side's task. */
typedef struct {
    const side *side;
    void *handle; /* from `open` */
    const photo_set *set;
    size_t host_threads;
} decode_job;

struct side {
    const char *name;
    side_kind kind;
    int variant; /* tells apart the sides that share their code */
    const task *decode;
    size_t warm_up_calls;
    const grid_point *grid; /* smallest first; null on the CPU, where the threads are given */
    size_t grid_size;
    size_t min_batch; /* overrides a grid point's `megabytes` */

    /* Sets job->handle and names the device and the library. */
    bool (*open)(decode_job *job, char description[TEXT_SIZE], verdict *result);
    void (*close)(void *handle); /* called if there is a handle */
    /* Decodes one batch from a cold start. Null for a side without batches on a device. */
    memory_use (*measure_memory)(const decode_job *job, const config *setup);
};

extern const side jetpeg_cuda_side, jetpeg_opencl_side, jetpeg_cpu_side;
extern const side turbo_side;
extern const side nvjpeg_decode_side, nvjpeg_gpu_hybrid_side, nvjpeg_hardware_side;

/* The sides in this build, ended by null. */
extern const side *const all_sides[MAX_SIDES + 1];

static inline bool is_jetpeg(const side *which) {
    return which->kind == SIDE_JETPEG_DEVICE || which->kind == SIDE_JETPEG_CPU;
}

#endif
