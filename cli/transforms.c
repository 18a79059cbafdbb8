#include "transforms.h"

#include "support.h"

#include <math.h>

bool has_transforms(const options *call) {
    return call->resize.width || call->fit.width;
}

/* Of the two nearest sizes, the one whose shape is nearer the picture's: Pillow's `thumbnail`. */
static dimensions fit_within(dimensions box, const jp_image *image) {
    if (image->width <= box.width && image->height <= box.height)
        return (dimensions){image->width, image->height};
    double aspect = (double)image->width / image->height, width = box.width, height = box.height;
    if (width / height >= aspect) {
        double less = floor(height * aspect), more = ceil(height * aspect);
        width = fabs(aspect - less / height) <= fabs(aspect - more / height) ? less : more;
    } else {
        double less = fmax(floor(width / aspect), 1), more = ceil(width / aspect);
        height = fabs(aspect - width / less) <= fabs(aspect - width / more) ? less : more;
    }
    return (dimensions){(uint32_t)fmax(width, 1), (uint32_t)height};
}

static bool shape_resize(const step_batch *work, const picture *item, jp_image *to) {
    const options *call = work->call;
    dimensions size = call->fit.width ? fit_within(call->fit, to) : call->resize;
    to->width = size.width, to->height = size.height;
    return size.width && (size.width != item->image.width || size.height != item->image.height);
}

static jp_status run_resize(const step_batch *work) {
    jp_resize_options chosen = {.struct_size = sizeof chosen,
                                .filter = work->call->filter,
                                .no_antialias = work->call->no_antialias};
    return jp_resize(work->stream, work->from, work->to, NULL, work->count, &chosen);
}

const step resize_step = {shape_resize, run_resize};
