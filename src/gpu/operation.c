#include "gpu/operation.h"

#include <string.h>

#include "kernels/job_list.h"

/* Within CUDA's grid, and with fewer than 2^32 threads for OpenCL devices of 32 bits. */
static const uint64_t USUAL_GROUPS = 1U << 23;

struct table table_at_end(const struct workspace *workspace, size_t size) {
    return (struct table){.workspace = workspace,
                          .uploads = workspace->lane,
                          .target = workspace->target,
                          .memory = {.data = workspace->data,
                                     .offset = workspace->offset + workspace->size.device - size},
                          .staging =
                              size ? workspace->staging + workspace->size.pinned - size : NULL,
                          .size = size};
}

static jp_status claim(struct table *table, size_t size, uint32_t *offset) {
    size = table_room_for_data(size);
    if (size > table->size - table->used) {
        return FAIL(JP_ERROR_LIMIT, "the jobs need more than the %zu bytes of their table",
                    table->size);
    }
    *offset = (uint32_t)table->used;
    table->used += size;
    return JP_OK;
}

jp_status table_add(struct table *table, const void *data, size_t size, uint32_t *offset) {
    TRY(claim(table, size, offset));
    if (table->staging) memcpy(table->staging + *offset, data, size);
    return JP_OK;
}

/* The jobs, then the first group of each. */
static jp_status add_job_list(const struct jobs *jobs, uint32_t *offset) {
    const struct job_lists *lists = jobs->table->workspace->lists;
    size_t job_bytes = jobs->count * jobs->job_size, start_bytes = jobs->count * sizeof(uint32_t);
    TRY(claim(jobs->table, job_bytes + start_bytes, offset));
    if (!jobs->table->staging) return JP_OK;
    memcpy(jobs->table->staging + *offset, lists->jobs.items, job_bytes);
    memcpy(jobs->table->staging + *offset + job_bytes, lists->starts.items, start_bytes);
    return JP_OK;
}

/* On a lane, the table travels while the caller's earlier work is still running. */
static jp_status upload_table(struct table *table, struct address at) {
    size_t first = table->uploaded;
    if (first == table->used || !table->staging) return JP_OK;
    at.offset += first, table->uploaded = table->used;
    TRY(queue_upload(table->uploads, at, table->staging + first, table->used - first));
    return queue_follow(table->target, table->uploads, table->workspace->event);
}

static jp_status launch_run(const struct jobs *jobs, const struct job_run *run, size_t first,
                            struct address table, uint32_t list_at) {
    struct {
        struct job_list list;
        uint8_t first[MAX_JOB_SIZE];
    } parameters;
    uint64_t all_jobs = table.offset + list_at;
    uint64_t all_starts = all_jobs + jobs->count * jobs->job_size;
    parameters.list =
        (struct job_list){all_jobs + first * jobs->job_size, all_starts + first * sizeof(uint32_t),
                          table.offset, run->count, run->groups_each};
    const uint8_t *listed = jobs->table->workspace->lists->jobs.items;
    memcpy(parameters.first, listed + first * jobs->job_size, jobs->job_size);
    struct launch launch = {
        run->launch.kernel,
        (uint32_t)run->launch.groups,
        jobs->threads,
        {run->launch.source, run->launch.target, run->launch.other, jobs->another, table.buffer},
        MAX_KERNEL_BUFFERS,
        &parameters,
        sizeof parameters.list + jobs->job_size};
    return queue_launch(jobs->table->target, &launch);
}

jp_status jobs_launch(struct jobs *jobs) {
    if (!jobs->count) return JP_OK;
    struct address table = plane_address(jobs->table->target->device, &jobs->table->memory);
    uint32_t list_at = 0;
    if (jobs->lists_lone_jobs || jobs->count > jobs->run_count) TRY(add_job_list(jobs, &list_at));
    TRY(upload_table(jobs->table, table));
    for (size_t i = 0, first = 0; i < jobs->run_count; first += jobs->runs[i++].count) {
        TRY(launch_run(jobs, &jobs->runs[i], first, table, list_at));
    }
    jobs->count = jobs->run_count = 0;
    return JP_OK;
}

static bool continues(const struct job_launch *run, const struct job_launch *next) {
    return run->kernel == next->kernel && run->source == next->source &&
           run->target == next->target && run->other == next->other &&
           run->groups + next->groups <= USUAL_GROUPS;
}

static struct job_run *run_for(struct jobs *jobs, struct job_launch launch) {
    if (!jobs->run_count || jobs->next_waits ||
        !continues(&jobs->runs[jobs->run_count - 1].launch, &launch)) {
        jobs->next_waits = false;
        struct job_run *run = &jobs->runs[jobs->run_count++];
        *run = (struct job_run){launch, 0, (uint32_t)launch.groups};
        run->launch.groups = 0;
    }
    return &jobs->runs[jobs->run_count - 1];
}

jp_status jobs_add(struct jobs *jobs, const void *job, struct job_launch launch) {
    struct job_lists *lists = jobs->table->workspace->lists;
    if (launch.groups > INT32_MAX) return FAIL(JP_ERROR_LIMIT, "an image is too large to launch");
    TRY(array_reserve(&lists->jobs, (jobs->count + 1) * jobs->job_size, 1));
    TRY(array_reserve(&lists->starts, jobs->count + 1, sizeof(uint32_t)));
    struct job_run *run = run_for(jobs, launch);
    memcpy((uint8_t *)lists->jobs.items + jobs->count * jobs->job_size, job, jobs->job_size);
    ((uint32_t *)lists->starts.items)[jobs->count++] = (uint32_t)run->launch.groups;
    run->count++;
    run->launch.groups += launch.groups;
    if (launch.groups != run->groups_each) run->groups_each = 0;
    return jobs->run_count < MAX_RUNS ? JP_OK : jobs_launch(jobs);
}
