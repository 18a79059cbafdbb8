#include "api/call.h"

#include "base/trace.h"
#include "image/format.h"
#include "operations/axis.h"

void call_begin(jp_context *context, const char *name) {
    trace_begin(name);
    device_enter(context->device);
}

jp_status call_end(jp_context *context, jp_status status) {
    device_leave(context->device);
    trace_end();
    return status;
}

jp_status check_ending(struct ending ending) {
    if (!ending.request) return FAIL(JP_ERROR_ARGUMENT, "the place for the request is null");
    *ending.request = NULL;
    return JP_OK;
}

jp_status check_decoding_route(jp_route route) {
    if ((unsigned)route <= JP_ROUTE_HARDWARE) return JP_OK;
    return FAIL(JP_ERROR_ARGUMENT, "%d is not a route", (int)route);
}

jp_status check_colors(jp_colors colors) {
    if ((unsigned)colors <= JP_COLORS_SRGB) return JP_OK;
    return FAIL(JP_ERROR_ARGUMENT, "%d is not a choice of colours", (int)colors);
}

jp_status read_decode_options(jp_decode_options *options, const jp_decode_options *given) {
    TRY(read_options(options, sizeof *options, SIZE_THROUGH(jp_decode_options, reserved), given));
    TRY(check_decoding_route(options->route));
    TRY(check_colors(options->color));
    TRY(check_reserved(options->more_reserved, sizeof options->more_reserved, "jp_decode_options"));
    return check_reserved(options->reserved, sizeof options->reserved, "jp_decode_options");
}

jp_status check_filter_and_order(jp_filter filter, jp_pass_order order) {
    if (!is_resize_filter(filter))
        return FAIL(JP_ERROR_ARGUMENT, "%d is not a filter", (int)filter);
    if ((unsigned)order <= JP_PASS_ORDER_PILLOW_12) return JP_OK;
    return FAIL(JP_ERROR_ARGUMENT, "%d is not an order of passes", (int)order);
}

jp_status add_footprints(struct array *list, size_t *count, const struct device *device,
                         const jp_image *image, bool written, size_t owner) {
    TRY(array_reserve(list, *count + JP_MAX_PLANES, sizeof(struct footprint)));
    for (unsigned i = 0; i < plane_count(image); i++) {
        const jp_plane *plane = &image->planes[i];
        struct address at = plane_address(image->memory == JP_MEMORY_DEVICE ? device : NULL, plane);
        ((struct footprint *)list->items)[(*count)++] =
            (struct footprint){.buffer = (uintptr_t)at.buffer,
                               .begin = at.offset,
                               .end = at.offset + plane_span(image, i),
                               .pitch = plane->pitch,
                               .row_bytes = jp_image_extent(image, i).row_bytes,
                               .written = written,
                               .owner = owner};
    }
    return JP_OK;
}
