/* Converting to sRGB while decoding. The host does it row by row, and the device after painting. */
#include "color/cache.h"
#include "gpu/color.h"
#include "image/format.h"
#include "pipeline/context.h"
#include "pipeline/decode.h"

jp_status choose_colors(struct decode_task *task, const jp_image *image) {
    const jp_decode_options *options = &decode_request_of(task)->options;
    const struct header *header = &task->decoding.header;
    if (options->color != JP_COLORS_SRGB) return JP_OK;
    if (!task->colors) {
        struct view file = {header->reader.data, header->reader.size};
        TRY(find_transform(&task->task.request->context->colors, file, &header->info,
                           &task->colors));
    }
    if (!task->colors) return JP_OK;
    if (task->colors->problem && options->strict)
        return FAIL(JP_ERROR_DAMAGED, "%s", task->colors->problem);
    if (task->colors->method == COLORS_STAY) return JP_OK;
    task->decoding.colors = task->colors;
    if (format_of(image->format)->model != MODEL_YUV) return JP_OK;
    return FAIL(JP_ERROR_UNSUPPORTED, "converting to sRGB needs a grey or RGB output");
}

jp_status check_colors_for_device(const struct decoding *decoding) {
    const jp_image *image = decoding->image;
    if (!decoding->colors) return JP_OK;
    if (decoding->colors->method == COLORS_BY_GRID) {
        return FAIL(JP_ERROR_UNSUPPORTED,
                    "a colour profile of tables, such as CMYK's, is applied on the host");
    }
    if (format_of(image->format)->model == MODEL_RGB && image->sample == JP_SAMPLE_U8 &&
        bit_depth(image) == 8)
        return JP_OK;
    return FAIL(JP_ERROR_UNSUPPORTED, "only 8-bit RGB is converted to sRGB on the device");
}

size_t color_room(const struct decoding *decoding) {
    return decoding->colors ? round_up(color_table_bytes(), ROOM_ALIGNMENT) : 0;
}

/* Its table lies before the destination's, which is at the workspace's end. */
jp_status convert_canvases(struct part *part, struct queue *painter) {
    size_t own = 0, after = 0;
    for (const struct task *task = part->tasks.first; task; task = task->next) {
        own += color_room(&((const struct decode_task *)task)->decoding);
        after += ((const struct decode_task *)task)->table_bytes;
    }
    if (!own) return JP_OK;
    struct table table = table_at_end(&part->workspace, own + after);
    table.size = own, table.target = painter;
    struct color_jobs jobs = begin_color_jobs(&table);
    for (const struct task *task = part->tasks.first; task; task = task->next) {
        const struct decode_task *each = (const struct decode_task *)task;
        if (each->decoding.colors)
            TRY(add_color_job(&jobs, &each->plan.canvas, &each->decoding.colors->tables));
    }
    return jobs_launch(&jobs.jobs);
}

void conclude_colors(struct decode_task *task) {
    if (task->colors && task->colors->problem && task->task.result.status == JP_OK)
        set_result(&task->task.result, JP_WARNING, task->colors->problem);
    release_transform(task->colors);
}
