/* Requests that do not block: submitting, waiting, cancelling and being notified. */
#include <string.h>

#include "support/call.h"
#include "support/hooks.h"
#include "support/operands.h"

enum { SPECIMENS = 5, SIDE = 80 };

static void submitted_requests_of_every_kind_and_memory_are_exact(device *dev) {
    specimen *photos = specimens_create(SPECIMENS, SIDE);
    call *calls[CALL_RESIZE * 6];
    for (size_t i = 0; i < COUNT(calls); i++) {
        calls[i] = call_create(dev, (call_kind)(i / 6));
        calls[i]->memory = (jp_memory)(i % 3);
        calls[i]->allocates = i % 2;
        for (size_t image = 0; image <= i; image++)
            call_add(calls[i], &photos[(i + image) % SPECIMENS]);
        call_prepare(calls[i]);
    }
    for (size_t i = 0; i < COUNT(calls); i++) assert_ok(call_submit(calls[i], NULL));
    for (size_t i = 0; i < COUNT(calls); i++) {
        assert_ok(jp_request_wait(calls[i]->request, -1));
        assert_ok(jp_request_poll(calls[i]->request));
        assert_call_ends_right(calls[i]);
    }
    specimens_free(photos, SPECIMENS);
}

static void a_request_gives_its_first_error_to_whoever_asks_and_spares_the_rest(device *dev) {
    specimen files[] = {specimen_of(make_photo(50, 40), JP_OK), specimen_not_jpeg()};
    for (call_kind kind = CALL_DECODE; kind <= CALL_LOAD; kind++) {
        call *work = call_of(dev, kind, files, COUNT(files), 5);
        assert_ok(call_submit(work, NULL));
        assert_refused(jp_request_wait(work->request, -1), JP_ERROR_NOT_JPEG, "image 1");
        assert_refused(jp_decode(NULL, NULL, NULL, NULL, 0, NULL), JP_ERROR_ARGUMENT, "null");
        assert_refused(jp_request_poll(work->request), JP_ERROR_NOT_JPEG, "image 1");
        assert_call_ends_right(work);
    }
    for (size_t i = 0; i < COUNT(files); i++) specimen_free(&files[i]);
}

static void count_notification(void *user, jp_request *request) {
    (void)request;
    tally_raise(user);
}

static void a_refused_submission_makes_no_request_and_no_notification(device *shared) {
    device dev = device_open(&shared->info, (jp_context_options){0});
    specimen *photo = specimens_create(1, SIDE);
    tally notified = TALLY_ZERO;
    const jp_completion completion = {count_notification, &notified};
    for (call_kind kind = CALL_DECODE; kind < CALL_RESIZE; kind++) {
        call *work = call_of(&dev, kind, photo, 1, 1);
        work->route = 99;
        assert_refused(call_submit(work, &completion), JP_ERROR_ARGUMENT, "route");
        work->route = dev.route, work->stream = NULL;
        assert_status(call_submit(work, &completion), JP_ERROR_ARGUMENT);
        assert_null(work->request);
        call_free(work);
    }
    assert_status(jp_submit_decode(dev.stream, NULL, NULL, NULL, 0, NULL, &completion, NULL),
                  JP_ERROR_ARGUMENT);
    jp_request_free(NULL);
    device_close(&dev);
    assert_int_equal(tally_read(&notified), 0);
    specimens_free(photo, 1);
}

static void a_request_without_images_ends_with_or_without_a_completion(device *dev) {
    tally notified = TALLY_ZERO;
    const jp_completion *completions[] = {NULL, &(jp_completion){count_notification, &notified}};
    for (size_t i = 0; i < COUNT(completions); i++) {
        jp_request *request = NULL;
        assert_ok(
            jp_submit_decode(dev->stream, NULL, NULL, NULL, 0, NULL, completions[i], &request));
        assert_ok(jp_request_wait(request, RESCUE_MS / 1e3));
        jp_request_free(request);
    }
    assert_true(tally_await(&notified, 1, RESCUE_MS));
}

/* On the CPU, decoding takes no workspace, so the hooks cannot hold it up. */
static call_kind first_hungry_kind(const device *dev) {
    return dev->route == JP_ROUTE_CPU ? CALL_LOAD : CALL_DECODE;
}

/* A call for which the context's threads ask the hooks: for workspace, or for files. */
static call *hungry_call(hooks *hooked, call_kind kind, const specimen *photos, size_t count) {
    call *work = call_create(&hooked->device, kind);
    work->allocates = true;
    work->memory = JP_MEMORY_PINNED;
    for (size_t i = 0; i < count; i++) call_add(work, &photos[i % SPECIMENS]);
    call_prepare(work);
    return work;
}

static void submit_and_hold(hooks *hooked, call *work, long patience_ms) {
    hooks_hold(hooked, patience_ms);
    assert_ok(call_submit(work, NULL));
    hooks_await_arrival(hooked);
}

