#include "api/operation.h"

#include "image/check.h"
#include "image/format.h"
#include "pipeline/part.h"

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

static jp_status check_overlap(const struct device *device, const struct operation *operation,
                               struct array *list) {
    size_t count = 0, pair[2];
    for (size_t i = 0; i < operation->count; i++) {
        for (unsigned role = is_in_place(device, operation, i) ? DESTINATION : SOURCE;
             role < role_count(operation); role++) {
            TRY(add_footprints(list, &count, device, image_in_role(operation, i, role),
                               role == DESTINATION, i * ROLE_COUNT + role));
        }
    }
    if (!find_overlap(list->items, count, pair)) return JP_OK;
    if (pair[0] == pair[1]) {
        return FAIL(JP_ERROR_ARGUMENT, "the planes of destination %zu overlap",
                    pair[0] / ROLE_COUNT);
    }
    return FAIL(JP_ERROR_ARGUMENT, "%s %zu and %s %zu overlap", ROLE_NAMES[pair[0] % ROLE_COUNT],
                pair[0] / ROLE_COUNT, ROLE_NAMES[pair[1] % ROLE_COUNT], pair[1] / ROLE_COUNT);
}

size_t one_job_a_plane(const struct operation *operation, size_t index) {
    return plane_count(&operation->from[index]);
}

static struct need need_of(const void *call, size_t index) {
    const struct operation *operation = call;
    size_t jobs = operation->count_jobs(operation, index);
    size_t data = operation->count_data ? operation->count_data(operation, index) : 0;
    if (jobs == 1 && operation->count == 1) jobs = 0;
    return (struct need){.work.device = table_room_for_jobs(jobs) + table_room_for_data(data)};
}

static jp_status run_images(const void *call, struct part *part, struct table *table, size_t first,
                            size_t end) {
    const struct operation *operation = call;
    if (part->context->device) return operation->run_on_device(operation, table, first, end);
    operation->run_on_cpu(operation, &part->context->threads);
    return JP_OK;
}

static jp_status check_and_run(jp_stream *stream, const struct operation *operation) {
    struct device *device = stream->context->device;
    struct array footprints = {0};
    TRY(check_images(device, operation));
    jp_status status = check_overlap(device, operation, &footprints);
    free(footprints.items);
    TRY(status);
    if (operation->run) return operation->run(operation, stream);
    return run_items(stream, &(struct items){operation, operation->count, need_of, run_images});
}

jp_status run_operation(jp_stream *stream, const struct operation *operation) {
    if (!stream || (operation->count && (!operation->from || !operation->to))) {
        return FAIL(JP_ERROR_ARGUMENT, "the stream or an array of images is null");
    }
    if (!operation->count) return JP_OK;
    call_begin(stream->context, "jetpeg: an operation");
    return call_end(stream->context, check_and_run(stream, operation));
}
