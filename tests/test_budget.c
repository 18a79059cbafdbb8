/* One soft budget for a context's workspace, whatever the number of threads and streams. */
#include "support/call.h"
#include "support/hooks.h"

enum { MEGABYTE = 1 << 20, SPECIMENS = 5, MAX_THREADS = 32 };

/* The most that the context has held for itself, as far as looking often can tell. */
typedef struct usage {
    uint64_t workspace, staging, pool_growth;
} usage;

/* Runs `threads` blocking calls at once, each on its own stream. */
static usage run_crowd(const device *dev, const call_kind *kinds, size_t kind_count, size_t threads,
                       size_t images, uint32_t side) {
    specimen *photos = specimens_create(SPECIMENS, side);
    call *calls[MAX_THREADS];
    jp_stream *streams[MAX_THREADS];
    for (size_t i = 0; i < threads; i++) {
        device own = device_with_new_stream(dev);
        streams[i] = own.stream;
        calls[i] = call_of(&own, kinds[i % kind_count], photos, SPECIMENS, images);
    }
    uint64_t pool_bytes = jp_context_stats(dev->context).pool_bytes;
    usage most = {0};
    for (size_t i = 0; i < threads; i++) call_run_on_thread(calls[i]);
    for (size_t i = 0; i < threads; i++) {
        for (bool ended = false; !ended;) {
            ended = tally_await(&calls[i]->ended, 1, 1);
            jp_stats stats = jp_context_stats(dev->context);
            most.workspace = stats.peak_workspace_bytes;
            if (stats.staging_bytes > most.staging) most.staging = stats.staging_bytes;
            if (stats.pool_bytes > pool_bytes + most.pool_growth)
                most.pool_growth = stats.pool_bytes - pool_bytes;
        }
    }
    for (size_t i = 0; i < threads; i++) assert_call_ends_right(calls[i]);
    for (size_t i = 0; i < threads; i++) jp_stream_destroy(streams[i]);
    specimens_free(photos, SPECIMENS);
    return most;
}

/* Their pictures and coefficients come to about 1 GB. */
static void thirty_two_threads_that_each_load_24_files_hold_under_256_mib(device *shared) {
    device dev = device_open(&shared->info, (jp_context_options){0});
    usage most = run_crowd(&dev, (call_kind[]){CALL_LOAD}, 1, 32, 24, 620);
    assert_in_range(most.workspace + most.staging + most.pool_growth, 1, 256 * MEGABYTE);
    device_close(&dev);
}

static void threads_and_streams_of_every_kind_share_a_small_budget(device *shared) {
    enum { BUDGET = 4 * MEGABYTE };
    const call_kind kinds[] = {CALL_DECODE, CALL_LOAD, CALL_ENCODE, CALL_RESIZE};
    device dev = device_open(&shared->info, (jp_context_options){.memory_budget = BUDGET});
    usage most = run_crowd(&dev, kinds, COUNT(kinds), 16, 20, 240);
    assert_in_range(most.workspace, 1, BUDGET);
    assert_in_range(most.staging, 0, BUDGET);
    device_close(&dev);
}

static void the_cap_stays_hard_under_a_larger_budget(device *shared) {
    enum { CAP = 3 * MEGABYTE };
    const call_kind kinds[] = {CALL_DECODE, CALL_LOAD, CALL_ENCODE};
    device dev = device_open(
        &shared->info, (jp_context_options){.memory_cap = CAP, .memory_budget = 64 * MEGABYTE});
    usage most = run_crowd(&dev, kinds, COUNT(kinds), 12, 12, 400);
    assert_in_range(most.workspace, 1, CAP);
    assert_in_range(most.staging, 0, CAP);
    device_close(&dev);
}

/* Its pixels take 6 MB, and its coefficients as much again. */
static specimen large_specimen(void) {
    return specimen_of(make_photo(1600, 1250), JP_OK);
}

