#include "gpu/warp.h"

#include "image/format.h"

static enum kernel kernel_for(const struct warp_job *job) {
    static const enum kernel by_taps[] = {KERNEL_warp_nearest, KERNEL_warp_linear,
                                          KERNEL_warp_cubic, KERNEL_warp_lanczos};
    if (is_subsampled(job)) return KERNEL_warp_chroma;
    return job->sample_bytes == 1 ? by_taps[job->taps / 2] : KERNEL_warp_deep;
}

static uint64_t count_tiles(const struct warp_job *job, uint32_t tile_height) {
    return (uint64_t)job->tiles_across * divide_up(job->height, tile_height);
}

static jp_status add_plane(struct jobs *jobs, const struct warp_call *call, size_t index,
                           unsigned plane) {
    const struct device *device = jobs->table->target->device;
    struct address from = plane_address(device, &call->from[index].planes[plane]);
    struct address to = plane_address(device, &call->to[index].planes[plane]);
    struct address x_map = {0}, y_map = {0};
    if (call->maps) {
        x_map = plane_address(device, call->maps[2 * index].planes);
        y_map = plane_address(device, call->maps[2 * index + 1].planes);
    }
    if (y_map.buffer != jobs->another) TRY(jobs_launch(jobs));
    jobs->another = y_map.buffer;
    struct warp_job job = plan_warp(call, index, plane);
    job.from = from.offset, job.to = to.offset, job.x_map = x_map.offset, job.y_map = y_map.offset;
    /* So few tiles leave an H100 half idle, and are done sooner if they are cut in two. */
    enum { FEW_TILES = 300 };
    bool is_small = call->count == 1 && count_tiles(&job, WARP_TILE_HEIGHT) <= FEW_TILES;
    job.tile_height = is_small ? WARP_TILE_HEIGHT / 2 : WARP_TILE_HEIGHT;
    uint64_t tiles = count_tiles(&job, job.tile_height);
    return jobs_add(
        jobs, &job,
        (struct job_launch){kernel_for(&job), from.buffer, to.buffer, x_map.buffer, tiles});
}

jp_status warp_on_device(const struct warp_call *call, struct table *table, size_t first,
                         size_t end) {
    struct jobs jobs = {
        .table = table, .job_size = sizeof(struct warp_job), .threads = WARP_THREADS};
    for (size_t i = first; i < end; i++) {
        for (unsigned plane = 0; plane < plane_count(&call->from[i]); plane++) {
            TRY(add_plane(&jobs, call, i, plane));
        }
    }
    return jobs_launch(&jobs);
}
