/* The caller's hooks for device and pinned memory. */
#include "support/batch.h"
#include "support/native.h"
#include "support/workload.h"

/* What a pair of hooks has seen. Tests here call the library from one thread. */
typedef struct ledger {
    const device *host;           /* the suite's context, which supplies pinned memory */
    uint64_t calls, failing_call; /* from that call on, all fail; none does for 0 */
    int64_t device_bytes, pinned_bytes;
} ledger;

static bool must_fail(ledger *book) {
    return ++book->calls >= book->failing_call && book->failing_call;
}

static void *alloc_device(void *user, size_t size, void *stream) {
    ledger *book = user;
    if (must_fail(book)) return NULL;
    book->device_bytes += (int64_t)size;
    return native_api_of(book->host->info.backend)->alloc(stream, size);
}

static void free_device(void *user, void *memory, size_t size, void *stream) {
    ledger *book = user;
    book->device_bytes -= (int64_t)size;
    native_api_of(book->host->info.backend)->free(stream, memory);
}

static void *alloc_pinned(void *user, size_t size, void *stream) {
    (void)stream;
    ledger *book = user;
    if (must_fail(book)) return NULL;
    book->pinned_bytes += (int64_t)size;
    void *memory = NULL;
    assert_ok(jp_pinned_alloc(book->host->context, size, &memory));
    return memory;
}

static void free_pinned(void *user, void *memory, size_t size, void *stream) {
    (void)stream;
    ledger *book = user;
    book->pinned_bytes -= (int64_t)size;
    jp_pinned_free(book->host->context, memory);
}

static device open_with_hooks(ledger *book) {
    return device_open(&book->host->info,
                       (jp_context_options){.device_allocator = {alloc_device, free_device, book},
                                            .pinned_allocator = {alloc_pinned, free_pinned, book}});
}

static void close_with_nothing_owed(device *hooked, const ledger *book) {
    device_close(hooked);
    assert_int_equal(book->device_bytes, 0);
    assert_int_equal(book->pinned_bytes, 0);
}

static batch batch_for_every_memory(device *dev) {
    batch work = batch_on(dev);
    for (jp_memory memory = JP_MEMORY_DEVICE; memory <= JP_MEMORY_PINNED; memory++) {
        job *item = batch_add(&work, make_photo(70, 50));
        item->layout.memory = memory;
        item->unguarded = true;
    }
    return work;
}

static void workspaces_and_images_come_from_the_hooks_and_go_back(device *dev) {
    ledger book = {.host = dev};
    device hooked = open_with_hooks(&book);
    batch work = batch_on(&hooked);
    batch_add(&work, make_photo(200, 100))->unguarded = true;
    assert_decodes_exactly(&work);
    jp_stats stats = jp_context_stats(hooked.context);
    assert_true(stats.workspace_bytes && stats.staging_bytes && stats.pool_bytes);
    assert_int_equal(book.calls, stats.allocations);
    assert_int_equal(book.device_bytes, stats.workspace_bytes + stats.pool_bytes);
    assert_true(book.pinned_bytes >= (int64_t)stats.staging_bytes);
    close_with_nothing_owed(&hooked, &book);
}

/* Returns whether the call made that many allocations. */
static bool decode_with_failing_allocation(device *dev, ledger *book, uint64_t failing) {
    batch work = batch_for_every_memory(dev);
    book->failing_call = book->calls + failing;
    jp_status status = batch_decode(&work);
    bool reached = book->calls >= book->failing_call;
    book->failing_call = 0;
    if (status != JP_OK) assert_status(status, reached ? JP_ERROR_MEMORY : JP_OK);
    for (size_t i = 0; i < work.count; i++) {
        if (work.results[i].status == JP_OK) {
            assert_job_pixels(&work, i);
        } else {
            assert_job_status(&work, i, JP_ERROR_MEMORY);
            assert_null(work.images[i].planes[0].data);
        }
    }
    batch_free(&work);
    return reached;
}

static void any_allocation_may_fail_and_the_next_call_works(device *dev) {
    ledger book = {.host = dev};
    device hooked = open_with_hooks(&book);
    uint64_t failing = 0;
    for (bool reached = true; reached;) {
        device cold = device_with_new_stream(&hooked);
        reached = decode_with_failing_allocation(&cold, &book, ++failing);
        batch next = batch_for_every_memory(&cold);
        assert_decodes_exactly(&next);
        jp_stream_destroy(cold.stream);
        jp_context_release_memory(hooked.context);
    }
    assert_true(failing > 3);
    close_with_nothing_owed(&hooked, &book);
}

/* A late refusal only costs speed, or a route. */
static void any_allocation_of_any_route_and_operation_may_fail(device *dev) {
    workload load = workload_create();
    ledger book = {.host = dev};
    device hooked = open_with_hooks(&book);
    uint64_t failing = 0, errors = 0;
    for (bool reached = true; reached;) {
        device cold = device_with_new_stream(&hooked);
        book.failing_call = book.calls + ++failing;
        jp_status status = workload_run(&load, cold.context, cold.stream);
        reached = book.calls >= book.failing_call;
        book.failing_call = 0;
        if (status != JP_OK) assert_status(status, reached ? JP_ERROR_MEMORY : JP_OK);
        errors += status < 0;
        assert_ok(workload_run(&load, cold.context, cold.stream));
        jp_stream_destroy(cold.stream);
        jp_context_release_memory(hooked.context);
    }
    assert_true(failing > 5 && errors > 3);
    close_with_nothing_owed(&hooked, &book);
    workload_free(&load);
}

static void a_failing_hook_fails_image_and_pinned_allocation(device *dev) {
    ledger book = {.host = dev};
    device hooked = open_with_hooks(&book);
    jp_image image = {.width = 100, .height = 100};
    book.failing_call = book.calls + 1;
    assert_status(jp_image_alloc(hooked.stream, &image), JP_ERROR_MEMORY);
    assert_null(image.planes[0].data);
    void *memory = NULL;
    book.failing_call = book.calls + 1;
    assert_status(jp_pinned_alloc(hooked.context, 100, &memory), JP_ERROR_MEMORY);
    close_with_nothing_owed(&hooked, &book);
}

int main(void) {
    static const test tests[] = {
        TEST(workspaces_and_images_come_from_the_hooks_and_go_back, ON_KERNEL_DEVICES),
        TEST(any_allocation_may_fail_and_the_next_call_works, ON_KERNEL_DEVICES),
        TEST(any_allocation_of_any_route_and_operation_may_fail, ON_KERNEL_DEVICES),
        TEST(a_failing_hook_fails_image_and_pinned_allocation, ON_KERNEL_DEVICES),
    };
    return run_suite(tests, COUNT(tests));
}
