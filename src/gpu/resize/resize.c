#include "gpu/resize/resize.h"

#include <string.h>

#include "gpu/resize/tiling.h"
#include "image/format.h"
#include "operations/normalize.h"

enum { MIDDLE_ALIGNMENT = 256 };

struct resizer {
    const struct device *device;
    struct jobs jobs;
    struct resize_batch round;
    jp_plane middles;
    const uint32_t *values; /* the last that were added to the table */
    size_t value_bytes;
    uint32_t values_at;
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

static struct resize_job job_between(const struct device *device, const jp_image *from,
                                     const jp_image *to, struct tiling tiling) {
    return (struct resize_job){.from = surface_of(device, from),
                               .to = surface_of(device, to),
                               .width = to->width,
                               .height = to->height,
                               .tile_width = tiling.width,
                               .tile_height = tiling.height,
                               .tiles_across = divide_up(to->width, tiling.width),
                               .channels = channel_count(from)};
}

static struct job_launch launch_of(const struct device *device, const struct resize_job *job,
                                   const jp_image *from, const jp_image *to, enum kernel kernel) {
    return (struct job_launch){.kernel = kernel,
                               .source = plane_address(device, &from->planes[0]).buffer,
                               .target = plane_address(device, &to->planes[0]).buffer,
                               .groups = (uint64_t)job->tiles_across *
                                         divide_up(job->height, job->tile_height)};
}

/* Adds weights to the table, unless they are there already. */
static jp_status place_weights(struct resizer *resizer, uint32_t index, u32 *at) {
    struct weight_cache *cache = resizer->round.cache;
    struct cached_table *cached = cached_table(cache, index);
    if (cached->on_device.upload != cache->uploads) {
        TRY(table_add(resizer->jobs.table, cached_weights(cache, index),
                      table_bytes(&cached->table), &cached->on_device.at));
        cached->on_device.upload = cache->uploads;
    }
    *at = cached->on_device.at;
    return JP_OK;
}

static size_t value_bytes(const struct resize_task *task) {
    return task->values ? channel_count(&task->to) * sizeof(uint32_t[LEVEL_COUNT]) : 0;
}

static jp_status add_job(struct resizer *resizer, const struct resize_task *task,
                         struct resize_job *job, struct job_launch launch, uint32_t x_table,
                         uint32_t y_table) {
    TRY(place_weights(resizer, x_table, &job->x_table_at));
    TRY(place_weights(resizer, y_table, &job->y_table_at));
    if (job->to.sample_bytes > job->from.sample_bytes &&
        (resizer->values != task->values || resizer->value_bytes < value_bytes(task))) {
        TRY(table_add(resizer->jobs.table, task->values, value_bytes(task), &resizer->values_at));
        resizer->values = task->values, resizer->value_bytes = value_bytes(task);
    }
    job->values_at = resizer->values_at;
    return jobs_add(&resizer->jobs, job, launch);
}

/* Moves all but the lowest bits of the surface's address to the kernel's argument. */
static void rebase(struct surface *surface, u32 channels, void **buffer) {
    u64 base = surface->at[0] / ROOM_ALIGNMENT * ROOM_ALIGNMENT;
    for (u32 c = 0; c < channels; c++) surface->at[c] -= base;
    *buffer = (void *)(uintptr_t)base;
}

/* Where memory has pointers, a lone task's job does not depend on where its images lie. */
static struct job_launch plan_tiles(const struct device *device, const struct resize_task *task,
                                    size_t count, struct resize_job *job) {
    static const enum kernel BY_CHANNELS[] = {[1] = KERNEL_resize_gray_tiles,
                                              [2] = KERNEL_resize_pair_tiles,
                                              [3] = KERNEL_resize_color_tiles,
                                              [4] = KERNEL_resize_alpha_tiles};
    *job = job_between(device, &task->from, &task->to, tiling_of(task, count));
    job->vertical = task->vertical_first;
    job->premultiply = job->unpremultiply = task->premultiply;
    job->from_end = (u32)(job->from.at[0] % 4 + plane_span(&task->from, 0));
    struct job_launch launch =
        launch_of(device, job, &task->from, &task->to, BY_CHANNELS[job->channels]);
    if (count == 1 && !device->backend->has_handles) {
        rebase(&job->from, job->channels, &launch.source);
        rebase(&job->to, job->channels, &launch.target);
    }
    return launch;
}

static jp_status add_tiles(struct resizer *resizer, const struct resize_task *task) {
    struct resize_job job;
    struct job_launch launch = plan_tiles(resizer->device, task, resizer->round.count, &job);
    return add_job(resizer, task, &job, launch, task->x_table, task->y_table);
}

/* What the first pass gives. */
static jp_image middle_shape(const struct resize_task *task) {
    jp_image middle = task->from;
    if (task->vertical_first) middle.height = task->to.height;
    if (!task->vertical_first) middle.width = task->to.width;
    return middle;
}

size_t resize_middle_bytes(const struct resize_task *task) {
    jp_image middle = middle_shape(task);
    return fits_tiles(task) ? 0 : round_up(packed_size(&middle), MIDDLE_ALIGNMENT);
}

static jp_status add_pass(struct resizer *resizer, const struct resize_task *task, bool first,
                          size_t middle_at) {
    jp_image middle = middle_shape(task);
    const jp_plane *memory = &resizer->middles;
    middle = packed_image(&middle, JP_MEMORY_DEVICE, memory->data, memory->offset + middle_at);
    const jp_image *from = first ? &task->from : &middle, *to = first ? &middle : &task->to;
    uint32_t side = 1;
    while (side < lesser(to->width, RESIZE_THREADS / 4)) side *= 2;
    struct resize_job job =
        job_between(resizer->device, from, to, (struct tiling){side, RESIZE_THREADS / side});
    job.vertical = task->vertical_first == first;
    job.premultiply = task->premultiply && first, job.unpremultiply = task->premultiply && !first;
    job.maximum = peak_level(from);
    uint32_t table = job.vertical ? task->y_table : task->x_table;
    job.table_stride = (u32)table_stride(&cached_table(resizer->round.cache, table)->table);
    return add_job(resizer, task, &job,
                   launch_of(resizer->device, &job, from, to, KERNEL_resize_pass), table, table);
}

/* One pass of all the tasks whose passes run apart. */
static jp_status add_passes(struct resizer *resizer, bool first) {
    size_t at = 0;
    for (size_t i = 0; i < resizer->round.count; i++) {
        const struct resize_task *task = &resizer->round.tasks[i];
        if (fits_tiles(task)) continue;
        resizer->jobs.next_waits |= at == 0;
        TRY(add_pass(resizer, task, first, at));
        at += resize_middle_bytes(task);
    }
    return JP_OK;
}

static jp_status add_round(struct resizer *resizer) {
    const struct resize_batch *round = &resizer->round;
    size_t tiled = 0;
    for (size_t i = 0; i < round->count; i++) {
        if (!fits_tiles(&round->tasks[i])) continue;
        TRY(add_tiles(resizer, &round->tasks[i]));
        tiled++;
    }
    if (tiled == round->count) return JP_OK;
    TRY(add_passes(resizer, true));
    return add_passes(resizer, false);
}

static enum table_layout device_layout(const struct resize_task *task, bool first_pass) {
    return !fits_tiles(task) ? TABLE_PLAIN : first_pass ? TABLE_QUADS : TABLE_ALIGNED_QUADS;
}

void describe_lone_resize(const struct device *device, const struct resize_task *task,
                          struct lone_resize *lone) {
    memset(lone, 0, sizeof *lone);
    describe_weights(task, device_layout, lone->weights);
    plan_tiles(device, task, 1, &lone->job);
}

size_t resize_table_bytes(const struct resize_task *task) {
    struct weight_table tables[2];
    describe_weights(task, device_layout, tables);
    return table_room_for_data(table_bytes(&tables[0])) +
           table_room_for_data(table_bytes(&tables[1])) + table_room_for_data(value_bytes(task)) +
           table_room_for_jobs(2);
}

jp_status gpu_resize(struct table *table, struct resize_batch batch, jp_plane middles) {
    struct resizer resizer = {.device = table->target->device,
                              .jobs = {.table = table,
                                       .lists_lone_jobs = true,
                                       .job_size = sizeof(struct resize_job),
                                       .threads = RESIZE_THREADS},
                              .middles = middles};
    batch.cache->uploads++;
    while (batch.count) {
        TRY(weigh_next_round(&batch, device_layout, table->workspace->threads, &resizer.round));
        TRY(add_round(&resizer));
    }
    return jobs_launch(&resizer.jobs);
}
