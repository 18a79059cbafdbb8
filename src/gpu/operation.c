#include "gpu/operation.h"

#include <string.h>

#include "kernels/job_list.h"

/* Within CUDA's grid, and with fewer than 2^32 threads for OpenCL devices of 32 bits. */
static const uint64_t USUAL_GROUPS = 1U << 23;

/* A table holds the data, then the jobs, then the first group of each. */
static size_t table_size(const struct jobs *jobs, size_t more_data, size_t more_jobs) {
    return jobs->data_size + more_data +
           (jobs->count + more_jobs) * (jobs->job_size + sizeof(uint32_t));
}

static bool has_room(const struct jobs *jobs, size_t more_data) {
    struct room limit = engine_lease_limit(jobs->engine);
    return jobs->run_count < MAX_RUNS &&
           table_size(jobs, more_data, 1) <= min_size(limit.device, limit.pinned);
}

static jp_status upload_table(const struct jobs *jobs, struct lease **lease) {
    struct engine *engine = jobs->engine;
    size_t size = table_size(jobs, 0, 0), job_bytes = jobs->count * jobs->job_size;
    struct room room = {round_up(size, LEASE_ALIGNMENT), round_up(size, LEASE_ALIGNMENT)};
    if (room.device > engine->share) {
        return FAIL(JP_ERROR_LIMIT, "an image needs %zu bytes of tables, over the memory cap",
                    size);
    }
    TRY(engine_reserve(engine, room, room));
    TRY(workspace_lease(&engine->workspace, room, lease));
    uint8_t *staging = lease_staging(&engine->workspace, *lease);
    if (jobs->data_size) memcpy(staging, engine->job_data.items, jobs->data_size);
    memcpy(staging + jobs->data_size, engine->jobs.items, job_bytes);
    memcpy(staging + jobs->data_size + job_bytes, engine->job_starts.items,
           jobs->count * sizeof(uint32_t));
    /* On a lane, the table travels while the caller's earlier work is still running. */
    struct lane *lane;
    TRY(engine_take_lane(engine, &lane));
    TRY(queue_upload(&lane->queue, lease_address(&engine->workspace, *lease, 0), staging, size));
    return engine_join_lane(engine, lane);
}

static jp_status launch_run(const struct jobs *jobs, const struct job_run *run, size_t first,
                            struct address table) {
    struct {
        struct job_list list;
        uint8_t first[MAX_JOB_SIZE];
    } parameters;
    uint64_t all_jobs = table.offset + jobs->data_size;
    uint64_t all_starts = all_jobs + jobs->count * jobs->job_size;
    parameters.list =
        (struct job_list){all_jobs + first * jobs->job_size, all_starts + first * sizeof(uint32_t),
                          table.offset, run->count, run->groups_each};
    memcpy(parameters.first, (uint8_t *)jobs->engine->jobs.items + first * jobs->job_size,
           jobs->job_size);
    struct launch launch = {
        run->launch.kernel,
        (uint32_t)run->launch.groups,
        jobs->threads,
        {run->launch.source, run->launch.target, run->launch.other, jobs->another, table.buffer},
        MAX_KERNEL_BUFFERS,
        &parameters,
        sizeof parameters.list + jobs->job_size};
    return queue_launch(&jobs->engine->queue, &launch);
}

jp_status jobs_launch(struct jobs *jobs) {
    if (!jobs->count) return JP_OK;
    struct workspace *workspace = &jobs->engine->workspace;
    struct lease *lease = NULL;
    if (jobs->data_size || jobs->count > jobs->run_count) TRY(upload_table(jobs, &lease));
    struct address table = lease ? lease_address(workspace, lease, 0) : (struct address){0};
    for (size_t i = 0, first = 0; i < jobs->run_count; first += jobs->runs[i++].count) {
        TRY(launch_run(jobs, &jobs->runs[i], first, table));
    }
    jobs->count = jobs->data_size = jobs->run_count = 0;
    jobs->tables_launched++;
    return lease ? workspace_hand_back(workspace, lease) : JP_OK;
}

jp_status jobs_add_data(struct jobs *jobs, size_t size, void **data, uint32_t *offset) {
    size = round_up(size, JOB_DATA_ALIGNMENT);
    if (!has_room(jobs, size)) TRY(jobs_launch(jobs));
    TRY(array_reserve(&jobs->engine->job_data, jobs->data_size + size, 1));
    *data = (uint8_t *)jobs->engine->job_data.items + jobs->data_size;
    *offset = (uint32_t)jobs->data_size;
    jobs->data_size += size;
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

/* A full table goes after a job and not before, which keeps the job with its data. */
jp_status jobs_add(struct jobs *jobs, const void *job, struct job_launch launch) {
    struct engine *engine = jobs->engine;
    if (launch.groups > INT32_MAX) return FAIL(JP_ERROR_LIMIT, "an image is too large to launch");
    TRY(array_reserve(&engine->jobs, (jobs->count + 1) * jobs->job_size, 1));
    TRY(array_reserve(&engine->job_starts, jobs->count + 1, sizeof(uint32_t)));
    struct job_run *run = run_for(jobs, launch);
    memcpy((uint8_t *)engine->jobs.items + jobs->count * jobs->job_size, job, jobs->job_size);
    ((uint32_t *)engine->job_starts.items)[jobs->count++] = (uint32_t)run->launch.groups;
    run->count++;
    run->launch.groups += launch.groups;
    if (launch.groups != run->groups_each) run->groups_each = 0;
    return has_room(jobs, 0) ? JP_OK : jobs_launch(jobs);
}
