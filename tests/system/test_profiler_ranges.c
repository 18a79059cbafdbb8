/* What a profiler sees of the library through NVTX. */
#include <stdio.h>
#include <stdlib.h>

#ifdef MOCK_PROFILER_PATH

#include "../support/batch.h"
#include "../support/workload.h"
#include "mock_profiler.h"

/* The work has a context to itself, since a context's threads may close their ranges after a call
 * has returned. */
static void assert_balanced_ranges(const device *dev, void (*work)(device *)) {
    take_range_counts();
    device own = device_open(&dev->info, (jp_context_options){.threads = 4});
    work(&own);
    device_close(&own);
    range_counts seen = take_range_counts();
    assert_true(seen.begun > 0);
    assert_int_equal(seen.ended, seen.begun);
    assert_int_equal(seen.unmatched, 0);
    assert_int_equal(seen.misnamed, 0);
}

static void decode_one(device *dev) {
    batch work = batch_on(dev);
    batch_add(&work, make_photo(96, 64));
    assert_decodes_exactly(&work);
}

static void decode_bad_files(device *dev) {
    batch work = batch_on_route(dev, JP_ROUTE_AUTO);
    work.options.strict = true;
    bytes cut = make_photo(96, 64);
    bytes_truncate(&cut, cut.size * 3 / 4);
    batch_add(&work, cut)->unguarded = true;
    batch_add(&work, bytes_copy("text", 4))->unguarded = true;
    assert_status(batch_decode(&work), JP_ERROR_DAMAGED);
    batch_free(&work);
}

static void submit_and_cancel(device *dev) {
    enum { REQUESTS = 8 };
    bytes file = make_photo(96, 64);
    jp_source source = {.data = file.data, .size = file.size};
    jp_image images[REQUESTS] = {0};
    jp_result results[REQUESTS];
    jp_request *requests[REQUESTS];
    for (int i = 0; i < REQUESTS; i++) {
        assert_ok(jp_submit_decode(dev->stream, &source, &images[i], &results[i], 1, NULL, NULL,
                                   &requests[i]));
        if (i % 2) jp_request_cancel(requests[i]);
    }
    assert_ok(jp_request_wait(requests[0], -1));
    for (int i = 0; i < REQUESTS; i++) jp_request_free(requests[i]);
    free(file.data);
}

static void do_everything(device *dev) {
    workload load = workload_create();
    assert_ok(workload_run(&load, dev->context, dev->stream));
    workload_free(&load);
}

static void a_decode_shows_as_named_and_balanced_ranges(device *dev) {
    assert_balanced_ranges(dev, decode_one);
}

static void a_failure_leaves_no_range_open(device *dev) {
    assert_balanced_ranges(dev, decode_bad_files);
}

static void requests_end_their_ranges_on_the_threads_that_began_them(device *dev) {
    assert_balanced_ranges(dev, submit_and_cancel);
}

static void no_route_or_operation_leaves_a_range_open(device *dev) {
    assert_balanced_ranges(dev, do_everything);
}

int main(void) {
    setenv("NVTX_INJECTION64_PATH", MOCK_PROFILER_PATH, 1);
    static const test tests[] = {
        TEST(a_decode_shows_as_named_and_balanced_ranges, ON_EVERY_DEVICE),
        TEST(a_failure_leaves_no_range_open, ON_EVERY_DEVICE),
        TEST(requests_end_their_ranges_on_the_threads_that_began_them, ON_EVERY_DEVICE),
        TEST(no_route_or_operation_leaves_a_range_open, ON_EVERY_DEVICE),
    };
    return run_suite(tests, COUNT(tests));
}

#else

int main(void) {
    puts("skipped profiler_ranges: the build found no nvtx3/nvToolsExt.h");
    return EXIT_SUCCESS;
}

#endif
