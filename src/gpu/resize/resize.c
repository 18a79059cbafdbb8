#include "gpu/resize/resize.h"

#include <string.h>

#include "gpu/operation.h"
#include "gpu/resize/tiling.h"
#include "image/format.h"
#include "kernels/resize/jobs.h"
#include "operations/normalize.h"

/* Enough that launches cost little, and little enough to be read back from a large GPU's cache. */
static const size_t USUAL_SCRATCH = 32 * MIB;
enum { SCRATCH_ALIGNMENT = 256 };

struct resizer {
    struct jobs jobs;
    struct resize_batch round;
    struct scratch scratch;
    struct placement values;
};

static struct surface surface_of(const struct device *device, const jp_image *image) {
    struct plane_shape shape = plane_shape(image, 0);
    struct surface surface = {.step = shape.pixel_bytes, .sample_bytes = sample_bytes(image)};
    for (unsigned c = 0; c < channel_count(image); c++) {
        const jp_plane *plane = &image->planes[c / shape.channels];
        surface.at[c] =
            plane_address(device, plane).offset + c % shape.channels * surface.sample_bytes;
        surface.pitch[c] = (u32)plane->pitch;
    }
    return surface;
}

static struct resize_job job_between(const struct resizer *resizer, const jp_image *from,
                                     const jp_image *to, struct tiling tiling) {
    const struct device *device = resizer->jobs.engine->device;
    return (struct resize_job){.from = surface_of(device, from),
                               .to = surface_of(device, to),
                               .width = to->width,
                               .height = to->height,
                               .tile_width = tiling.width,
                               .tile_height = tiling.height,
                               .tiles_across = divide_up(to->width, tiling.width),
                               .channels = channel_count(from)};
}

static struct job_launch launch_of(const struct resizer *resizer, const struct resize_job *job,
                                   const jp_image *from, const jp_image *to, enum kernel kernel) {
    const struct device *device = resizer->jobs.engine->device;
    return (struct job_launch){.kernel = kernel,
                               .source = plane_address(device, &from->planes[0]).buffer,
                               .target = plane_address(device, &to->planes[0]).buffer,
                               .groups = (uint64_t)job->tiles_across *
                                         divide_up(job->height, job->tile_height)};
}

/* Adds data to the jobs' table, unless it is there already. */
static jp_status place(struct resizer *resizer, struct placement *placement, const void *data,
                       size_t size) {
    struct jobs *jobs = &resizer->jobs;
    uint64_t earlier = resizer->round.cache->uploads;
    if (placement->upload == earlier + jobs->tables_launched + 1) return JP_OK;
    void *copy;
    TRY(jobs_add_data(jobs, size, &copy, &placement->at));
    memcpy(copy, data, size);
    placement->upload = earlier + jobs->tables_launched + 1;
    return JP_OK;
}

static jp_status place_weights(struct resizer *resizer, uint32_t index, u32 *at) {
    struct cached_table *cached = cached_table(resizer->round.cache, index);
    TRY(place(resizer, &cached->on_device, cached_weights(resizer->round.cache, index),
              table_bytes(&cached->table)));
    *at = cached->on_device.at;
    return JP_OK;
}

/* Placing one piece can launch the table that holds another. The next try starts on an empty one.
 */
static jp_status add_job(struct resizer *resizer, struct resize_job *job, struct job_launch launch,
                         uint32_t x_table, uint32_t y_table) {
    size_t launched;
    do {
        launched = resizer->jobs.tables_launched;
        TRY(place_weights(resizer, x_table, &job->x_table_at));
        TRY(place_weights(resizer, y_table, &job->y_table_at));
        if (job->to.sample_bytes > job->from.sample_bytes) {
            TRY(place(resizer, &resizer->values, resizer->round.values,
                      job->channels * sizeof(uint32_t[LEVEL_COUNT])));
            job->values_at = resizer->values.at;
        }
    } while (launched != resizer->jobs.tables_launched);
    return jobs_add(&resizer->jobs, job, launch);
}

static jp_status add_tiles(struct resizer *resizer, const struct resize_task *task) {
    static const enum kernel BY_CHANNELS[] = {[1] = KERNEL_resize_gray_tiles,
                                              [3] = KERNEL_resize_color_tiles,
                                              [4] = KERNEL_resize_alpha_tiles};
    struct resize_job job =
        job_between(resizer, &task->from, &task->to, tiling_of(task, resizer->round.count));
    job.vertical = task->vertical_first;
    job.premultiply = job.unpremultiply = task->premultiply;
    job.from_end = (u32)(job.from.at[0] % 4 + plane_span(&task->from, 0));
    return add_job(resizer, &job,
                   launch_of(resizer, &job, &task->from, &task->to, BY_CHANNELS[job.channels]),
                   task->x_table, task->y_table);
}