static void a_request_in_work_is_pending_and_has_written_no_result(device *dev) {
    specimen *photos = specimens_create(SPECIMENS, SIDE), bad = specimen_not_jpeg();
    hooks *hooked = hooks_open(dev, (jp_context_options){0});
    jp_result unwritten[3];
    memset(unwritten, UNWRITTEN_BYTE, sizeof unwritten);
    for (call_kind kind = first_hungry_kind(dev); kind < CALL_RESIZE; kind++) {
        call *work = hungry_call(hooked, kind, photos, COUNT(unwritten));
        if (kind != CALL_ENCODE) {
            /* Its verdict is known long before the others'. */
            work->specimens[0] = &bad;
            work->sources[0] = (jp_source){.data = bad.file.data, .size = bad.file.size};
        }
        submit_and_hold(hooked, work, RESCUE_MS);
        assert_status(jp_request_poll(work->request), JP_PENDING);
        assert_status(jp_request_wait(work->request, 0), JP_PENDING);
        assert_status(jp_request_wait(work->request, 0.02), JP_PENDING);
        assert_memory_equal(work->results, unwritten, sizeof unwritten);
        assert_int_equal(tally_read(&work->ended), 0);
        assert_true(hooks_let_go(hooked));
        assert_call_ends_right(work);
    }
    hooks_close(hooked);
    specimens_free(photos, SPECIMENS);
    specimen_free(&bad);
}

static void a_wait_of_any_length_ends_with_the_request(device *dev) {
    const double seconds[] = {-1, RESCUE_MS / 1e3, 1e300};
    specimen *photos = specimens_create(SPECIMENS, SIDE);
    hooks *hooked = hooks_open(dev, (jp_context_options){0});
    for (size_t i = 0; i < COUNT(seconds); i++) {
        call *work = hungry_call(hooked, CALL_LOAD, photos, 1);
        submit_and_hold(hooked, work, BRIEF_MS);
        assert_ok(jp_request_wait(work->request, seconds[i]));
        assert_call_ends_right(work);
    }
    hooks_close(hooked);
    specimens_free(photos, SPECIMENS);
}

/* The budget has room for a few of the images, so most have not started when the first is held. */
static void cancelling_stops_what_has_not_started_and_no_other_request(device *dev) {
    specimen *photos = specimens_create(SPECIMENS, 400);
    hooks *hooked = hooks_open(dev, (jp_context_options){.memory_budget = 2 << 20, .threads = 2});
    for (call_kind kind = first_hungry_kind(dev); kind < CALL_RESIZE; kind++) {
        /* The CPU has encoded every image by the time that it asks for the files' memory. */
        if (dev->route == JP_ROUTE_CPU && kind == CALL_ENCODE) continue;
        call *work = hungry_call(hooked, kind, photos, MAX_CALL_IMAGES);
        call *neighbour = hungry_call(hooked, kind, photos, 3);
        work->may_be_cancelled = true;
        submit_and_hold(hooked, work, RESCUE_MS);
        assert_ok(call_submit(neighbour, NULL));
        jp_request_cancel(work->request);
        jp_request_cancel(work->request);
        assert_true(hooks_let_go(hooked));
        assert_status(jp_request_wait(work->request, -1), JP_ERROR_CANCELLED);
        assert_call_ends_right(work);
        assert_call_ends_right(neighbour);
    }
    hooks_close(hooked);
    specimens_free(photos, SPECIMENS);
}

static void cancelling_a_request_that_has_ended_changes_nothing(device *dev) {
    specimen *photo = specimens_create(1, SIDE);
    call *work = call_of(dev, CALL_DECODE, photo, 1, 2);
    assert_ok(call_submit(work, NULL));
    assert_ok(jp_request_wait(work->request, -1));
    jp_request_cancel(work->request);
    assert_call_ends_right(work);
    specimens_free(photo, 1);
}

static void freeing_a_request_in_work_cancels_it_and_waits_for_its_end(device *dev) {
    specimen *photos = specimens_create(SPECIMENS, 400);
    hooks *hooked = hooks_open(dev, (jp_context_options){.memory_budget = 2 << 20, .threads = 2});
    call *work = hungry_call(hooked, CALL_LOAD, photos, MAX_CALL_IMAGES);
    tally notified = TALLY_ZERO;
    hooks_hold(hooked, 10L * BRIEF_MS);
    assert_ok(call_submit(work, &(jp_completion){count_notification, &notified}));
    hooks_await_arrival(hooked);
    jp_request_free(work->request);
    size_t cancelled = call_count_of(work, JP_ERROR_CANCELLED);
    assert_int_equal(cancelled + call_count_of(work, JP_OK), work->count);

    work->request = NULL, work->may_be_cancelled = true;
    work->status = JP_ERROR_CANCELLED;
    assert_call_ends_right(work);
    hooks_close(hooked);
    assert_int_equal(tally_read(&notified), 1);
    specimens_free(photos, SPECIMENS);
}

