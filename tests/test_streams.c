/* Order on the caller's stream. */
#include <string.h>

#include "support/call.h"
#include "support/kinds.h"
#include "support/native.h"
#include "support/opencl.h"
#include "support/operands.h"

static void assert_holds(jp_stream *stream, const jp_image *image, const jp_image *expected,
                         const char *label) {
    jp_image actual = pixels_download(stream, image);
    assert_same_pixels(&actual, expected, label);
    pixels_free(&actual);
}

static jp_image device_image_like(jp_stream *stream, const jp_image *other) {
    jp_image image = {.width = other->width, .height = other->height};
    assert_ok(jp_image_alloc(stream, &image));
    return image;
}

/* Queues a backlog, a reader of the output, the decode and another reader. Returns whether the
 * backlog was still pending after all that. The output's pixels are for the caller to check. */
static bool decode_between_readers(caller *app, batch *work, long patience_ms) {
    jp_stream *stream = app->device.stream;
    const jp_image *output = &work->images[0];
    jp_image before = device_image_like(stream, output);
    jp_image after = device_image_like(stream, output);
    jp_image old = random_pixels_like(output);
    assert_ok(jp_image_copy(stream, &old, output));

    backlog *pending = backlog_start(app->api, app->native, patience_ms);
    assert_ok(jp_image_copy(stream, output, &before));
    assert_ok(batch_decode(work));
    assert_ok(jp_image_copy(stream, output, &after));
    bool was_pending = backlog_end(pending);

    jp_image decoded = pixels_download(stream, output);
    assert_holds(stream, &before, &old, "what earlier work saw");
    assert_holds(stream, &after, &decoded, "what later work saw");
    pixels_free(&decoded);
    pixels_free(&old);
    jp_image_free(&before);
    jp_image_free(&after);
    return was_pending;
}

static void decoding_keeps_its_place_behind_a_backlog_without_waiting_for_it(device *dev) {
    caller app = caller_open(dev);
    batch work = batch_on(&app.device);
    batch_add(&work, make_photo(64, 48));
    batch_prepare(&work);
    /* A cold call allocates and loads kernels, for which a driver may wait for every stream. */
    for (int round = 0; round < 8; round++) decode_between_readers(&app, &work, BRIEF_MS);
    for (int round = 0; round < 200; round++)
        assert_true(decode_between_readers(&app, &work, RESCUE_MS));
    assert_all_exact(&work);
    batch_free(&work);
    caller_close(&app);
}

static void the_cpu_route_keeps_its_place_behind_a_backlog(device *dev) {
    caller app = caller_open(dev);
    for (jp_memory memory = JP_MEMORY_DEVICE; memory <= JP_MEMORY_PINNED; memory++) {
        batch work = batch_on_route(&app.device, JP_ROUTE_AUTO);
        job *item = batch_add(&work, make_photo(64, 48));
        item->layout.memory = memory;
        bytes_truncate(&item->file, item->file.size - 200);
        batch_prepare(&work);
        for (int round = 0; round < 2; round++) decode_between_readers(&app, &work, BRIEF_MS);
        assert_job_route(&work, 0, JP_ROUTE_CPU);
        assert_job_pixels(&work, 0);
        batch_free(&work);
    }
    caller_close(&app);
}

static void progressive_files_keep_their_place_behind_a_backlog(device *dev) {
    const jp_route routes[] = {JP_ROUTE_GPU, JP_ROUTE_HYBRID};
    caller app = caller_open(dev);
    for (size_t i = 0; i < COUNT(routes); i++) {
        batch work = batch_on_route(&app.device, routes[i]);
        batch_add(&work, make_jpeg((recipe){.width = 64, .height = 48, .progressive = true}));
        batch_prepare(&work);
        for (int round = 0; round < 4; round++) decode_between_readers(&app, &work, BRIEF_MS);
        assert_job_exact(&work, 0, routes[i]);
        batch_free(&work);
    }
    caller_close(&app);
}

