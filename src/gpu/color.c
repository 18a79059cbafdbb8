#include "gpu/color.h"

#include "image/format.h"

struct color_jobs begin_color_jobs(struct table *table) {
    return (struct color_jobs){
        .jobs = {.table = table, .job_size = sizeof(struct color_job), .threads = COLOR_THREADS}};
}

jp_status add_color_job(struct color_jobs *jobs, const jp_image *image,
                        const struct color_tables *tables) {
    const struct device *device = jobs->jobs.table->target->device;
    if (jobs->latest != tables)
        TRY(table_add(jobs->jobs.table, tables, sizeof *tables, &jobs->latest_at));
    jobs->latest = tables;
    struct color_job job = {.width = image->width,
                            .height = image->height,
                            .tiles_across = divide_up(image->width, COLOR_THREADS),
                            .tables_at = jobs->latest_at};
    for (unsigned c = 0; c < 3; c++) {
        struct channel_layout layout = channel_layout(image, c);
        const jp_plane *plane = &image->planes[layout.plane];
        job.at[c] = plane_address(device, plane).offset + layout.first_byte;
        job.pitch[c] = (uint32_t)plane->pitch, job.step = layout.step;
    }
    uint64_t groups = (uint64_t)job.tiles_across * divide_up(image->height, COLOR_ROWS);
    void *buffer = plane_address(device, image->planes).buffer;
    return jobs_add(&jobs->jobs, &job,
                    (struct job_launch){KERNEL_convert_colors, NULL, buffer, NULL, groups});
}
