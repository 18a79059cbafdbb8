/* What a call costs: launches, allocations and copies. */
#include <malloc.h>
#include <string.h>

#include "support/batch.h"

/* Enough calls for the arena and the pool to have grown. */
enum { WARM_UP_CALLS = 8 };

static jp_stats stats_of(const device *dev) {
    return jp_context_stats(dev->context);
}

/* The outputs are regions of one image, since OpenCL launches once per distinct buffer. */
static uint64_t launches_for_batch(device *dev, uint32_t count) {
    enum { SIDE = 64 };
    const sampling samplings[] = {SAMPLING_444, SAMPLING_420, SAMPLING_422, {{4}, {2}}};
    jp_image canvas = {.width = SIDE, .height = SIDE * count};
    assert_ok(jp_image_alloc(dev->stream, &canvas));
    batch work = batch_on(dev);
    for (uint32_t i = 0; i < count; i++) {
        recipe plan = {.width = SIDE - i % 31,
                       .height = SIDE - i % 37,
                       .sampling = samplings[i % COUNT(samplings)],
                       .restart_mcus = i % 3};
        job *item = batch_add(&work, make_jpeg(plan));
        item->unguarded = true;
        jp_rect place = {0, i * SIDE, plan.width, plan.height};
        assert_ok(jp_image_region(&canvas, place, &item->layout));
    }
    uint64_t before = stats_of(dev).launches;
    assert_ok(batch_decode(&work));
    uint64_t launches = stats_of(dev).launches - before;
    assert_all_exact(&work);
    batch_free(&work);
    jp_image_free(&canvas);
    return launches;
}

static void the_launch_count_does_not_grow_with_the_batch(device *dev) {
    uint64_t launches = launches_for_batch(dev, 400);
    assert_in_range(launches, 1, 20);
    /* Small batches have some steps joined, and may have a kernel for their upload. */
    assert_in_range(launches, launches_for_batch(dev, 40) - 1, launches_for_batch(dev, 40));
    assert_in_range(launches_for_batch(dev, 4), 1, launches + 1);
}

/* Images that the library allocated go back to the pool, as in a training loop. */
static void decode_and_release(batch *work, int calls) {
    for (int call = 0; call < calls; call++) {
        assert_ok(batch_decode(work));
        assert_ok(jp_stream_wait(work->device->stream));
        for (size_t i = 0; i < work->count; i++) jp_image_free(&work->images[i]);
    }
}

static void a_warm_call_allocates_nothing(device *dev) {
    batch work = batch_on_route(dev, JP_ROUTE_AUTO);
    for (int i = 0; i < 30; i++) batch_add_varied(&work, random_recipe(120));
    batch_add(&work, make_jpeg((recipe){.width = 90, .height = 60, .progressive = true}));
    decode_and_release(&work, WARM_UP_CALLS);
    uint64_t allocations = stats_of(dev).allocations;
    assert_true(allocations > 0);
    decode_and_release(&work, 10);
    assert_int_equal(stats_of(dev).allocations, allocations);
    batch_free(&work);
}

#ifdef __SANITIZE_ADDRESS__
size_t __sanitizer_get_current_allocated_bytes(void);
#endif

static size_t heap_in_use(void) {
#ifdef __SANITIZE_ADDRESS__
    return __sanitizer_get_current_allocated_bytes();
#else
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
#endif
}

static void decode_nine_sound_and_one_damaged(batch *sound, batch *damaged, int rounds) {
    for (int round = 0; round < rounds; round++) {
        decode_and_release(sound, 9);
        decode_and_release(damaged, 1);
    }
}

