/* A side: one decoder on one device, with the configurations that are worth trying on it. */
#ifndef BENCH_SIDE_H
#define BENCH_SIDE_H

#include "set.h"
#include "timing.h"

enum { MAX_SIDES = 8, MAX_BATCH = 1024 };

typedef enum { SIDE_JETPEG_DEVICE, SIDE_JETPEG_CPU, SIDE_TURBO, SIDE_NVJPEG } side_kind;

typedef enum {
    ROW_BEST,
    ROW_ONE_THREAD,
    ROW_TWO_THREADS,
    ROW_PINNED,
    ROW_LATENCY,
    ROW_SINGLES,
    ROW_REQUESTS,
    ROW_BATCHES,
    ROW_MEMORY,
    ROW_START_UP,
    ROW_MATRIX,
    ROW_KINDS
} row_kind;

#define ROW_BIT(kind) (1U << (kind))
enum { EVERY_ROW = ROW_BIT(ROW_KINDS) - 1 };
/* These hold jetpeg to one calling thread, and compare it with the best peer on any number. */
enum { ONE_CALLER_ROWS = ROW_BIT(ROW_ONE_THREAD) | ROW_BIT(ROW_REQUESTS) | ROW_BIT(ROW_BATCHES) };

typedef enum { ANY_SET, SMALL_FILES, WITH_PROGRESSIVE } set_filter;

/* The batch is the largest power of two, up to `max_batch`, whose pixels fit in `megabytes`. */
typedef struct {
    size_t threads, max_batch, megabytes;
    set_filter sets; /* those that it is tried on */
} grid_point;

typedef struct {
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
    bool callers_count;     /* all calling threads come out of `host_threads` */
    bool single_files;      /* every call has one file */
    uint64_t memory_budget; /* of jetpeg's contexts; 0 for the default */
    uint64_t device_bytes;  /* from `describe`; 0 on the host */
} decode_job;

struct side {
    const char *name;
    side_kind kind;
    int variant;   /* tells apart the sides that share their code */
    unsigned rows; /* the ROW_BIT of each that it has */
    const task *decode;
    size_t warm_up_calls;
    const grid_point *grid; /* smallest first; null on the CPU, where the threads are given */
    size_t grid_size;
    size_t min_batch; /* overrides a grid point's `megabytes` */

    /* Sets job->handle, and does no more than a program must. Null if the side needs no handle. */
    bool (*open)(decode_job *job, verdict *result);
    void (*close)(void *handle);
    /* Names the open job's library and device, and sets job->device_bytes. */
    void (*describe)(decode_job *job, char description[TEXT_SIZE]);
    /* Decodes one batch from a cold start, for ROW_MEMORY. */
    memory_use (*measure_memory)(const decode_job *job, const config *setup, verdict *result);
};

extern const side jetpeg_cuda_side, jetpeg_hardware_side, jetpeg_opencl_side, jetpeg_cpu_side;
extern const side turbo_side;
extern const side nvjpeg_decode_side, nvjpeg_gpu_hybrid_side, nvjpeg_hardware_side;

/* The sides in this build, ended by null. */
extern const side *const all_sides[MAX_SIDES + 1];

static inline bool has_row(const side *which, row_kind kind) {
    return which->rows & ROW_BIT(kind);
}

static inline bool is_jetpeg(const side *which) {
    return which->kind == SIDE_JETPEG_DEVICE || which->kind == SIDE_JETPEG_CPU;
}

#endif
