/* Allocator hooks that are slow, that call the library, that grant little, or whose memory is
 * ready only in stream order. test_allocators.c has those that fail. */
#include <stdlib.h>
#include <string.h>

#include "support/call.h"
#include "support/guarded.h"
#include "support/hooks.h"

enum { MEGABYTE = 1 << 20, SPECIMENS = 4 };

static void streams_come_and_go_while_another_thread_is_in_a_long_call(device *dev) {
    specimen *photo = specimens_create(1, 80);
    hooks *hooked = hooks_open(dev, (jp_context_options){0});
    call *work = call_of(&hooked->device, CALL_LOAD, photo, 1, 4);
    hooks_hold(hooked, RESCUE_MS);
    call_run_on_thread(work);
    hooks_await_arrival(hooked);
    jp_stream_destroy(device_with_new_stream(&hooked->device).stream);
    assert_true(hooks_let_go(hooked));
    assert_call_ends_right(work);
    hooks_close(hooked);
    specimens_free(photo, 1);
}

typedef struct taker {
    pthread_t thread;
    jp_stream *stream;
    jp_image image;
    jp_status status;
    tally ended;
} taker;

static void *take_image(void *argument) {
    taker *self = argument;
    self->status = jp_image_alloc(self->stream, &self->image);
    tally_raise(&self->ended);
    return NULL;
}

/* Asks on a thread of its own for more than a slab of the pool has to spare. */
static void taker_start(taker *self, jp_stream *stream, jp_memory memory) {
    *self = (taker){.stream = stream,
                    .image = {.width = 8192, .height = 8192, .format = JP_FORMAT_RGBA},
                    .ended = TALLY_ZERO};
    self->image.memory = memory;
    assert_int_equal(pthread_create(&self->thread, NULL, take_image, self), 0);
}

static void taker_finish(taker *self) {
    assert_true(tally_await(&self->ended, 1, RESCUE_MS));
    pthread_join(self->thread, NULL);
    assert_int_equal(self->status, JP_OK);
    jp_image_free(&self->image);
}

static jp_image small_image(const hooks *hooked, jp_memory memory) {
    jp_image image = {.width = 50, .height = 50, .memory = memory};
    assert_ok(jp_image_alloc(hooked->device.stream, &image));
    return image;
}

static const jp_memory HOOKED_KINDS[] = {JP_MEMORY_DEVICE, JP_MEMORY_PINNED};

static void freeing_an_image_does_not_wait_for_a_pool_that_is_growing(device *dev) {
    hooks *hooked = hooks_open(dev, (jp_context_options){0});
    for (size_t i = 0; i < COUNT(HOOKED_KINDS); i++) {
        jp_image image = small_image(hooked, HOOKED_KINDS[i]);
        taker other;
        hooks_hold(hooked, RESCUE_MS);
        taker_start(&other, hooked->device.stream, HOOKED_KINDS[i]);
        hooks_await_arrival(hooked);
        jp_image_free(&image);
        assert_true(hooks_let_go(hooked));
        taker_finish(&other);
    }
    hooks_close(hooked);
}

static void free_an_image(void *user, jp_memory kind, void *memory, size_t size, void *stream) {
    (void)kind, (void)memory, (void)size, (void)stream;
    jp_image_free(user);
}

/* A framework's allocator may collect garbage, and with it the library's images. */
static void a_hook_may_free_an_image(device *dev) {
    specimen *photo = specimens_create(1, 80);
    hooks *hooked = hooks_open(dev, (jp_context_options){0});
    jp_image garbage = {0};
    hooked->on_alloc = free_an_image, hooked->user = &garbage;
    for (size_t i = 0; i < COUNT(HOOKED_KINDS); i++) {
        garbage = small_image(hooked, HOOKED_KINDS[i]);
        taker other;
        taker_start(&other, hooked->device.stream, HOOKED_KINDS[i]);
        taker_finish(&other);
        assert_null(garbage.owner);
    }
    call *work = call_of(&hooked->device, CALL_LOAD, photo, 1, 1);
    garbage = small_image(hooked, JP_MEMORY_DEVICE);
    assert_ok(call_submit(work, NULL));
    assert_call_ends_right(work);
    assert_null(garbage.owner);
    hooks_close(hooked);
    specimens_free(photo, 1);
}

/* Returns the number of parts. */
static uint64_t run_with_spare_memory(device *dev, call_kind kind, const specimen *photos,
                                      size_t spare_bytes) {
    hooks *hooked = hooks_open(dev, (jp_context_options){0});
    call *work = call_create(&hooked->device, kind);
    work->memory = kind == CALL_ENCODE ? JP_MEMORY_HOST : JP_MEMORY_DEVICE;
    for (size_t i = 0; i < MAX_CALL_IMAGES; i++) call_add(work, &photos[i % SPECIMENS]);
    call_prepare(work);
    if (spare_bytes) hooks_limit(hooked, spare_bytes);
    assert_call_runs_right(work);
    uint64_t parts = jp_context_stats(hooked->device.context).parts;
    hooks_close(hooked);
    return parts;
}

static void an_allocator_that_grants_little_makes_smaller_parts(device *dev) {
    specimen *photos = specimens_create(SPECIMENS, 360);
    for (call_kind kind = CALL_DECODE; kind < CALL_RESIZE; kind++) {
        if (dev->route == JP_ROUTE_CPU && kind != CALL_LOAD) continue;
        assert_true(run_with_spare_memory(dev, kind, photos, 4 * MEGABYTE) >
                    run_with_spare_memory(dev, kind, photos, 0));
    }
    specimens_free(photos, SPECIMENS);
}

