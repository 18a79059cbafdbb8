#include "operations/slot_plan.h"

#include "base/sizes.h"
#include "kernels/portable.h"

static uint32_t scaled(uint32_t size, uint64_t side, uint32_t was) {
    return greater((uint32_t)min_size(side * size / was, TOO_LONG), 1);
}

/* The other side is rounded down, as by torchvision's Resize. */
static jp_rect resized(const jp_image *picture, const jp_tensor *slot,
                       const jp_load_options *options) {
    if (options->fit == JP_FIT_STRETCH) return (jp_rect){0, 0, slot->width, slot->height};
    uint32_t (*measure)(uint32_t, uint32_t) =
        options->fit == JP_FIT_SHORTER_SIDE ? lesser : greater;
    uint32_t (*opposite)(uint32_t, uint32_t) =
        options->fit == JP_FIT_SHORTER_SIDE ? greater : lesser;
    uint64_t side = options->side ? options->side : opposite(slot->width, slot->height);
    uint32_t was = measure(picture->width, picture->height);
    return (jp_rect){0, 0, scaled(picture->width, side, was), scaled(picture->height, side, was)};
}

/* Returns where the slot starts in the picture. As in torchvision's CenterCrop, a crop that would
 * start halfway through a pixel starts on the even one, and odd padding has more at the end. */
static int32_t centre(uint32_t size, uint32_t room) {
    if (size <= room) return -(int32_t)((room - size) / 2);
    uint32_t excess = size - room;
    return (int32_t)(excess / 2 + (excess % 4 == 3));
}

size_t plan_slot(const jp_image *picture, const jp_tensor *slot, const jp_load_options *options,
                 bool flip, jp_step steps[SLOT_STEPS]) {
    jp_rect size = resized(picture, slot, options);
    const uint8_t *padding = options->padding;
    bool is_gray = slot->format == JP_FORMAT_GRAY;
    steps[0] = (jp_step){JP_STEP_RESIZE, .width = size.width, .height = size.height};
    steps[1] = (jp_step){JP_STEP_CROP,
                         .fill = {padding[0], padding[is_gray ? 0 : 1], padding[is_gray ? 0 : 2]},
                         .x = centre(size.width, slot->width),
                         .y = centre(size.height, slot->height),
                         .width = slot->width,
                         .height = slot->height};
    steps[2] = (jp_step){.kind = JP_STEP_MIRROR_LEFT_RIGHT};
    return flip ? 3 : 2;
}
