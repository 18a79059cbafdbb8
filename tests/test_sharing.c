/* Requests share launches, and do not share each other's delays. */
#include <sched.h>

#include "support/call.h"
#include "support/folder.h"
#include "support/hooks.h"
#include "support/slow_file.h"

enum { SPECIMENS = 7, SIDE = 80, CROWD = 32 };

static uint64_t launches_alone(const device *dev, call_kind kind, const specimen *photo) {
    call *work = call_of(dev, kind, photo, 1, 1);
    jp_stats before = jp_context_stats(dev->context);
    assert_ok(call_run(work));
    jp_stats after = jp_context_stats(dev->context);
    assert_int_equal(after.merged_parts, before.merged_parts);
    assert_call_ends_right(work);
    return after.launches - before.launches;
}

/* Each of CROWD requests has its own stream and one image. They gather while the hooks hold up
 * the first, and every `blocking_period`th is a blocking call. */
static void assert_a_crowd_merges(device *dev, call_kind kind, size_t blocking_period) {
    specimen *photos = specimens_create(SPECIMENS, SIDE);
    hooks *hooked = hooks_open(dev, (jp_context_options){.threads = 4});
    jp_context *context = hooked->device.context;
    uint64_t lone_launches = launches_alone(&hooked->device, kind, photos);
    call *calls[CROWD];
    jp_stream *streams[CROWD];
    for (size_t i = 0; i < CROWD; i++) {
        device own = device_with_new_stream(&hooked->device);
        calls[i] = call_of(&own, kind, &photos[i % SPECIMENS], 1, 1);
        assert_ok(jp_stream_wait(streams[i] = own.stream));
    }
    hooks_hold(hooked, RESCUE_MS);
    jp_stats before = jp_context_stats(context);
    for (size_t i = 0; i < CROWD; i++) {
        if ((i + 1) % blocking_period == 0)
            call_run_on_thread(calls[i]);
        else
            assert_ok(call_submit(calls[i], NULL));
    }
    while (hooked->holding && jp_context_stats(context).requests < before.requests + CROWD)
        sched_yield();
    /* A request is counted a moment before it joins the queue. */
    tally_await(&calls[0]->ended, 1, BRIEF_MS);
    assert_true(hooks_let_go(hooked));
    for (size_t i = 0; i < CROWD; i++) assert_true(tally_await(&calls[i]->ended, 1, RESCUE_MS));

    jp_stats after = jp_context_stats(context);
    assert_int_equal(after.gpu_images - before.gpu_images, CROWD);
    assert_in_range(after.parts - before.parts, 1, CROWD / 2);
    assert_in_range(after.merged_parts - before.merged_parts, 1, after.parts - before.parts);
    assert_in_range(after.launches - before.launches, 1, lone_launches * CROWD / 2);
    for (size_t i = 0; i < CROWD; i++) assert_call_ends_right(calls[i]);
    for (size_t i = 0; i < CROWD; i++) jp_stream_destroy(streams[i]);
    hooks_close(hooked);
    specimens_free(photos, SPECIMENS);
}

static void submitted_requests_on_idle_streams_share_launches(device *dev) {
    for (call_kind kind = CALL_DECODE; kind < CALL_RESIZE; kind++)
        assert_a_crowd_merges(dev, kind, SIZE_MAX);
}

static void blocking_calls_on_idle_streams_share_launches(device *dev) {
    for (call_kind kind = CALL_DECODE; kind < CALL_RESIZE; kind++)
        assert_a_crowd_merges(dev, kind, 1);
}

static void blocking_and_submitted_requests_share_launches(device *dev) {
    assert_a_crowd_merges(dev, CALL_DECODE, 2);
}