static void the_hardware_route_keeps_its_place_behind_a_backlog(device *dev) {
    need_hardware_route(dev);
    caller app = caller_open(dev);
    batch work = batch_on_route(&app.device, JP_ROUTE_HARDWARE);
    batch_add(&work, make_photo(256, 200));
    batch_prepare(&work);
    for (int round = 0; round < 10; round++) decode_between_readers(&app, &work, BRIEF_MS);
    assert_job_close(&work, 0);
    batch_free(&work);
    caller_close(&app);
}

static void pinned_output_keeps_its_place_behind_a_backlog(device *dev) {
    caller app = caller_open(dev);
    batch work = batch_on(&app.device);
    batch_add(&work, make_photo(64, 48))->layout.memory = JP_MEMORY_PINNED;
    batch_prepare(&work);
    for (int round = 0; round < 4; round++) decode_between_readers(&app, &work, BRIEF_MS);
    assert_all_exact(&work);
    batch_free(&work);
    caller_close(&app);
}

/* The calls need several times the budget, so workspace must come round. The backlog ends only once
 * all have returned, or one has had to wait for it. */
static void workspace_is_not_reused_while_its_pixels_wait_behind_a_backlog(device *shared) {
    enum { CALLS = 40, SPECIMENS = 7, BUDGET = 2 << 20 };
    device dev = device_open(&shared->info, (jp_context_options){.memory_budget = BUDGET});
    caller app = caller_open(&dev);
    specimen *photos = specimens_create(SPECIMENS, 300);
    for (call_kind kind = CALL_DECODE; kind <= CALL_RESIZE; kind++) {
        if (kind == CALL_ENCODE) continue;
        call *calls[CALLS];
        for (size_t i = 0; i < CALLS; i++)
            calls[i] = call_of(&app.device, kind, &photos[i % SPECIMENS], 1, 1);
        /* A cold call could use up the backlog's time. */
        assert_call_runs_right(call_of(&app.device, kind, photos, SPECIMENS, SPECIMENS));
        backlog *pending = backlog_start(app.api, app.native, 10L * BRIEF_MS);
        for (size_t i = 0; i < CALLS; i++) assert_ok(call_run(calls[i]));
        bool was_pending = backlog_end(pending);
        for (size_t i = 0; i < CALLS; i++) assert_call_ends_right(calls[i]);
        assert_true(kind == CALL_RESIZE || !was_pending);
    }
    assert_in_range(jp_context_stats(dev.context).peak_workspace_bytes, 1, BUDGET);
    specimens_free(photos, SPECIMENS);
    caller_close(&app);
    device_close(&dev);
}

/* Returns whether the backlog was still pending when the request had ended. */
static bool submit_behind_backlog(caller *app, call *work, long patience_ms) {
    backlog *pending = backlog_start(app->api, app->native, patience_ms);
    call_queue_witness(work, app->device.stream);
    assert_ok(call_submit(work, NULL));
    assert_ok(jp_request_wait(work->request, -1));
    bool was_pending = backlog_end(pending);
    assert_call_ends_right(work);
    return was_pending;
}

static void assert_requests_pass_a_backlog_in_order(caller *app) {
    enum { COLD_ROUNDS = 6 };
    specimen *photos = specimens_create(3, 80);
    for (int round = 0; round < 30; round++) {
        call *work = call_of(&app->device, round % 2 ? CALL_LOAD : CALL_DECODE, photos, 3, 3);
        assert_ok(jp_stream_wait(app->device.stream));
        if (round < COLD_ROUNDS)
            submit_behind_backlog(app, work, BRIEF_MS);
        else
            assert_true(submit_behind_backlog(app, work, RESCUE_MS));
    }
    specimens_free(photos, 3);
}

static void a_request_keeps_its_place_behind_a_backlog_without_waiting_for_it(device *dev) {
    caller app = caller_open(dev);
    assert_requests_pass_a_backlog_in_order(&app);
    caller_close(&app);
}

static void a_backlog_on_the_native_handle_of_the_librarys_own_stream_counts_too(device *dev) {
    caller app = {.device = device_with_new_stream(dev), .api = native_api_of(dev->info.backend)};
    app.native = jp_stream_native(app.device.stream);
    assert_requests_pass_a_backlog_in_order(&app);
    jp_stream_destroy(app.device.stream);
}

