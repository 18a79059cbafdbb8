#include "operations/slot_plan.h"

#include "operations/resize_task.h"

/* The other side is rounded down, as by torchvision's Resize. */
static jp_rect resized(const jp_image *picture, const jp_image *slot,
                       const jp_load_options *options) {
    if (options->fit == JP_FIT_STRETCH) return (jp_rect){0, 0, slot->width, slot->height};
    uint32_t (*measure)(uint32_t, uint32_t) =
        options->fit == JP_FIT_SHORTER_SIDE ? lesser : greater;
    uint32_t (*opposite)(uint32_t, uint32_t) =
        options->fit == JP_FIT_SHORTER_SIDE ? greater : lesser;
    uint64_t side = options->side ? options->side : opposite(slot->width, slot->height);
    uint32_t was = measure(picture->width, picture->height);
    return (jp_rect){0, 0, greater((uint32_t)(side * picture->width / was), 1),
                     greater((uint32_t)(side * picture->height / was), 1)};
}

/* Returns where the kept outputs start in the slot. As in torchvision's CenterCrop, a crop that
 * would start halfway through a pixel starts on the even one, and odd padding has more at the end.
 */
static uint32_t centre(struct axis *axis, uint32_t room) {
    if (axis->count <= room) return (room - axis->count) / 2;
    uint32_t excess = axis->count - room;
    axis_keep(axis, (struct span){excess / 2 + (excess % 4 == 3), room});
    return 0;
}

struct slot_plan plan_slot(const jp_image *picture, const jp_image *slot,
                           const jp_load_options *options, bool flip) {
    uint32_t width = picture->width, height = picture->height;
    jp_rect size = resized(picture, slot, options);
    jp_filter filter = options->filter ? options->filter : JP_FILTER_BILINEAR;
    struct slot_plan plan = {
        .x = axis_of_box(width, 0, (float)width, size.width, filter, !options->no_antialias),
        .y = axis_of_box(height, 0, (float)height, size.height, filter, !options->no_antialias),
        .vertical_first =
            goes_vertical_first(options->pass_order, width, height, size.width, size.height)};
    uint32_t left = centre(&plan.x, slot->width), top = centre(&plan.y, slot->height);
    plan.x.reversed = flip;
    plan.placed =
        (jp_rect){flip ? slot->width - left - plan.x.count : left, top, plan.x.count, plan.y.count};
    plan.needed = narrow_source(&plan.x, &plan.y);
    return plan;
}