static void assert_only_the_slow_request_waits(hooks *hooked, call_kind kind, bool submitted,
                                               const specimen *slow, const specimen *photos) {
    enum { QUICK = 8 };
    call *delayed = call_of(&hooked->device, kind, slow, 1, 1), *quick[QUICK];
    delayed->route = JP_ROUTE_AUTO;
    for (size_t i = 0; i < QUICK; i++) {
        quick[i] = call_of(&hooked->device, kind, photos, SPECIMENS, 1 + i);
        quick[i]->route = JP_ROUTE_AUTO;
    }
    /* Half of the others gather beside it, where they could be merged, and half come later. */
    slow_files_hold();
    hooks_hold(hooked, RESCUE_MS);
    for (size_t i = 0; i < QUICK / 2; i++) {
        if (i == 2 && submitted) assert_ok(call_submit(delayed, NULL));
        if (i == 2 && !submitted) call_run_on_thread(delayed);
        assert_ok(call_submit(quick[i], NULL));
    }
    assert_true(hooks_let_go(hooked));
    slow_files_await_arrival();
    for (size_t i = QUICK / 2; i < QUICK; i++) {
        if (i % 2)
            assert_ok(call_submit(quick[i], NULL));
        else
            call_run(quick[i]);
    }
    for (size_t i = 0; i < QUICK; i++) assert_call_ends_right(quick[i]);
    assert_int_equal(tally_read(&delayed->ended), 0);
    assert_true(slow_files_let_go());
    assert_call_ends_right(delayed);
}

static void a_slow_file_delays_only_its_own_request(device *dev) {
    specimen *photos = specimens_create(SPECIMENS, SIDE);
    specimen slow =
        specimen_of(make_jpeg((recipe){.width = 60, .height = 50, .arithmetic = true}), JP_OK);
    hooks *hooked = hooks_open(dev, (jp_context_options){.threads = 4});
    for (call_kind kind = CALL_DECODE; kind <= CALL_LOAD; kind++) {
        assert_only_the_slow_request_waits(hooked, kind, true, &slow, photos);
        assert_only_the_slow_request_waits(hooked, kind, false, &slow, photos);
    }
    hooks_close(hooked);
    specimen_free(&slow);
    specimens_free(photos, SPECIMENS);
}

/* The large file alone is more than slow work may take of the budget, and more than files may. */
static void a_large_slow_file_lets_small_ones_of_its_kind_pass(device *shared) {
    enum { BUDGET = 8 << 20, LARGE_CALLS = 2 };
    device dev = device_open(&shared->info, (jp_context_options){.memory_budget = BUDGET});
    specimen *photo = specimens_create(1, SIDE);
    specimen large =
        specimen_of(make_jpeg((recipe){.width = 1600, .height = 1400, .arithmetic = true}), JP_OK);
    folder place = folder_create();
    const char *large_path = folder_write(&place, "large", large.file, BUDGET / 2);
    const char *small_path = folder_write(&place, "small", photo->file, photo->file.size);
    for (int from_paths = 0; from_paths < 2; from_paths++) {
        call *calls[LARGE_CALLS + 2];
        for (size_t i = 0; i < COUNT(calls); i++) {
            calls[i] = call_of(&dev, CALL_LOAD, i < LARGE_CALLS ? &large : photo, 1, 1);
            calls[i]->route = JP_ROUTE_CPU;
            if (from_paths)
                calls[i]->sources[0] =
                    (jp_source){.path = i < LARGE_CALLS ? large_path : small_path};
        }
        slow_files_hold();
        for (size_t i = 0; i < LARGE_CALLS; i++) assert_ok(call_submit(calls[i], NULL));
        slow_files_await_arrival();
        assert_ok(call_submit(calls[LARGE_CALLS], NULL));
        call_run(calls[LARGE_CALLS + 1]);
        for (size_t i = LARGE_CALLS; i < COUNT(calls); i++) assert_call_ends_right(calls[i]);
        assert_true(slow_files_let_go());
        for (size_t i = 0; i < LARGE_CALLS; i++) assert_call_ends_right(calls[i]);
    }
    folder_remove(&place);
    specimen_free(&large);
    specimens_free(photo, 1);
    device_close(&dev);
}

