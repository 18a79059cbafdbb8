#include "operations/thumbnail_plan.h"

#include <math.h>

/* Beyond any limit of pixels, and within 32 bits. */
static uint32_t side_of(double length) {
    return (uint32_t)fmin(fmax(round(length), 1), 1 << 30);
}

/* Without enlarging, a small picture still gets the size's shape. */
static struct thumbnail_plan crop_to_fill(double width, double height,
                                          const jp_thumbnail_size *size, bool enlarges) {
    double factor = fmax(size->width / width, size->height / height);
    double across = size->width / factor, down = size->height / factor;
    struct thumbnail_plan plan = {.width = size->width, .height = size->height};
    if (factor > 1 && !enlarges)
        across = plan.width = side_of(across), down = plan.height = side_of(down);
    double left = fmax((width - across) / 2, 0), top = fmax((height - down) / 2, 0);
    if (across == plan.width && down == plan.height) left = floor(left), top = floor(top);
    plan.box[0] = left, plan.box[2] = fmin(left + across, width);
    plan.box[1] = top, plan.box[3] = fmin(top + down, height);
    plan.placed = (jp_rect){0, 0, plan.width, plan.height};
    return plan;
}

struct thumbnail_plan plan_thumbnail(uint32_t width, uint32_t height, const jp_thumbnail_size *size,
                                     bool enlarges) {
    bool has_shape = size->width && size->height;
    if (has_shape && size->mode == JP_THUMBNAIL_CROP)
        return crop_to_fill(width, height, size, enlarges);
    double factor = size->percent > 0 ? size->percent / 100 : INFINITY;
    if (size->width) factor = fmin(factor, (double)size->width / width);
    if (size->height) factor = fmin(factor, (double)size->height / height);
    if (!enlarges) factor = fmin(factor, 1);
    jp_rect placed = {0, 0, side_of(width * factor), side_of(height * factor)};
    struct thumbnail_plan plan = {{0, 0, width, height}, placed, placed.width, placed.height};
    if (!has_shape || size->mode != JP_THUMBNAIL_PAD) return plan;
    plan.width = size->width, plan.height = size->height;
    plan.placed.x = (plan.width - placed.width) / 2,
    plan.placed.y = (plan.height - placed.height) / 2;
    return plan;
}

uint32_t scale_on_load(const jp_info *info, double shrinks_across, double shrinks_down) {
    uint32_t scale = info->codec == JP_CODEC_JPEG && info->process != JP_PROCESS_LOSSLESS ? 8 : 1;
    while (scale > 1 && fmin(shrinks_across, shrinks_down) < 2 * scale) scale /= 2;
    return scale;
}

/* The last pixel of a stored row or column may be only partly the picture's, and turning can bring
 * it to the front. */
void scale_box(double box[4], uint32_t width, uint32_t height, jp_orientation orientation,
               uint32_t scale) {
    /* A bit for each EXIF orientation in which that upright axis runs against the stored one. */
    enum {
        REVERSE_X = 1 << 2 | 1 << 3 | 1 << 6 | 1 << 7,
        REVERSE_Y = 1 << 3 | 1 << 4 | 1 << 7 | 1 << 8
    };
    for (unsigned i = 0; i < 4; i++) {
        bool is_reversed = (i % 2 ? REVERSE_Y : REVERSE_X) >> orientation & 1;
        uint32_t spare = (scale - (i % 2 ? height : width) % scale) % scale;
        box[i] = (box[i] + (is_reversed ? spare : 0)) / scale;
    }
}