static void encoding_reads_what_the_work_behind_a_backlog_leaves(device *dev) {
    caller app = caller_open(dev);
    specimen photos[] = {specimen_of(make_photo(64, 48), JP_OK),
                         specimen_of(make_photo(64, 48), JP_OK)};
    for (int round = 0; round < 4; round++) {
        call *work = call_of(&app.device, CALL_ENCODE, photos, 2, 2);
        backlog *pending = backlog_start(app.api, app.native, BRIEF_MS);
        assert_ok(jp_image_copy(app.device.stream, &work->inputs[1], &work->inputs[0]));
        work->specimens[0] = &photos[1];
        assert_ok(round % 2 ? call_submit(work, NULL) : call_run(work));
        assert_call_ends_right(work);
        backlog_end(pending);
    }
    for (size_t i = 0; i < COUNT(photos); i++) specimen_free(&photos[i]);
    caller_close(&app);
}

/* The kernels find the stray bytes only after the image's download has been queued. */
static void a_failed_images_memory_is_not_written_after_its_release(device *shared) {
    device dev = device_open(&shared->info, (jp_context_options){0});
    caller app = caller_open(&dev);
    batch work = batch_on(&app.device);
    job *item = batch_add(&work, make_photo(64, 48));
    item->layout.memory = JP_MEMORY_PINNED, item->unguarded = true;
    bytes_insert_repeated(&item->file, item->file.size - MARKER_SIZE, 0x55, 40);
    batch_decode(&work);
    assert_job_status(&work, 0, JP_WARNING);
    assert_job_route(&work, 0, JP_ROUTE_GPU);
    jp_image pattern = random_pixels_like(&work.images[0]);
    assert_ok(jp_stream_wait(app.device.stream));
    jp_image_free(&work.images[0]);

    work.options.strict = true;
    for (int round = 0; round < 4; round++) {
        backlog *pending = backlog_start(app.api, app.native, 3L * BRIEF_MS);
        assert_status(batch_decode(&work), JP_ERROR_DAMAGED);
        assert_null(work.images[0].planes[0].data);
        jp_image next = {.width = 64, .height = 48, .memory = JP_MEMORY_PINNED};
        assert_ok(jp_image_alloc(round % 2 ? dev.stream : app.device.stream, &next));
        for (size_t y = 0; y < next.height; y++)
            memcpy(pixels_row(&next, 0, y), pixels_row(&pattern, 0, y), 3 * next.width);
        backlog_end(pending);
        assert_ok(jp_stream_wait(app.device.stream));
        assert_same_pixels(&next, &pattern, "the next user's image");
        jp_image_free(&next);
    }
    pixels_free(&pattern);
    batch_free(&work);
    caller_close(&app);
    device_close(&dev);
}

static void assert_a_few_files_decode(device *dev) {
    batch work = batch_on(dev);
    for (int i = 0; i < 10; i++) batch_add_varied(&work, random_recipe(80));
    assert_decodes_exactly(&work);
}

static void the_default_stream_can_be_wrapped(device *dev) {
    device wrapped = *dev;
    assert_ok(jp_stream_wrap(dev->context, NULL, &wrapped.stream));
    assert_a_few_files_decode(&wrapped);
    jp_stream_destroy(wrapped.stream);
}

static void the_callers_opencl_context_can_be_adopted(device *dev) {
    void *native = jp_context_native(dev->context);
    device adopted = device_open(&dev->info, (jp_context_options){.opencl_context = native});
    assert_ptr_equal(jp_context_native(adopted.context), native);
    assert_a_few_files_decode(&adopted);
    device_close(&adopted);
    assert_a_few_files_decode(dev);
}