/* The hooks also see the pictures of a load, which the counters may put down as images. */
static void one_large_image_exceeds_the_budget_only_while_it_is_in_work(device *dev) {
    enum { BUDGET = 2 * MEGABYTE };
    specimen files[] = {specimen_of(make_photo(50, 40), JP_OK), large_specimen()};
    for (call_kind kind = CALL_DECODE; kind < CALL_RESIZE; kind++) {
        if (dev->route == JP_ROUTE_CPU && kind != CALL_LOAD) continue;
        hooks *hooked = hooks_open(dev, (jp_context_options){.memory_budget = BUDGET});
        call *work = call_of(&hooked->device, kind, files, COUNT(files), 3);
        size_t most = hooked->bytes_out[JP_MEMORY_DEVICE] + BUDGET;
        hooked->peak_device_bytes = 0;
        call_run(work);
        assert_true(hooked->peak_device_bytes > most);
        assert_in_range(hooked->bytes_out[JP_MEMORY_DEVICE], 0, most);
        assert_in_range(jp_context_stats(hooked->device.context).staging_bytes, 0, BUDGET);
        assert_call_ends_right(work);
        hooks_close(hooked);
    }
    for (size_t i = 0; i < COUNT(files); i++) specimen_free(&files[i]);
}

static void large_images_take_turns_to_exceed_the_budget(device *dev) {
    enum { REQUESTS = 4 };
    hooks *hooked = hooks_open(dev, (jp_context_options){.memory_budget = 2 * MEGABYTE});
    specimen large = large_specimen();
    call *calls[REQUESTS];
    for (size_t i = 0; i < REQUESTS; i++)
        calls[i] = call_of(&hooked->device, CALL_LOAD, &large, 1, 2);
    size_t images = hooks_bytes_out(hooked);
    assert_call_runs_right(call_of(&hooked->device, CALL_LOAD, &large, 1, 1));
    size_t alone = hooked->peak_device_bytes - images;
    for (size_t i = 0; i < REQUESTS; i++) call_run_on_thread(calls[i]);
    for (size_t i = 0; i < REQUESTS; i++) assert_call_ends_right(calls[i]);
    assert_in_range(hooked->peak_device_bytes - images, alone, alone * 3 / 2);
    specimen_free(&large);
    hooks_close(hooked);
}

static void a_load_whose_picture_is_over_the_cap_still_works(device *shared) {
    enum { CAP = 2 * MEGABYTE };
    device dev = device_open(&shared->info, (jp_context_options){.memory_cap = CAP});
    specimen files[] = {specimen_of(make_photo(50, 40), JP_OK), large_specimen()};
    call *work = call_of(&dev, CALL_LOAD, files, COUNT(files), 3);
    work->route = JP_ROUTE_AUTO;
    call_run(work);
    assert_int_equal(work->results[1].route, JP_ROUTE_CPU);
    assert_int_equal(work->results[2].route, dev.route);
    assert_call_ends_right(work);
    jp_stats stats = jp_context_stats(dev.context);
    assert_in_range(stats.peak_workspace_bytes, 0, CAP);
    assert_in_range(stats.staging_bytes, 0, CAP);
    for (size_t i = 0; i < COUNT(files); i++) specimen_free(&files[i]);
    device_close(&dev);
}

static void releasing_memory_gives_back_all_but_the_images_in_use(device *dev) {
    hooks *hooked = hooks_open(dev, (jp_context_options){0});
    jp_context *context = hooked->device.context;
    specimen *photos = specimens_create(SPECIMENS, 100);
    for (int round = 0; round < 2; round++) {
        call *kept = call_of(&hooked->device, CALL_DECODE, photos, SPECIMENS, 3);
        call_run(kept);
        for (call_kind kind = CALL_DECODE; kind <= CALL_RESIZE; kind++)
            assert_call_runs_right(call_of(&hooked->device, kind, photos, SPECIMENS, 8));
        assert_ok(jp_stream_wait(hooked->device.stream));
        assert_true(jp_context_stats(context).workspace_bytes > 0);

        jp_context_release_memory(context);
        jp_stats stats = jp_context_stats(context);
        assert_int_equal(stats.workspace_bytes + stats.staging_bytes, 0);
        assert_int_equal(hooks_bytes_out(hooked), stats.pool_bytes);
        assert_call_ends_right(kept);
        assert_ok(jp_stream_wait(hooked->device.stream));
        jp_context_release_memory(context);
        assert_int_equal(jp_context_stats(context).pool_bytes, 0);
        assert_int_equal(hooks_bytes_out(hooked), 0);
    }
    hooks_close(hooked);
    specimens_free(photos, SPECIMENS);
}

