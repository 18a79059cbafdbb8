/* Order on the caller's stream. */
#include "support/kinds.h"
#include "support/native.h"

/* Neither is a deadline to beat. The first ends a backlog that a call wrongly waits for, and the
 * second one that a call is allowed to wait for. */
enum { RESCUE_MS = 60000, BRIEF_MS = 100 };

/* The suite's context with a stream that the test made for itself. */
typedef struct caller {
    device device;
    const native_api *api;
    void *native;
} caller;

static caller caller_open(const device *dev) {
    caller app = {.device = *dev, .api = native_api_of(dev->info.backend)};
    app.native = app.api->create_stream(jp_context_native(dev->context));
    assert_ok(jp_stream_wrap(dev->context, app.native, &app.device.stream));
    assert_ptr_equal(jp_stream_native(app.device.stream), app.native);
    return app;
}

static void caller_close(caller *app) {
    jp_stream_destroy(app->device.stream);
    app->api->destroy_stream(app->native);
}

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

/* More calls than a stream has workspaces: none may be reused while its pixels are unwritten. */
static void many_calls_behind_one_backlog_keep_their_own_pixels(device *dev) {
    enum { CALLS = 12 };
    caller app = caller_open(dev);
    batch calls[CALLS];
    for (int i = 0; i < CALLS; i++) {
        calls[i] = batch_on(&app.device);
        batch_add(&calls[i], make_photo(random_between(40, 200), 48));
        batch_prepare(&calls[i]);
    }
    backlog *pending = backlog_start(app.api, app.native, 3L * BRIEF_MS);
    for (int i = 0; i < CALLS; i++) assert_ok(batch_decode(&calls[i]));
    backlog_end(pending);
    for (int i = 0; i < CALLS; i++) {
        assert_all_exact(&calls[i]);
        batch_free(&calls[i]);
    }
    caller_close(&app);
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
        TEST(many_calls_behind_one_backlog_keep_their_own_pixels, ON_KERNEL_DEVICES),
        TEST(the_default_stream_can_be_wrapped, ON_CUDA),
        TEST(the_callers_opencl_context_can_be_adopted, ON_OPENCL),
        TEST(the_callers_own_device_memory_can_be_an_output, ON_KERNEL_DEVICES),
        TEST(the_number_of_host_threads_changes_no_pixel, ON_EVERY_DEVICE),
    };
    return run_suite(tests, COUNT(tests));
}
