#include "gpu/threshold.h"

#include "image/format.h"

static jp_status threshold_plane(struct jobs *jobs, const struct threshold_call *call, size_t index,
                                 unsigned plane) {
    const struct device *device = jobs->table->target->device;
    struct address from = plane_address(device, &call->from[index].planes[plane]);
    struct address to = plane_address(device, &call->to[index].planes[plane]);
    struct threshold_job job = plan_threshold(call, index, plane);
    bool aligned = (to.offset | job.to_pitch) % UNIT == 0;
    job.row_units = divide_up(job.row_bytes + (aligned ? 0 : UNIT - 1), UNIT);
    /* The kernel counts units in 32 bits. */
    u32 rows = job.rows, most_rows = INT32_MAX / job.row_units;
    for (u32 row = 0; row < rows; row += most_rows) {
        job.from = from.offset + (u64)row * job.from_pitch,
        job.to = to.offset + (u64)row * job.to_pitch;
        job.rows = lesser(most_rows, rows - row);
        u32 groups = divide_up(job.rows * job.row_units, THRESHOLD_THREADS * THRESHOLD_UNITS);
        TRY(jobs_add(
            jobs, &job,
            (struct job_launch){KERNEL_threshold_units, from.buffer, to.buffer, NULL, groups}));
    }
    return JP_OK;
}

jp_status threshold_on_device(const struct threshold_call *call, struct table *table, size_t first,
                              size_t end) {
    struct jobs jobs = {
        .table = table, .job_size = sizeof(struct threshold_job), .threads = THRESHOLD_THREADS};
    for (size_t i = first; i < end; i++) {
        for (unsigned plane = 0; plane < plane_count(&call->from[i]); plane++) {
            TRY(threshold_plane(&jobs, call, i, plane));
        }
    }
    return jobs_launch(&jobs);
}
