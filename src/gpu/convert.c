#include "gpu/convert.h"

#include "image/format.h"

/* The level tables that were last added to the jobs. */
struct added_tables {
    jp_sample sample; /* U8 if there are none */
    uint32_t offset;
};

static jp_status provide_tables(struct table *table, const jp_convert_options *options,
                                jp_sample sample, struct added_tables *added) {
    if (added->sample == sample) return JP_OK;
    struct level_tables levels;
    fill_level_tables(&levels, options, sample);
    added->sample = sample;
    return table_add(table, &levels, sizeof levels, &added->offset);
}

/* Returns the planes' buffer. */
static void *find_planes(const struct device *device, const jp_image *image, uint64_t *offsets) {
    for (unsigned i = 0; i < plane_count(image); i++)
        offsets[i] = plane_address(device, &image->planes[i]).offset;
    return plane_address(device, image->planes).buffer;
}

jp_status convert_on_device(const struct convert_call *call, struct table *table, size_t first,
                            size_t end) {
    struct jobs jobs = {
        .table = table, .job_size = sizeof(struct convert_job), .threads = CONVERT_THREADS};
    struct added_tables tables = {.sample = JP_SAMPLE_U8};
    for (size_t i = first; i < end; i++) {
        uint64_t from[JP_MAX_PLANES], to[JP_MAX_PLANES];
        struct job_launch launch = {.kernel = KERNEL_convert_tiles,
                                    .source =
                                        find_planes(table->target->device, &call->from[i], from),
                                    .target = find_planes(table->target->device, &call->to[i], to)};
        struct convert_job job = plan_conversion(call, i, from, to);
        if (job.to_bytes > job.from_bytes)
            TRY(provide_tables(table, &call->options, call->to[i].sample, &tables));
        job.tables = tables.offset;
        launch.groups = (uint64_t)job.tiles_across * divide_up(job.height, CONVERT_TILE_HEIGHT);
        TRY(jobs_add(&jobs, &job, launch));
    }
    return jobs_launch(&jobs);
}