/* What the first pass gives. */
static jp_image middle_shape(const struct resize_task *task) {
    jp_image middle = task->from;
    if (task->vertical_first) middle.height = task->to.height;
    if (!task->vertical_first) middle.width = task->to.width;
    return middle;
}

static size_t middle_size(const struct resize_task *task) {
    jp_image middle = middle_shape(task);
    return fits_tiles(task) ? 0 : round_up(packed_size(&middle), SCRATCH_ALIGNMENT);
}

static jp_status add_pass(struct resizer *resizer, const struct resize_task *task, bool first,
                          size_t scratch_at) {
    jp_image middle = middle_shape(task);
    const jp_plane *memory = &resizer->scratch.memory;
    middle = packed_image(&middle, JP_MEMORY_DEVICE, memory->data, memory->offset + scratch_at);
    const jp_image *from = first ? &task->from : &middle, *to = first ? &middle : &task->to;
    uint32_t side = 1;
    while (side < lesser(to->width, RESIZE_THREADS / 4)) side *= 2;
    struct resize_job job =
        job_between(resizer, from, to, (struct tiling){side, RESIZE_THREADS / side});
    job.vertical = task->vertical_first == first;
    job.premultiply = task->premultiply && first, job.unpremultiply = task->premultiply && !first;
    job.maximum = peak_level(from);
    uint32_t table = job.vertical ? task->y_table : task->x_table;
    job.table_stride = (u32)table_stride(&cached_table(resizer->round.cache, table)->table);
    return add_job(resizer, &job, launch_of(resizer, &job, from, to, KERNEL_resize_pass), table,
                   table);
}

/* One pass of as many tasks from `*next` on as the scratch memory holds. Moves `*next` past them.
 */
static jp_status add_passes(struct resizer *resizer, bool first, size_t *next) {
    resizer->jobs.next_waits = true;
    for (size_t at = 0; *next < resizer->round.count; ++*next) {
        const struct resize_task *task = &resizer->round.tasks[*next];
        size_t size = middle_size(task);
        if (at + size > resizer->scratch.size) break;
        if (size) TRY(add_pass(resizer, task, first, at));
        at += size;
    }
    return JP_OK;
}

static jp_status add_round(struct resizer *resizer) {
    const struct resize_batch *round = &resizer->round;
    for (size_t i = 0; i < round->count; i++) {
        if (fits_tiles(&round->tasks[i])) TRY(add_tiles(resizer, &round->tasks[i]));
    }
    for (size_t first = 0, second = 0; resizer->scratch.size && second < round->count;) {
        TRY(add_passes(resizer, true, &first));
        TRY(add_passes(resizer, false, &second));
    }
    return JP_OK;
}

static enum table_layout device_layout(const struct resize_task *task, bool first_pass) {
    return !fits_tiles(task) ? TABLE_PLAIN : first_pass ? TABLE_QUADS : TABLE_ALIGNED_QUADS;
}

static jp_status launch_rounds(struct resizer *resizer, struct resize_batch batch) {
    while (batch.count) {
        TRY(weigh_next_round(&batch, device_layout, resizer->jobs.engine->threads,
                             &resizer->round));
        TRY(add_round(resizer));
    }
    return jobs_launch(&resizer->jobs);
}

size_t gpu_resize_scratch_size(const struct resize_batch *batch) {
    size_t total = 0, largest = 0;
    for (size_t i = 0; i < batch->count; i++) {
        size_t size = middle_size(&batch->tasks[i]);
        total += size, largest = max_size(largest, size);
    }
    return min_size(total, max_size(largest, USUAL_SCRATCH));
}

jp_status gpu_resize(struct engine *engine, struct resize_batch batch, struct scratch scratch) {
    struct resizer resizer = {.jobs = {.engine = engine,
                                       .job_size = sizeof(struct resize_job),
                                       .threads = RESIZE_THREADS},
                              .scratch = scratch};
    jp_status status = launch_rounds(&resizer, batch);
    batch.cache->uploads += resizer.jobs.tables_launched + 1;
    return status;
}