static void memory_stays_flat_over_two_thousand_decodes_with_damaged_files(device *dev) {
    /* Drivers' own queues come and go, so the heap may differ by less than 50 bytes a call. */
    enum { HEAP_SLACK = 100000 };
    batch sound = batch_on_route(dev, JP_ROUTE_AUTO);
    batch damaged = batch_on_route(dev, JP_ROUTE_AUTO);
    batch_add(&sound, make_photo(48, 32))->unguarded = true;
    job *cut = batch_add(&damaged, make_photo(48, 32));
    cut->unguarded = true;
    bytes_truncate(&cut->file, cut->file.size - 100);

    decode_nine_sound_and_one_damaged(&sound, &damaged, WARM_UP_CALLS);
    jp_stats before = stats_of(dev);
    size_t heap = heap_in_use();
    decode_nine_sound_and_one_damaged(&sound, &damaged, 200);
    jp_stats after = stats_of(dev);
    assert_in_range(heap_in_use(), 1, heap + HEAP_SLACK);
    assert_int_equal(after.allocations, before.allocations);
    assert_int_equal(after.workspace_bytes, before.workspace_bytes);
    assert_int_equal(after.staging_bytes, before.staging_bytes);
    assert_int_equal(after.pool_bytes, before.pool_bytes);
    assert_job_route(&sound, 0, dev->route);
    assert_job_status(&damaged, 0, JP_WARNING);
    batch_free(&sound);
    batch_free(&damaged);
}

/* Packs every `step`th source into one pinned block, at any alignment, up to its last byte. */
static void *pin_sources(batch *work, size_t step) {
    size_t size = 0;
    for (size_t i = 0; i < work->count; i += step) size += work->sources[i].size;
    void *block = NULL;
    assert_ok(jp_pinned_alloc(work->device->context, size, &block));
    uint8_t *next = block;
    for (size_t i = 0; i < work->count; i += step) {
        work->sources[i].data = memcpy(next, work->jobs[i].file.data, work->sources[i].size);
        next += work->sources[i].size;
    }
    return block;
}

static batch prepared_batch(device *dev) {
    batch work = batch_on(dev);
    for (int i = 0; i < 40; i++) batch_add(&work, make_jpeg(random_recipe(100)));
    batch_prepare(&work);
    return work;
}

static uint64_t bytes_copied_by_decoding(batch work) {
    uint64_t before = stats_of(work.device).copied_input_bytes;
    assert_decodes_exactly(&work);
    return stats_of(work.device).copied_input_bytes - before;
}

static void pinned_input_is_not_copied(device *dev) {
    batch work = prepared_batch(dev);
    void *block = pin_sources(&work, 1);
    assert_int_equal(bytes_copied_by_decoding(work), 0);
    jp_pinned_free(dev->context, block);
}

static void only_the_unpinned_sources_of_a_batch_are_copied(device *dev) {
    batch work = prepared_batch(dev);
    void *block = pin_sources(&work, 2);
    size_t unpinned = 0;
    for (size_t i = 1; i < work.count; i += 2) unpinned += work.sources[i].size;
    assert_in_range(bytes_copied_by_decoding(work), 1, unpinned);
    jp_pinned_free(dev->context, block);
}

static void pinned_sources_may_come_in_any_order_and_repeat(device *dev) {
    batch work = prepared_batch(dev);
    void *block = pin_sources(&work, 1);
    batch shuffled = batch_on(dev);
    size_t picks[60];
    for (size_t i = 0; i < COUNT(picks); i++) {
        picks[i] = random_below(work.count);
        batch_add(&shuffled, bytes_copy(work.sources[picks[i]].data, work.sources[picks[i]].size));
    }
    batch_prepare(&shuffled);
    for (size_t i = 0; i < COUNT(picks); i++) shuffled.sources[i] = work.sources[picks[i]];
    assert_int_equal(bytes_copied_by_decoding(shuffled), 0);
    batch_free(&work);
    jp_pinned_free(dev->context, block);
}

int main(void) {
    static const test tests[] = {
        TEST(the_launch_count_does_not_grow_with_the_batch, ON_KERNEL_DEVICES),
        TEST(a_warm_call_allocates_nothing, ON_EVERY_DEVICE),
        TEST(memory_stays_flat_over_two_thousand_decodes_with_damaged_files, ON_EVERY_DEVICE),
        TEST(pinned_input_is_not_copied, ON_KERNEL_DEVICES),
        TEST(only_the_unpinned_sources_of_a_batch_are_copied, ON_KERNEL_DEVICES),
        TEST(pinned_sources_may_come_in_any_order_and_repeat, ON_KERNEL_DEVICES),
    };
    return run_suite(tests, COUNT(tests));
}