/* Returns whether the backlog outlasted the other stream's requests. */
static bool work_beside_stuck_requests(device *dev, caller *app, const specimen *photos,
                                       long patience_ms) {
    /* More than the context has lanes or threads, and none can end before its stream goes on. */
    enum { STUCK = 12 };
    call *stuck[STUCK], *others[2 * CALL_RESIZE];
    for (size_t i = 0; i < STUCK; i++) {
        stuck[i] = call_create(&app->device, i % 2 ? CALL_ENCODE : CALL_DECODE);
        stuck[i]->memory = JP_MEMORY_HOST;
        call_add(stuck[i], &photos[i % SPECIMENS]);
        call_prepare(stuck[i]);
    }
    for (size_t i = 0; i < COUNT(others); i++)
        others[i] = call_of(dev, (call_kind)(i / 2), photos, SPECIMENS, 3);

    backlog *pending = backlog_start(app->api, app->native, patience_ms);
    for (size_t i = 0; i < STUCK; i++) assert_ok(call_submit(stuck[i], NULL));
    for (size_t i = 0; i < COUNT(others); i++) {
        if (i % 2)
            assert_ok(call_submit(others[i], NULL));
        else
            call_run(others[i]);
        assert_call_ends_right(others[i]);
    }
    unsigned ended_early = 0;
    for (size_t i = 0; i < STUCK; i++) ended_early += tally_read(&stuck[i]->ended);
    bool was_pending = backlog_end(pending);
    if (was_pending) assert_int_equal(ended_early, 0);
    for (size_t i = 0; i < STUCK; i++) assert_call_ends_right(stuck[i]);
    return was_pending;
}

static void requests_that_wait_for_their_stream_delay_no_other_streams(device *shared) {
    device dev = device_open(&shared->info, (jp_context_options){.threads = 2});
    specimen *photos = specimens_create(SPECIMENS, SIDE);
    caller app = caller_open(&dev);
    /* A cold call allocates and loads kernels, for which a driver may wait for every stream. */
    for (int round = 0; round < 3; round++)
        work_beside_stuck_requests(&dev, &app, photos, BRIEF_MS);
    assert_true(work_beside_stuck_requests(&dev, &app, photos, RESCUE_MS));
    caller_close(&app);
    device_close(&dev);
    specimens_free(photos, SPECIMENS);
}

static void the_counters_count_requests_parts_and_the_images_of_each_route(device *shared) {
    device dev = device_open(&shared->info, (jp_context_options){0});
    specimen files[] = {specimen_of(make_photo(50, 40), JP_OK), specimen_not_jpeg()};
    uint64_t requests = 0, images[JP_ROUTE_HARDWARE] = {0};
    for (jp_route route = JP_ROUTE_GPU; route <= JP_ROUTE_HYBRID; route++) {
        if (dev.route == JP_ROUTE_CPU && route != JP_ROUTE_CPU) continue;
        for (call_kind kind = CALL_DECODE; kind < CALL_RESIZE; kind++, requests++) {
            call *work = call_of(&dev, kind, files, kind == CALL_ENCODE ? 1 : 2, 2 * route);
            work->route = route;
            if (kind == CALL_LOAD)
                assert_ok(call_submit(work, NULL));
            else
                call_run(work);
            assert_null(call_fault(work));
            images[route] += call_count_of(work, JP_OK);
            call_free(work);
        }
    }
    jp_stats stats = jp_context_stats(dev.context);
    assert_int_equal(stats.requests, requests);
    assert_true(stats.parts >= requests);
    assert_int_equal(stats.merged_parts, 0);
    assert_int_equal(stats.gpu_images, images[JP_ROUTE_GPU]);
    assert_int_equal(stats.cpu_images, images[JP_ROUTE_CPU]);
    assert_int_equal(stats.hybrid_images, images[JP_ROUTE_HYBRID]);
    assert_int_equal(stats.hardware_images, 0);
    assert_call_runs_right(call_of(&dev, CALL_RESIZE, files, 1, 2));
    assert_int_equal(jp_context_stats(dev.context).requests, requests + 1);
    for (size_t i = 0; i < COUNT(files); i++) specimen_free(&files[i]);
    device_close(&dev);
}

int main(void) {
    static const test tests[] = {
        TEST(submitted_requests_on_idle_streams_share_launches, ON_KERNEL_DEVICES),
        TEST(blocking_calls_on_idle_streams_share_launches, ON_KERNEL_DEVICES),
        TEST(blocking_and_submitted_requests_share_launches, ON_KERNEL_DEVICES),
        TEST(a_slow_file_delays_only_its_own_request, ON_EVERY_DEVICE),
        TEST(a_large_slow_file_lets_small_ones_of_its_kind_pass, ON_EVERY_DEVICE),
        TEST(requests_that_wait_for_their_stream_delay_no_other_streams, ON_KERNEL_DEVICES),
        TEST(the_counters_count_requests_parts_and_the_images_of_each_route, ON_EVERY_DEVICE),
    };
    return run_suite(tests, COUNT(tests));
}