static void without_any_workspace_auto_decodes_on_the_host_and_the_gpu_route_fails(device *dev) {
    specimen *photo = specimens_create(1, 80);
    hooks *hooked = hooks_open(dev, (jp_context_options){0});
    hooks_limit(hooked, 0);
    for (jp_route route = JP_ROUTE_AUTO; route <= JP_ROUTE_GPU; route++) {
        jp_source source = {.data = photo->file.data, .size = photo->file.size};
        jp_image image = pixels_like(&photo->pixels);
        jp_result result;
        assert_status(jp_decode(hooked->device.stream, &source, &image, &result, 1,
                                &(jp_decode_options){sizeof(jp_decode_options), .route = route}),
                      route == JP_ROUTE_AUTO ? JP_OK : JP_ERROR_MEMORY);
        assert_true(result.message[0]);
        if (route == JP_ROUTE_AUTO) {
            assert_int_equal(result.route, JP_ROUTE_CPU);
            assert_same_pixels(&image, &photo->pixels, "without workspace");
        }
        pixels_free(&image);
    }
    hooks_close(hooked);
    specimens_free(photo, 1);
}

/* The bad file leads its part and needs no workspace, so the retries have no floor of their own. */
static void a_hook_that_refuses_everything_is_never_asked_for_zero_bytes(device *dev) {
    specimen files[] = {specimen_not_jpeg(), specimen_of(make_photo(50, 40), JP_OK)};
    hooks *hooked = hooks_open(dev, (jp_context_options){0});
    call *work = call_of(&hooked->device, CALL_LOAD, files, COUNT(files), 2);
    hooks_limit(hooked, 0);
    /* A device needs a table even to zero the bad file's slot. */
    assert_status(call_run(work), dev->route == JP_ROUTE_CPU ? JP_ERROR_NOT_JPEG : JP_ERROR_MEMORY);
    assert_int_equal(work->results[1].status, JP_ERROR_MEMORY);
    call_free(work);
    hooks_close(hooked);
    for (size_t i = 0; i < COUNT(files); i++) specimen_free(&files[i]);
}

enum { MAX_LOANS = 64 };

/* Pinned memory whose last user is still at work on the queue that the hook was given. */
typedef struct loan {
    const native_api *api;
    pthread_t last_user;
    void *gate;
    uint8_t *memory;
    size_t size;
    bool disturbed;
} loan;

typedef struct lender {
    const native_api *api;
    atomic_size_t count;
    loan loans[MAX_LOANS];
} lender;

static void *finish_with_memory(void *argument) {
    loan *lent = argument;
    tally_await(&TALLY_ZERO, 1, BRIEF_MS);
    for (size_t i = 0; i < lent->size; i++) lent->disturbed |= lent->memory[i] != GUARD_BYTE;
    memset(lent->memory, UNWRITTEN_BYTE, lent->size);
    lent->api->open_gate(lent->gate);
    return NULL;
}

static void lend_in_stream_order(void *user, jp_memory kind, void *memory, size_t size,
                                 void *stream) {
    lender *bank = user;
    if (kind != JP_MEMORY_PINNED) return;
    size_t index = bank->count++;
    if (index >= MAX_LOANS) abort();
    loan *lent = &bank->loans[index];
    *lent = (loan){.api = bank->api, .memory = memset(memory, GUARD_BYTE, size), .size = size};
    lent->gate = bank->api->close_gate(stream);
    if (pthread_create(&lent->last_user, NULL, finish_with_memory, lent)) abort();
}

/* That covers the staging, the verdicts that kernels send back, and images and files. */
static void pinned_memory_from_a_hook_is_not_touched_before_its_queue_is_done(device *dev) {
    specimen *photos = specimens_create(SPECIMENS, 80);
    hooks *hooked = hooks_open(dev, (jp_context_options){0});
    lender bank = {.api = native_api_of(dev->info.backend)};
    hooked->on_alloc = lend_in_stream_order, hooked->user = &bank;
    /* The first round is cold, and too slow to be early. */
    for (int round = 0; round < 2 * CALL_RESIZE; round++) {
        call *work = call_create(&hooked->device, (call_kind)(round / 2));
        work->allocates = true;
        work->memory = JP_MEMORY_PINNED;
        for (size_t i = 0; i < SPECIMENS; i++) call_add(work, &photos[i]);
        call_prepare(work);
        assert_call_runs_right(work);
        assert_true(bank.count > 0);
        while (bank.count) {
            loan *lent = &bank.loans[--bank.count];
            pthread_join(lent->last_user, NULL);
            assert_false(lent->disturbed);
        }
        assert_ok(jp_stream_wait(hooked->device.stream));
        jp_context_release_memory(hooked->device.context);
    }
    hooks_close(hooked);
    specimens_free(photos, SPECIMENS);
}

int main(void) {
    static const test tests[] = {
        TEST(streams_come_and_go_while_another_thread_is_in_a_long_call, ON_EVERY_DEVICE),
        TEST(freeing_an_image_does_not_wait_for_a_pool_that_is_growing, ON_EVERY_DEVICE),
        TEST(a_hook_may_free_an_image, ON_EVERY_DEVICE),
        TEST(an_allocator_that_grants_little_makes_smaller_parts, ON_EVERY_DEVICE),
        TEST(without_any_workspace_auto_decodes_on_the_host_and_the_gpu_route_fails,
             ON_KERNEL_DEVICES),
        TEST(a_hook_that_refuses_everything_is_never_asked_for_zero_bytes, ON_EVERY_DEVICE),
        TEST(pinned_memory_from_a_hook_is_not_touched_before_its_queue_is_done, ON_KERNEL_DEVICES),
    };
    return run_suite(tests, COUNT(tests));
}