enum { LINKS = 30 };

typedef struct chain {
    call *calls[LINKS];
    atomic_size_t next;
    tally ended;
} chain;

static void free_and_submit_the_next(void *user, jp_request *request) {
    chain *links = user;
    size_t index = links->next++;
    call *work = links->calls[index];
    work->status = request == work->request ? jp_request_poll(request) : JP_PENDING;
    jp_request_cancel(request);
    jp_request_free(request);
    work->request = NULL;
    if (index + 1 < LINKS)
        call_submit(links->calls[index + 1], &(jp_completion){free_and_submit_the_next, links});
    tally_raise(&links->ended);
}

/* With room for one request, the one that notifies must have given up its place. */
static void a_notification_comes_once_and_may_free_and_submit(device *shared) {
    device dev = device_open(&shared->info, (jp_context_options){.max_requests = 1, .threads = 1});
    specimen *photos = specimens_create(SPECIMENS, SIDE);
    chain links = {.ended = TALLY_ZERO};
    for (size_t i = 0; i < LINKS; i++)
        links.calls[i] = call_of(&dev, (call_kind)(i % CALL_RESIZE), photos, SPECIMENS, 1 + i % 7);
    assert_ok(call_submit(links.calls[0], &(jp_completion){free_and_submit_the_next, &links}));
    assert_true(tally_await(&links.ended, LINKS, RESCUE_MS));
    for (size_t i = 0; i < LINKS; i++) assert_call_ends_right(links.calls[i]);
    device_close(&dev);
    assert_int_equal(tally_read(&links.ended), LINKS);
    specimens_free(photos, SPECIMENS);
}

static void a_full_context_refuses_submissions_until_a_request_ends(device *dev) {
    enum { LIMIT = 3 };
    specimen *photos = specimens_create(SPECIMENS, SIDE);
    hooks *hooked = hooks_open(dev, (jp_context_options){.max_requests = LIMIT});
    call *accepted[LIMIT], *refused[CALL_RESIZE];
    for (size_t i = 0; i < LIMIT; i++) accepted[i] = hungry_call(hooked, CALL_LOAD, photos, 2);
    for (size_t i = 0; i < COUNT(refused); i++)
        refused[i] = hungry_call(hooked, (call_kind)i, photos, 2);
    call *blocking = hungry_call(hooked, CALL_LOAD, photos, 2);

    hooks_hold(hooked, RESCUE_MS);
    for (size_t i = 0; i < LIMIT; i++) assert_ok(call_submit(accepted[i], NULL));
    for (size_t i = 0; i < COUNT(refused); i++) {
        assert_status(call_submit(refused[i], NULL), JP_ERROR_BUSY);
        assert_null(refused[i]->request);
    }
    call_run_on_thread(blocking);
    tally_await(&blocking->ended, 1, BRIEF_MS);
    assert_true(hooks_let_go(hooked));
    assert_call_ends_right(blocking);

    /* Requests that have ended leave room even before they are freed. */
    for (size_t i = 0; i < LIMIT; i++) assert_ok(jp_request_wait(accepted[i]->request, -1));
    for (size_t i = 0; i < COUNT(refused); i++) assert_ok(call_submit(refused[i], NULL));
    for (size_t i = 0; i < LIMIT; i++) assert_call_ends_right(accepted[i]);
    for (size_t i = 0; i < COUNT(refused); i++) assert_call_ends_right(refused[i]);
    hooks_close(hooked);
    assert_int_equal(notifications_owed(), 0);
    specimens_free(photos, SPECIMENS);
}

static void waiting_for_a_stream_covers_its_requests(device *dev) {
    specimen *photos = specimens_create(SPECIMENS, SIDE);
    hooks *hooked = hooks_open(dev, (jp_context_options){0});
    for (call_kind kind = first_hungry_kind(dev); kind < CALL_RESIZE; kind++) {
        call *work = hungry_call(hooked, kind, photos, 4);
        submit_and_hold(hooked, work, BRIEF_MS);
        assert_ok(jp_stream_wait(hooked->device.stream));
        assert_ok(jp_request_poll(work->request));
        assert_call_ends_right(work);
    }
    hooks_close(hooked);
    specimens_free(photos, SPECIMENS);
}

static void destroying_a_stream_waits_for_its_requests(device *dev) {
    specimen *photos = specimens_create(SPECIMENS, SIDE);
    hooks *hooked = hooks_open(dev, (jp_context_options){0});
    call *work = hungry_call(hooked, CALL_LOAD, photos, 4);
    jp_stream *passing = work->stream = device_with_new_stream(&hooked->device).stream;
    submit_and_hold(hooked, work, BRIEF_MS);
    jp_stream_destroy(passing);
    assert_ok(jp_request_poll(work->request));
    work->stream = hooked->device.stream;
    assert_call_ends_right(work);
    hooks_close(hooked);
    specimens_free(photos, SPECIMENS);
}

