/* Runs a batch of jobs on the caller's stream, with one upload and one launch for each run of jobs
 * that share a kernel and buffers. kernels/job_list.h is the kernels' side.
 *
 * Start with `struct jobs jobs = {.engine = ..., .job_size = ..., .threads = ...}`, add the jobs,
 * and end with jobs_launch. A batch too large for one table is launched in parts on the way. */
#ifndef JP_GPU_OPERATION_H
#define JP_GPU_OPERATION_H

#include "gpu/engine.h"

/* A job and its list must fit the 1,024 bytes of arguments that OpenCL promises. */
enum { MAX_JOB_SIZE = 512, MAX_RUNS = 32, JOB_DATA_ALIGNMENT = 16 };

struct job_launch {
    enum kernel kernel;
    void *source, *target, *other; /* the buffers of plane_address; `other` may be left null */
    uint64_t groups;
};

struct jobs {
    struct engine *engine;
    size_t job_size; /* a multiple of 8 */
    uint32_t threads;
    bool next_waits; /* set it to make the next job, and all after it, wait for those before */
    void *another;   /* one more buffer, or null; to be changed only while no job is waiting */

    size_t tables_launched; /* data from before this last changed is gone */
    size_t count, data_size, run_count;
    struct job_run {
        struct job_launch launch;
        uint32_t count, groups_each;
    } runs[MAX_RUNS];
};

/* Makes room for data that the next job reads, such as a table of weights. `*data` is to be filled
 * before any other call, and JOB_DATA finds it by `*offset`. Later jobs may use it too, as long as
 * `tables_launched` stays the same. Data beyond the memory cap gives JP_ERROR_LIMIT. */
jp_status jobs_add_data(struct jobs *jobs, size_t size, void **data, uint32_t *offset);

jp_status jobs_add(struct jobs *jobs, const void *job, struct job_launch launch);

jp_status jobs_launch(struct jobs *jobs);

#endif
