/* Converts 8-bit RGB images of any layout to sRGB, in place. */
#ifndef JP_GPU_COLOR_H
#define JP_GPU_COLOR_H

#include "gpu/operation.h"
#include "kernels/color/job.h"

struct color_jobs {
    struct jobs jobs;
    const struct color_tables *latest; /* that were added to the table */
    uint32_t latest_at;
};

static inline size_t color_table_bytes(void) {
    return table_room_for_data(sizeof(struct color_tables)) + table_room_for_jobs(1);
}

/* They end with jobs_launch. */
struct color_jobs begin_color_jobs(struct table *table);

jp_status add_color_job(struct color_jobs *jobs, const jp_image *image,
                        const struct color_tables *tables);

#endif