static void options_and_the_tensors_description_are_copied(device *dev) {
    specimen *photos = specimens_create(SPECIMENS, SIDE);
    hooks *hooked = hooks_open(dev, (jp_context_options){0});
    call *work = hungry_call(hooked, CALL_LOAD, photos, 4);
    const jp_plane *slots = &work->canvas.planes[0];
    jp_tensor tensor = {slots->data, slots->offset, .width = SLOT_SIDE, .height = SLOT_SIDE};
    jp_load_options options = {sizeof options, .route = work->route};
    jp_completion completion = {count_notification, &work->ended};
    hooks_hold(hooked, RESCUE_MS);
    assert_ok(jp_submit_load(work->stream, work->sources, NULL, &tensor, work->results, work->count,
                             &options, &completion, &work->request));
    memset(&tensor, UNWRITTEN_BYTE, sizeof tensor);
    memset(&options, UNWRITTEN_BYTE, sizeof options);
    memset(&completion, UNWRITTEN_BYTE, sizeof completion);
    assert_true(hooks_let_go(hooked));
    work->status = jp_request_wait(work->request, -1);
    assert_call_ends_right(work);
    hooks_close(hooked);
    specimens_free(photos, SPECIMENS);
}

static void outputs_that_overlap_are_refused_and_neighbours_are_not(device *dev) {
    specimen *photo = specimens_create(1, SIDE);
    const uint32_t width = photo->pixels.width, height = photo->pixels.height;
    const jp_rect second_places[] = {{0, 0, width, height}, {width - 1, height - 1, width, height}};
    jp_image sheet = {.width = 2 * width, .height = 2 * height};
    assert_ok(jp_image_alloc(dev->stream, &sheet));
    call *work = call_of(dev, CALL_DECODE, photo, 1, 2);
    assert_ok(jp_image_region(&sheet, second_places[0], &work->outputs[0]));
    for (size_t i = 0; i < COUNT(second_places); i++) {
        assert_ok(jp_image_region(&sheet, second_places[i], &work->outputs[1]));
        assert_refused(call_run(work), JP_ERROR_ARGUMENT, "overlap");
        assert_int_equal(work->results[1].status, JP_ERROR_ARGUMENT);
    }
    /* Their rows alternate in memory, without sharing a byte. */
    assert_ok(jp_image_region(&sheet, (jp_rect){width, 0, width, height}, &work->outputs[1]));
    assert_ok(call_run(work));
    for (size_t i = 0; i < work->count; i++) {
        jp_image decoded = pixels_download(dev->stream, &work->outputs[i]);
        assert_same_pixels(&decoded, &photo->pixels, "side by side");
        pixels_free(&decoded);
    }
    call_free(work);
    jp_image_free(&sheet);
    specimens_free(photo, 1);
}

int main(void) {
    static const test tests[] = {
        TEST(submitted_requests_of_every_kind_and_memory_are_exact, ON_EVERY_DEVICE),
        TEST(a_request_gives_its_first_error_to_whoever_asks_and_spares_the_rest, ON_EVERY_DEVICE),
        TEST(a_refused_submission_makes_no_request_and_no_notification, ON_EVERY_DEVICE),
        TEST(a_request_without_images_ends_with_or_without_a_completion, ON_EVERY_DEVICE),
        TEST(a_request_in_work_is_pending_and_has_written_no_result, ON_EVERY_DEVICE),
        TEST(a_wait_of_any_length_ends_with_the_request, ON_EVERY_DEVICE),
        TEST(cancelling_stops_what_has_not_started_and_no_other_request, ON_EVERY_DEVICE),
        TEST(cancelling_a_request_that_has_ended_changes_nothing, ON_EVERY_DEVICE),
        TEST(freeing_a_request_in_work_cancels_it_and_waits_for_its_end, ON_EVERY_DEVICE),
        TEST(a_notification_comes_once_and_may_free_and_submit, ON_EVERY_DEVICE),
        TEST(a_full_context_refuses_submissions_until_a_request_ends, ON_EVERY_DEVICE),
        TEST(waiting_for_a_stream_covers_its_requests, ON_EVERY_DEVICE),
        TEST(destroying_a_stream_waits_for_its_requests, ON_EVERY_DEVICE),
        TEST(options_and_the_tensors_description_are_copied, ON_EVERY_DEVICE),
        TEST(outputs_that_overlap_are_refused_and_neighbours_are_not, ON_EVERY_DEVICE),
    };
    return run_suite(tests, COUNT(tests));
}
