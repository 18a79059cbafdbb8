#include "api/operation.h"

#include "image/check.h"
#include "image/format.h"
#include "image/overlap.h"

enum role { SOURCE, DESTINATION, X_MAP, Y_MAP, ROLE_COUNT };

static const char *const ROLE_NAMES[] = {"source", "destination", "x map", "y map"};

static unsigned role_count(const struct operation *operation) {
    return operation->maps ? ROLE_COUNT : X_MAP;
}

static const jp_image *image_in_role(const struct operation *operation, size_t index,
                                     unsigned role) {
    if (role == SOURCE) return &operation->from[index];
    return role == DESTINATION ? &operation->to[index] : &operation->maps[2 * index + role - X_MAP];
}

static jp_status check_operand(struct device *device, const jp_image *image,
                               struct allocation *known) {
    TRY(check_image(image));
    if (device && image->memory != JP_MEMORY_DEVICE) {
        return FAIL(JP_ERROR_ARGUMENT, "the image is in host memory and the stream is a device's: "
                                       "move it with jp_image_copy, or use a CPU context");
    }
    return check_image_memory(device, image, known);
}

static jp_status check_pair(const struct operation *operation, size_t index) {
    const jp_image *from = &operation->from[index], *to = &operation->to[index];
    if (operation->rules & SAME_SIZE) TRY(check_same_size(from, to));
    if (operation->rules & SAME_FORMAT) TRY(check_same_format(from, to));
    return operation->check(operation, index);
}

static jp_status check_images(struct device *device, const struct operation *operation) {
    struct allocation known[ROLE_COUNT] = {0};
    for (size_t i = 0; i < operation->count; i++) {
        for (unsigned role = 0; role < role_count(operation); role++) {
            jp_status status =
                check_operand(device, image_in_role(operation, i, role), &known[role]);
            if (status < 0) return blame(status, ROLE_NAMES[role], i);
        }
        jp_status status = check_pair(operation, i);
        if (status < 0) return blame(status, "image", i);
    }
    return JP_OK;
}

static size_t list_footprints(const struct device *device, const jp_image *image, size_t owner,
                              struct footprint *list) {
    for (unsigned i = 0; i < plane_count(image); i++) {
        const jp_plane *plane = &image->planes[i];
        struct address at = plane_address(device, plane);
        list[i] = (struct footprint){.buffer = (uintptr_t)at.buffer,
                                     .begin = at.offset,
                                     .end = at.offset + plane_span(image, i),
                                     .pitch = plane->pitch,
                                     .row_bytes = jp_image_extent(image, i).row_bytes,
                                     .written = owner % ROLE_COUNT == DESTINATION,
                                     .owner = owner};
    }
    return plane_count(image);
}

static bool is_in_place(const struct device *device, const struct operation *operation,
                        size_t index) {
    const jp_image *from = &operation->from[index], *to = &operation->to[index];
    bool same = operation->rules & IN_PLACE;
    for (unsigned i = 0; same && i < plane_count(from); i++) {
        struct address a = plane_address(device, &from->planes[i]);
        struct address b = plane_address(device, &to->planes[i]);
        same = a.buffer == b.buffer && a.offset == b.offset &&
               from->planes[i].pitch == to->planes[i].pitch;
    }
    return same;
}

static jp_status check_overlap(jp_stream *stream, const struct operation *operation) {
    size_t count = 0, pair[2];
    for (size_t i = 0; i < operation->count; i++) {
        TRY(array_reserve(&stream->footprints, count + (size_t)ROLE_COUNT * JP_MAX_PLANES,
                          sizeof(struct footprint)));
        struct footprint *list = stream->footprints.items;
        bool in_place = is_in_place(stream->context->device, operation, i);
        for (unsigned role = in_place ? DESTINATION : SOURCE; role < role_count(operation);
             role++) {
            count += list_footprints(stream->context->device, image_in_role(operation, i, role),
                                     i * ROLE_COUNT + role, list + count);
        }
    }
    if (!find_overlap(stream->footprints.items, count, pair)) return JP_OK;
    if (pair[0] == pair[1]) {
        return FAIL(JP_ERROR_ARGUMENT, "the planes of destination %zu overlap",
                    pair[0] / ROLE_COUNT);
    }
    return FAIL(JP_ERROR_ARGUMENT, "%s %zu and %s %zu overlap", ROLE_NAMES[pair[0] % ROLE_COUNT],
                pair[0] / ROLE_COUNT, ROLE_NAMES[pair[1] % ROLE_COUNT], pair[1] / ROLE_COUNT);
}

static jp_status check_and_run(jp_stream *stream, const struct operation *operation) {
    jp_context *context = stream->context;
    TRY(check_images(context->device, operation));
    TRY(check_overlap(stream, operation));
    if (!context->device) return operation->run_on_cpu(operation, &context->threads);
    jp_status status = operation->run_on_device(operation, &stream->engine);
    if (status < 0) engine_recover(&stream->engine);
    return status;
}

jp_status run_operation(jp_stream *stream, const struct operation *operation) {
    if (!stream || (operation->count && (!operation->from || !operation->to))) {
        return FAIL(JP_ERROR_ARGUMENT, "the stream or an array of images is null");
    }
    if (!operation->count) return JP_OK;
    stream_enter(stream);
    jp_status status = check_and_run(stream, operation);
    stream_leave(stream);
    return status;
}
