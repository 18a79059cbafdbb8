/* Checks a batch to encode, sends each image down its route, and gives files their memory. */
#include "gpu/encode/encode.h"

#include "api/context.h"
#include "image/check.h"
#include "image/format.h"
#include "jpeg/icc.h"

/* Preparing an order takes a fraction of a microsecond. */
enum { ORDERS_PER_TURN = 128 };

struct batch {
    jp_stream *stream;
    const jp_image *images;
    jp_file *files;
    const jp_encoding *encodings;
    jp_result *results;
    size_t count;
    jp_route route;
};

size_t jp_read_icc_profile(const void *data, size_t size, void *profile, size_t capacity) {
    struct icc_profile found;
    struct sink measure = {0};
    find_icc_profile(&found, data, size);
    join_icc_profile(&measure, &found, SIZE_MAX);
    if (measure.size <= capacity) join_icc_profile(&(struct sink){profile, 0}, &found, SIZE_MAX);
    return measure.size;
}

jp_status jp_encode_bound(const jp_image *image, const jp_encoding *encoding, uint64_t *capacity) {
    struct order order;
    if (!capacity) return FAIL(JP_ERROR_ARGUMENT, "the place for the capacity is null");
    TRY(prepare_order(&order, image, encoding));
    *capacity = largest_file_size(&order);
    return JP_OK;
}

static jp_status provide_room(jp_stream *stream, jp_file *file, size_t size) {
    if (!file->data) return stream_alloc_file(stream, file, size);
    if (size <= file->capacity) return JP_OK;
    file->size = size;
    return FAIL(JP_ERROR_LIMIT, "the file needs %zu bytes, but its capacity is %zu", size,
                file->capacity);
}

static bool claim_file(void *stream, struct order *order, size_t size) {
    bool wanted = !order->file->data;
    jp_status status = provide_room(stream, order->file, size);
    order->done = true;
    if (status < 0) {
        set_result(order->result, status, jp_last_error());
        return false;
    }
    order->allocated = wanted, order->file->size = size;
    return true;
}

static jp_status check_file(const jp_file *file) {
    if ((unsigned)file->memory > JP_MEMORY_PINNED) {
        return FAIL(JP_ERROR_ARGUMENT, "the file's %d is not a kind of memory", (int)file->memory);
    }
    if (file->offset > PTRDIFF_MAX / 2) {
        return FAIL(JP_ERROR_ARGUMENT, "the file's offset is beyond any memory");
    }
    return check_reserved(file->reserved, sizeof file->reserved, "jp_file");
}

static jp_status choose_route(const struct batch *batch, struct order *order) {
    bool has_device = batch->stream->context->device, progressive = order->encoding->progressive;
    jp_route route = batch->route;
    if (route == JP_ROUTE_AUTO) {
        route = !has_device ? JP_ROUTE_CPU : progressive ? JP_ROUTE_HYBRID : JP_ROUTE_GPU;
    }
    order->result->route = route;
    if (route != JP_ROUTE_CPU && !has_device) {
        return FAIL(JP_ERROR_UNSUPPORTED, "the %s route needs a CUDA or OpenCL device",
                    jp_route_name(route));
    }
    if (route == JP_ROUTE_GPU && progressive) {
        return FAIL(JP_ERROR_UNSUPPORTED, "progressive files take the hybrid or the cpu route");
    }
    return JP_OK;
}

static jp_status check_order(const struct batch *batch, struct order *order, size_t index) {
    const jp_image *image = &batch->images[index];
    uint64_t limit = batch->stream->context->max_pixels;
    TRY(check_file(order->file));
    TRY(prepare_order(order, image, batch->encodings ? &batch->encodings[index] : NULL));
    if ((uint64_t)image->width * image->height > limit) {
        return FAIL(JP_ERROR_LIMIT, "%ux%u is over the limit of %llu pixels", image->width,
                    image->height, (unsigned long long)limit);
    }
    TRY(check_image(image));
    return choose_route(batch, order);
}

static void prepare_one(void *argument, size_t index) {
    const struct batch *batch = argument;
    struct order *order = (struct order *)batch->stream->orders.items + index;
    *order = (struct order){.file = &batch->files[index], .result = &batch->results[index]};
    *order->result = (jp_result){0};
    order->file->size = 0;
    jp_status status = check_order(batch, order, index);
    if (status < 0) set_result(order->result, status, jp_last_error());
}

static jp_status check_file_memory(struct device *device, const jp_file *file,
                                   struct allocation *known) {
    if (!device || file->memory != JP_MEMORY_DEVICE || !file->data || !file->capacity) return JP_OK;
    struct address at = device->backend->address(file->data, file->offset);
    if (check_device_span(device, at, file->capacity, known) == JP_OK) return JP_OK;
    return FAIL(JP_ERROR_ARGUMENT, "the file's room does not lie in this device's memory");
}

