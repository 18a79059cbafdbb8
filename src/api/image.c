/* Allocating, slicing and copying images. */
#include <string.h>

#include "api/context.h"
#include "gpu/copy.h"
#include "image/check.h"
#include "image/format.h"
#include "image/turn.h"

enum { ROW_ALIGNMENT = 64 };

jp_status stream_alloc_image(jp_stream *stream, jp_image *image) {
    TRY(check_shape(image));
    if (image->planes[0].data || image->owner) {
        return FAIL(JP_ERROR_ARGUMENT, "the image already has memory");
    }
    jp_image made = *image;
    size_t size = 0;
    for (unsigned i = 0; i < plane_count(image); i++) {
        jp_extent extent = jp_image_extent(image, i);
        jp_plane *plane = &made.planes[i];
        if (!plane->pitch) {
            plane->pitch = round_up(extent.row_bytes, ROW_ALIGNMENT);
            size = round_up(size, ROW_ALIGNMENT);
        }
        plane->offset = size;
        size += plane->pitch * extent.rows;
    }
    struct piece piece;
    TRY(pool_take(&stream->pools[image->memory], size, &piece));
    for (unsigned i = 0; i < plane_count(image); i++) {
        jp_plane *plane = &made.planes[i];
        plane->data = piece.is_handle ? piece.data : (uint8_t *)piece.data + plane->offset;
        plane->offset = piece.is_handle ? piece.offset + plane->offset : 0;
    }
    made.owner = piece.slab;
    *image = made;
    return JP_OK;
}

jp_status jp_image_alloc(jp_stream *stream, jp_image *image) {
    if (!stream) return FAIL(JP_ERROR_ARGUMENT, "the stream is null");
    stream_enter(stream);
    jp_status status = stream_alloc_image(stream, image);
    stream_leave(stream);
    return status;
}

void jp_image_free(jp_image *image) {
    if (!image || !image->owner) return;
    pool_give_back(image->owner, image->planes[0].data, image->planes[0].offset);
    memset(image->planes, 0, sizeof image->planes);
    image->owner = NULL;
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
    TRY(copy_image(&stream->engine.queue, from, to));
    bool waits = from->memory == JP_MEMORY_HOST || to->memory == JP_MEMORY_HOST;
    return waits ? queue_wait(&stream->engine.queue) : JP_OK;
}

jp_status jp_image_copy(jp_stream *stream, const jp_image *from, const jp_image *to) {
    if (!stream) return FAIL(JP_ERROR_ARGUMENT, "the stream is null");
    TRY(check_image(from));
    TRY(check_image(to));
    TRY(check_same_size(from, to));
    TRY(check_same_format(from, to));
    stream_enter(stream);
    jp_status status = copy_checked(stream, from, to);
    stream_leave(stream);
    return status;
}
