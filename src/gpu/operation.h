/* Runs a batch of jobs, with one upload, and one launch for each run of jobs that share a kernel
 * and buffers. kernels/job_list.h is the kernels' side.
 *
 * Start with `struct jobs jobs = {.table = ..., .job_size = ..., .threads = ...}`, add the jobs,
 * and end with jobs_launch. */
#ifndef JP_GPU_OPERATION_H
#define JP_GPU_OPERATION_H

#include "gpu/workspace.h"

/* A job and its list must fit the 1,024 bytes of arguments that OpenCL promises. */
enum { MAX_JOB_SIZE = 512, MAX_RUNS = 32, TABLE_ALIGNMENT = 16 };

/* The jobs and what they read, such as weights, on their way to the device. */
struct table {
    const struct workspace *workspace;
    struct queue *uploads, *target; /* the latter runs the kernels */
    jp_plane memory;
    uint8_t *staging; /* null if `memory` already holds all that will be added */
    size_t size, used, uploaded;
};

/* The last `size` bytes of the workspace. */
struct table table_at_end(const struct workspace *workspace, size_t size);

static inline size_t table_room_for_data(size_t size) {
    return round_up(size, TABLE_ALIGNMENT);
}

static inline size_t table_room_for_jobs(size_t count) {
    return count * (MAX_JOB_SIZE + TABLE_ALIGNMENT);
}

/* Copies data for later jobs, which find it with JOB_DATA by `*offset`. */
jp_status table_add(struct table *table, const void *data, size_t size, uint32_t *offset);

struct job_launch {
    enum kernel kernel;
    void *source, *target, *other; /* the buffers of plane_address; `other` may be left null */
    uint64_t groups;
};

struct jobs {
    struct table *table;
    size_t job_size; /* a multiple of 8 */
    uint32_t threads;
    bool lists_lone_jobs; /* for a kernel that reads even those from the table */
    bool next_waits;      /* set it to make the next job, and all after it, wait for those before */
    void *another;        /* one more buffer, or null; to be changed only while no job is waiting */

    size_t count, run_count;
    struct job_run {
        struct job_launch launch;
        uint32_t count, groups_each;
    } runs[MAX_RUNS];
};

jp_status jobs_add(struct jobs *jobs, const void *job, struct job_launch launch);

jp_status jobs_launch(struct jobs *jobs);

#endif