static void a_wrapped_queue_may_profile_but_must_be_in_order(device *dev) {
    cl_context context = jp_context_native(dev->context);
    cl_device_id id = NULL;
    OPENCL(clGetContextInfo, context, CL_CONTEXT_DEVICES, sizeof(cl_device_id), &id, NULL);
    cl_command_queue queue =
        OPENCL(clCreateCommandQueue, context, id, CL_QUEUE_PROFILING_ENABLE, NULL);
    jp_stream *stream;
    assert_ok(jp_stream_wrap(dev->context, queue, &stream));
    jp_stream_destroy(stream);
    native_opencl.destroy_stream(queue);

    queue = OPENCL(clCreateCommandQueue, context, id, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    if (!queue) return; /* a driver need not have such queues */
    assert_refused(jp_stream_wrap(dev->context, queue, &stream), JP_ERROR_ARGUMENT, "in-order");
    native_opencl.destroy_stream(queue);
}

static void the_callers_own_device_memory_can_be_an_output(device *dev) {
    enum { WIDTH = 51, HEIGHT = 37, PITCH = WIDTH * 3, OFFSET = 5 };
    caller app = caller_open(dev);
    void *memory = app.api->alloc(app.native, OFFSET + PITCH * HEIGHT);
    batch work = batch_on(&app.device);
    job *item = batch_add(&work, make_photo(WIDTH, HEIGHT));
    item->unguarded = true;
    item->layout = (jp_image){.width = WIDTH,
                              .height = HEIGHT,
                              .planes = {{.data = memory, .offset = OFFSET, .pitch = PITCH}}};
    assert_decodes_exactly(&work);
    app.api->free(app.native, memory);
    caller_close(&app);
}

static void an_output_whose_planes_lie_in_different_buffers_is_refused(device *dev) {
    enum { SIDE = 16 };
    void *native = jp_stream_native(dev->stream);
    batch work = batch_on(dev);
    job *item = batch_add(&work, make_photo(SIDE, SIDE));
    item->unguarded = true;
    item->layout = (jp_image){.width = SIDE, .height = SIDE, .format = JP_FORMAT_NV12};
    void *buffers[2];
    for (size_t i = 0; i < COUNT(buffers); i++) {
        buffers[i] = native_opencl.alloc(native, SIDE * SIDE);
        item->layout.planes[i] = (jp_plane){.data = buffers[i], .pitch = SIDE};
    }
    assert_status(batch_decode(&work), JP_ERROR_ARGUMENT);
    assert_job_mentions(&work, 0, "one buffer");
    batch_free(&work);
    for (size_t i = 0; i < COUNT(buffers); i++) native_opencl.free(native, buffers[i]);
}

static void the_number_of_host_threads_changes_no_pixel(device *dev) {
    const uint32_t counts[] = {1, 9};
    for (size_t i = 0; i < COUNT(counts); i++) {
        device other = device_open(&dev->info, (jp_context_options){.threads = counts[i]});
        assert_a_few_files_decode(&other);
        device_close(&other);
    }
}

int main(void) {
    static const test tests[] = {
        TEST(decoding_keeps_its_place_behind_a_backlog_without_waiting_for_it, ON_KERNEL_DEVICES),
        TEST(the_cpu_route_keeps_its_place_behind_a_backlog, ON_KERNEL_DEVICES),
        TEST(progressive_files_keep_their_place_behind_a_backlog, ON_KERNEL_DEVICES),
        TEST(the_hardware_route_keeps_its_place_behind_a_backlog, ON_CUDA),
        TEST(pinned_output_keeps_its_place_behind_a_backlog, ON_KERNEL_DEVICES),
        TEST(workspace_is_not_reused_while_its_pixels_wait_behind_a_backlog, ON_KERNEL_DEVICES),
        TEST(a_request_keeps_its_place_behind_a_backlog_without_waiting_for_it, ON_KERNEL_DEVICES),
        TEST(a_backlog_on_the_native_handle_of_the_librarys_own_stream_counts_too,
             ON_KERNEL_DEVICES),
        TEST(encoding_reads_what_the_work_behind_a_backlog_leaves, ON_KERNEL_DEVICES),
        TEST(a_failed_images_memory_is_not_written_after_its_release, ON_KERNEL_DEVICES),
        TEST(the_default_stream_can_be_wrapped, ON_CUDA),
        TEST(the_callers_opencl_context_can_be_adopted, ON_OPENCL),
        TEST(a_wrapped_queue_may_profile_but_must_be_in_order, ON_OPENCL),
        TEST(the_callers_own_device_memory_can_be_an_output, ON_KERNEL_DEVICES),
        TEST(an_output_whose_planes_lie_in_different_buffers_is_refused, ON_OPENCL),
        TEST(the_number_of_host_threads_changes_no_pixel, ON_EVERY_DEVICE),
    };
    return run_suite(tests, COUNT(tests));
}