static void check_memory(const struct batch *batch) {
    struct device *device = batch->stream->context->device;
    struct allocation of_images = {0}, of_files = {0};
    for (size_t i = 0; i < batch->count; i++) {
        if (batch->results[i].status < 0) continue;
        jp_status status = check_image_memory(device, &batch->images[i], &of_images);
        if (status == JP_OK) status = check_file_memory(device, &batch->files[i], &of_files);
        if (status < 0) set_result(&batch->results[i], status, jp_last_error());
    }
}

static struct orders awaiting(const struct batch *batch, jp_route route) {
    jp_stream *stream = batch->stream;
    struct orders orders = {&stream->engine, stream->chosen_orders.items, 0, route, claim_file,
                            stream};
    for (size_t i = 0; i < batch->count; i++) {
        struct order *order = (struct order *)stream->orders.items + i;
        if (!order->done && order->result->status >= 0 && order->result->route == route) {
            orders.list[orders.count++] = order;
        }
    }
    return orders;
}

/* For a device that cannot run one of the kernels. Files that it has begun start afresh. */
static void leave_to_host(const struct orders *orders) {
    engine_recover(orders->engine);
    for (size_t i = 0; i < orders->count; i++) {
        struct order *order = orders->list[i];
        if (order->result->status < 0) continue;
        if (order->allocated) jp_file_free(order->file);
        free(order->coded);
        order->coded = NULL, order->allocated = order->done = false;
        order->result->route = JP_ROUTE_CPU;
        set_result(order->result, JP_OK, jp_last_error());
    }
}

static jp_status run_routes(const struct batch *batch) {
    /* The gpu route's second turn is for scans that overflowed in its first. */
    static const jp_route TURNS[] = {JP_ROUTE_GPU, JP_ROUTE_GPU, JP_ROUTE_HYBRID};
    TRY(queue_wait(&batch->stream->engine.queue));
    for (size_t i = 0; i < COUNT_OF(TURNS); i++) {
        struct orders turn = awaiting(batch, TURNS[i]);
        bool by_name = batch->route != JP_ROUTE_AUTO;
        jp_status status = encode_on_device(&turn, by_name, &batch->stream->encoding_parts);
        if (status == JP_ERROR_UNSUPPORTED && !by_name) {
            leave_to_host(&turn);
        } else if (status < 0) {
            return status;
        }
    }
    struct orders orders = awaiting(batch, JP_ROUTE_CPU);
    return encode_on_host(&orders);
}

static jp_status encode_batch(struct batch *batch) {
    jp_stream *stream = batch->stream;
    run_loop(&stream->context->threads, prepare_one, batch, batch->count, ORDERS_PER_TURN);
    check_memory(batch);
    jp_status failure = run_routes(batch);
    if (failure < 0) engine_recover(&stream->engine);
    for (size_t i = 0; i < batch->count; i++) {
        struct order *order = (struct order *)stream->orders.items + i;
        if (failure < 0 && order->result->status >= 0) {
            set_result(order->result, failure, jp_last_error());
            order->file->size = 0;
        }
        if (order->result->status >= 0) continue;
        free(order->coded);
        if (order->allocated) jp_file_free(order->file);
    }
    return first_failure(batch->results, batch->count, "image");
}

static jp_status check_call(struct batch *batch, const jp_encode_options *given) {
    jp_encode_options options;
    if (!batch->stream || (batch->count && (!batch->images || !batch->files || !batch->results))) {
        return FAIL(JP_ERROR_ARGUMENT, "the stream or an array is null");
    }
    TRY(read_options(&options, sizeof options, SIZE_THROUGH(jp_encode_options, reserved), given));
    TRY(check_reserved(options.reserved, sizeof options.reserved, "jp_encode_options"));
    batch->route = options.route;
    if ((unsigned)options.route > JP_ROUTE_HYBRID) {
        return FAIL(JP_ERROR_ARGUMENT, "%d is not a route for encoding", (int)options.route);
    }
    TRY(array_reserve(&batch->stream->orders, batch->count, sizeof(struct order)));
    return array_reserve(&batch->stream->chosen_orders, batch->count, sizeof(struct order *));
}

jp_status jp_encode(jp_stream *stream, const jp_image *images, jp_file *files,
                    const jp_encoding *encodings, jp_result *results, size_t count,
                    const jp_encode_options *options) {
    struct batch batch = {stream, images, files, encodings, results, count, JP_ROUTE_AUTO};
    jp_status status = check_call(&batch, options);
    if (status < 0 || !count) return fail_results(results, count, status);
    stream_enter(stream);
    status = encode_batch(&batch);
    stream_leave(stream);
    return status;
}