/* On PoCL the launches of one kernel take turns, whatever their queues. So in these tests the work
 * beside a backlog is of a kind that does not need the kernel that waits behind it. */
static call_kind kind_beside(call_kind waiting) {
    return waiting == CALL_LOAD ? CALL_DECODE : CALL_ENCODE;
}

static void releasing_memory_spares_what_a_backlog_has_yet_to_use(device *dev) {
    hooks *hooked = hooks_open(dev, (jp_context_options){0});
    caller app = caller_open(&hooked->device);
    specimen *photos = specimens_create(SPECIMENS, 100);
    for (int round = 0; round < 4; round++) {
        call_kind kind = round % 2 ? CALL_LOAD : CALL_DECODE;
        call *behind = call_of(&app.device, kind, photos, 2, 2);
        call *other = call_of(&hooked->device, kind_beside(kind), photos + 2, 3, 3);
        backlog *pending = backlog_start(app.api, app.native, 10L * BRIEF_MS);
        call_run(behind);
        jp_context_release_memory(hooked->device.context);
        /* OpenCL would keep a buffer that was freed too early, so its pixels do not tell. */
        uint64_t kept_bytes = jp_context_stats(hooked->device.context).workspace_bytes;
        assert_call_runs_right(other);
        if (backlog_end(pending)) assert_true(kept_bytes > 0);
        assert_call_ends_right(behind);
    }
    caller_close(&app);
    hooks_close(hooked);
    specimens_free(photos, SPECIMENS);
}

/* Returns whether the backlog outlasted the other stream's work. */
static bool work_beside_a_long_backlog(device *dev, caller *app, call_kind kind,
                                       const specimen *photos, long patience_ms) {
    /* Together they need several times the budget, which none gives back before the stream moves.
     */
    enum { QUEUED = 24, OTHERS = 9 };
    call *queued[QUEUED], *others[OTHERS];
    for (size_t i = 0; i < QUEUED; i++)
        queued[i] = call_of(&app->device, kind, photos, SPECIMENS, 5);
    for (size_t i = 0; i < OTHERS; i++)
        others[i] = call_of(dev, kind_beside(kind), photos, SPECIMENS, 10);

    backlog *pending = backlog_start(app->api, app->native, patience_ms);
    for (size_t i = 0; i < QUEUED; i++) {
        if (i % 3)
            assert_ok(call_submit(queued[i], NULL));
        else
            call_run_on_thread(queued[i]);
    }
    for (size_t i = 0; i < OTHERS; i++) {
        if (i % 2)
            assert_ok(call_submit(others[i], NULL));
        else
            call_run(others[i]);
        assert_call_ends_right(others[i]);
    }
    bool was_pending = backlog_end(pending);
    for (size_t i = 0; i < QUEUED; i++) assert_call_ends_right(queued[i]);
    return was_pending;
}

static void a_stream_with_a_long_backlog_does_not_starve_the_others(device *shared) {
    enum { BUDGET = 4 * MEGABYTE };
    device dev =
        device_open(&shared->info, (jp_context_options){.memory_budget = BUDGET, .threads = 2});
    caller app = caller_open(&dev);
    specimen *photos = specimens_create(SPECIMENS, 240);
    /* A cold call allocates and loads kernels, for which a driver may wait for every stream. */
    for (call_kind kind = CALL_DECODE; kind <= CALL_LOAD; kind++) {
        work_beside_a_long_backlog(&dev, &app, kind, photos, BRIEF_MS);
        assert_true(work_beside_a_long_backlog(&dev, &app, kind, photos, RESCUE_MS));
    }
    assert_in_range(jp_context_stats(dev.context).peak_workspace_bytes, 1, BUDGET);
    caller_close(&app);
    device_close(&dev);
    specimens_free(photos, SPECIMENS);
}

