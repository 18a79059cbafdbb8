/* Converts pictures to sRGB where they lie. The tables stay in the cache. */
#include "color/job.h"
#include "job_list.h"

JOB_KERNEL(convert_colors, COLOR_THREADS, 4, struct color_job) {
    u32 group;
    struct color_job job = THIS_JOB(struct color_job, &group);
    GLOBAL const struct color_tables *tables = JOB_DATA(struct color_tables, job.tables_at);
    u32 x = group % job.tiles_across * COLOR_THREADS + thread_index();
    u32 top = group / job.tiles_across * COLOR_ROWS;
    u32 end = x < job.width ? lesser(top + COLOR_ROWS, job.height) : 0;
    NO_UNROLL for (u32 y = top; y < end; y++) {
        i32 light[3];
        UNROLL for (u32 c = 0; c < 3; c++) {
            light[c] = tables->light[c][target[job.at[c] + (u64)y * job.pitch[c] + x * job.step]];
        }
        UNROLL for (u32 c = 0; c < 3; c++) {
            GLOBAL const i32 *row = tables->matrix[c];
            target[job.at[c] + (u64)y * job.pitch[c] + x * job.step] =
                tables->levels[mixed_light(light[0], light[1], light[2], row[0], row[1], row[2])];
        }
    }
}
