#include "gpu/orient.h"

#include "image/format.h"
#include "image/turn.h"
#include "kernels/orient/job.h"

static jp_status add_tiles(struct jobs *jobs, struct orient_job job, struct job_launch launch) {
    job.tile_width = ORIENT_TILE_BYTES / job.pixel_bytes;
    job.tile_height = job.in_place ? ORIENT_TILE_ROWS / 2 : ORIENT_TILE_ROWS;
    if (job.turn & TRANSPOSE)
        job.tile_width = job.tile_height = lesser(job.tile_width, job.tile_height);
    job.tiles_across = divide_up(job.covered_width, job.tile_width);
    launch.groups = (uint64_t)job.tiles_across * divide_up(job.covered_height, job.tile_height);
    return launch.groups ? jobs_add(jobs, &job, launch) : JP_OK;
}

/* In place, tiles cover half of the plane, and each swaps with its mirror image. The middle row of
 * an odd height is its own mirror image, and the middle column stays as it is. */
static jp_status add_halves(struct jobs *jobs, struct orient_job job, struct job_launch launch) {
    if (job.turn & FLIP_Y) {
        job.covered_height = job.height / 2;
        TRY(add_tiles(jobs, job, launch));
        job.from = job.to += (uint64_t)(job.height / 2) * job.to_pitch;
        job.covered_height = job.height %= 2;
    }
    job.covered_width = job.turn & FLIP_X ? job.width / 2 : 0;
    return add_tiles(jobs, job, launch);
}

static jp_status orient_plane(struct jobs *jobs, const struct orient_call *call, size_t index,
                              unsigned plane) {
    const jp_plane *source = &call->from[index].planes[plane],
                   *target = &call->to[index].planes[plane];
    struct address from = plane_address(jobs->table->target->device, source);
    struct address to = plane_address(jobs->table->target->device, target);
    struct plane_shape shape = plane_shape(&call->from[index], plane);
    struct orient_job job = {.from = from.offset,
                             .to = to.offset,
                             .from_pitch = (u32)source->pitch,
                             .to_pitch = (u32)target->pitch,
                             .width = shape.width,
                             .height = shape.height,
                             .covered_width = shape.width,
                             .covered_height = shape.height,
                             .pixel_bytes = shape.pixel_bytes,
                             .turn = turn_of(call->orientations[index]),
                             .in_place = from.buffer == to.buffer && from.offset == to.offset};
    struct job_launch launch = {
        .kernel = KERNEL_orient_tiles, .source = from.buffer, .target = to.buffer};
    return job.in_place ? add_halves(jobs, job, launch) : add_tiles(jobs, job, launch);
}

jp_status orient_on_device(const struct orient_call *call, struct table *table, size_t first,
                           size_t end) {
    struct jobs jobs = {
        .table = table, .job_size = sizeof(struct orient_job), .threads = ORIENT_THREADS};
    for (size_t i = first; i < end; i++) {
        for (unsigned plane = 0; plane < plane_count(&call->from[i]); plane++) {
            TRY(orient_plane(&jobs, call, i, plane));
        }
    }
    return jobs_launch(&jobs);
}
