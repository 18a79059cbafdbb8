/* Allocating, slicing and copying images. */
#include "api/call.h"
#include "gpu/copy.h"
#include "image/check.h"
#include "image/format.h"
#include "image/turn.h"

jp_status jp_image_alloc(jp_stream *stream, jp_image *image) {
    if (!stream) return FAIL(JP_ERROR_ARGUMENT, "the stream is null");
    TRY(check_shape(image));
    call_begin(stream->context, "jetpeg: jp_image_alloc");
    return call_end(stream->context, pool_alloc_image(stream, image, true));
}

void jp_image_free(jp_image *image) {
    if (image) pool_free_image(image, false);
}

jp_status jp_image_region(const jp_image *image, jp_rect rect, jp_image *region) {
    TRY(check_image(image));
    if (!region) return FAIL(JP_ERROR_ARGUMENT, "the place for the region is null");
    if (!rect_fits(rect, image->width, image->height)) {
        return FAIL(JP_ERROR_ARGUMENT, "the region %ux%u+%u+%u is empty or outside the %ux%u image",
                    rect.width, rect.height, rect.x, rect.y, image->width, image->height);
    }
    for (unsigned i = 0; i < plane_count(image); i++) {
        struct plane_shape shape = plane_shape(image, i);
        if (rect.x % shape.subsample_x || rect.y % shape.subsample_y) {
            return FAIL(JP_ERROR_ARGUMENT, "the region's corner splits a sample of plane %u", i);
        }
    }
    *region = image_part(image, rect);
    return JP_OK;
}

static jp_status copy_checked(jp_stream *stream, const jp_image *from, const jp_image *to) {
    struct allocation known = {0};
    TRY(check_image_memory(stream->context->device, from, &known));
    TRY(check_image_memory(stream->context->device, to, &known));
    TRY(queue_refuse_capture(&stream->queue));
    TRY(copy_image(&stream->queue, from, to));
    bool waits = from->memory == JP_MEMORY_HOST || to->memory == JP_MEMORY_HOST;
    return waits ? queue_wait(&stream->queue) : JP_OK;
}

jp_status jp_image_copy(jp_stream *stream, const jp_image *from, const jp_image *to) {
    if (!stream) return FAIL(JP_ERROR_ARGUMENT, "the stream is null");
    TRY(check_image(from));
    TRY(check_image(to));
    TRY(check_same_size(from, to));
    TRY(check_same_format(from, to));
    call_begin(stream->context, "jetpeg: jp_image_copy");
    return call_end(stream->context, copy_checked(stream, from, to));
}