static jp_image device_copy_of(jp_stream *stream, const jp_image *pixels) {
    jp_image image = {.width = pixels->width, .height = pixels->height};
    assert_ok(jp_image_alloc(stream, &image));
    assert_ok(jp_image_copy(stream, pixels, &image));
    return image;
}

/* A reader of the freed image waits behind the backlog while another stream takes and fills
 * images of the same size. */
static void memory_freed_behind_a_backlog_is_not_handed_to_another_stream_early(device *shared) {
    enum { TAKEN = 8 };
    const jp_image shape = {.width = 100, .height = 80};
    device dev = device_open(&shared->info, (jp_context_options){0});
    caller app = caller_open(&dev);
    jp_image first = random_pixels_like(&shape), second = random_pixels_like(&shape);
    for (int round = 0; round < 3; round++) {
        jp_image seen = device_copy_of(app.device.stream, &second), taken[TAKEN];
        jp_image freed = device_copy_of(app.device.stream, &first);
        backlog *pending = backlog_start(app.api, app.native, 10L * BRIEF_MS);
        assert_ok(jp_image_copy(app.device.stream, &freed, &seen));
        jp_image_free(&freed);
        for (size_t i = 0; i < TAKEN; i++) taken[i] = device_copy_of(dev.stream, &second);
        backlog_end(pending);
        jp_image actual = pixels_download(app.device.stream, &seen);
        assert_same_pixels(&actual, &first, "what the reader saw");
        pixels_free(&actual);
        for (size_t i = 0; i < TAKEN; i++) jp_image_free(&taken[i]);
        jp_image_free(&seen);
    }
    pixels_free(&first);
    pixels_free(&second);
    caller_close(&app);
    device_close(&dev);
}

static void memory_freed_on_one_stream_serves_others_once_it_is_idle(device *shared) {
    enum { STREAMS = 16, SIDE = 4096 };
    device dev = device_open(&shared->info, (jp_context_options){0});
    device own[STREAMS];
    uint64_t pool_bytes = 0;
    for (size_t i = 0; i < STREAMS; i++) {
        own[i] = device_with_new_stream(&dev);
        jp_image image = {.width = SIDE, .height = SIDE};
        assert_ok(jp_image_alloc(own[i].stream, &image));
        jp_image_free(&image);
        assert_ok(jp_stream_wait(own[i].stream));
        if (!i) pool_bytes = jp_context_stats(dev.context).pool_bytes;
    }
    assert_int_equal(jp_context_stats(dev.context).pool_bytes, pool_bytes);
    for (size_t i = 0; i < STREAMS; i++) jp_stream_destroy(own[i].stream);
    device_close(&dev);
}

int main(void) {
    static const test tests[] = {
        TEST(thirty_two_threads_that_each_load_24_files_hold_under_256_mib, ON_KERNEL_DEVICES),
        TEST(threads_and_streams_of_every_kind_share_a_small_budget, ON_EVERY_DEVICE),
        TEST(the_cap_stays_hard_under_a_larger_budget, ON_EVERY_DEVICE),
        TEST(one_large_image_exceeds_the_budget_only_while_it_is_in_work, ON_EVERY_DEVICE),
        TEST(large_images_take_turns_to_exceed_the_budget, ON_EVERY_DEVICE),
        TEST(a_load_whose_picture_is_over_the_cap_still_works, ON_EVERY_DEVICE),
        TEST(releasing_memory_gives_back_all_but_the_images_in_use, ON_EVERY_DEVICE),
        TEST(releasing_memory_spares_what_a_backlog_has_yet_to_use, ON_KERNEL_DEVICES),
        TEST(a_stream_with_a_long_backlog_does_not_starve_the_others, ON_KERNEL_DEVICES),
        TEST(memory_freed_behind_a_backlog_is_not_handed_to_another_stream_early,
             ON_KERNEL_DEVICES),
        TEST(memory_freed_on_one_stream_serves_others_once_it_is_idle, ON_EVERY_DEVICE),
    };
    return run_suite(tests, COUNT(tests));
}
