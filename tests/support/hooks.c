#include "hooks.h"

#include <stdlib.h>

static void stop_if_held(hooks *hooked) {
    if (!hooked->holding || pthread_equal(pthread_self(), hooked->holder)) return;
    tally_raise(&hooked->arrived);
    if (!tally_await(&hooked->let_go, 1, hooked->patience_ms)) hooked->holding = false;
}

static bool grants(hooks *hooked, jp_memory kind, size_t size) {
    unsigned number = ++hooked->calls, period = hooked->refusal_period;
    size_t total = atomic_fetch_add(&hooked->bytes_out[kind], size) + size;
    if ((period && number % period == 0) || total > hooked->byte_limits[kind]) {
        hooked->bytes_out[kind] -= size;
        hooked->refusals++;
        return false;
    }
    size_t peak = hooked->peak_device_bytes;
    while (kind == JP_MEMORY_DEVICE && peak < total &&
           !atomic_compare_exchange_weak(&hooked->peak_device_bytes, &peak, total)) {
    }
    return true;
}

static bool is_native(const hooks *hooked, jp_memory kind) {
    return kind == JP_MEMORY_DEVICE && hooked->host->info.backend != JP_BACKEND_CPU;
}

static void *take(hooks *hooked, jp_memory kind, size_t size, void *stream) {
    assert_true(size > 0);
    stop_if_held(hooked);
    if (!grants(hooked, kind, size)) return NULL;
    void *memory = NULL;
    if (is_native(hooked, kind))
        memory = native_api_of(hooked->host->info.backend)->alloc(stream, size);
    else
        assert_ok(jp_pinned_alloc(hooked->host->context, size, &memory));
    if (hooked->on_alloc) hooked->on_alloc(hooked->user, kind, memory, size, stream);
    return memory;
}

static void give_back(hooks *hooked, jp_memory kind, void *memory, size_t size, void *stream) {
    if (is_native(hooked, kind))
        native_api_of(hooked->host->info.backend)->free(stream, memory);
    else
        jp_pinned_free(hooked->host->context, memory);
    hooked->bytes_out[kind] -= size;
}

static void *alloc_device(void *user, size_t size, void *stream) {
    return take(user, JP_MEMORY_DEVICE, size, stream);
}

static void *alloc_pinned(void *user, size_t size, void *stream) {
    return take(user, JP_MEMORY_PINNED, size, stream);
}

static void free_device(void *user, void *memory, size_t size, void *stream) {
    give_back(user, JP_MEMORY_DEVICE, memory, size, stream);
}

static void free_pinned(void *user, void *memory, size_t size, void *stream) {
    give_back(user, JP_MEMORY_PINNED, memory, size, stream);
}

hooks *hooks_open(const device *host, jp_context_options options) {
    hooks *hooked = allocate(sizeof *hooked);
    hooked->host = host;
    hooks_limit(hooked, SIZE_MAX);
    options.device_allocator = (jp_allocator){alloc_device, free_device, hooked};
    options.pinned_allocator = (jp_allocator){alloc_pinned, free_pinned, hooked};
    hooked->device = device_open(&host->info, options);
    return hooked;
}

void hooks_close(hooks *hooked) {
    device_close(&hooked->device);
    assert_int_equal(hooks_bytes_out(hooked), 0);
    free(hooked);
}

size_t hooks_bytes_out(const hooks *hooked) {
    return hooked->bytes_out[JP_MEMORY_DEVICE] + hooked->bytes_out[JP_MEMORY_PINNED];
}

void hooks_limit(hooks *hooked, size_t spare_bytes) {
    for (size_t kind = 0; kind < COUNT(hooked->byte_limits); kind++)
        hooked->byte_limits[kind] = hooked->bytes_out[kind] + spare_bytes;
}

void hooks_hold(hooks *hooked, long patience_ms) {
    assert_ok(jp_stream_wait(hooked->device.stream));
    jp_context_release_memory(hooked->device.context);
    hooked->arrived = TALLY_ZERO;
    hooked->let_go = TALLY_ZERO;
    hooked->holder = pthread_self();
    hooked->patience_ms = patience_ms;
    hooked->holding = true;
}

void hooks_await_arrival(hooks *hooked) {
    if (!tally_await(&hooked->arrived, 1, RESCUE_MS)) fail_msg("no thread asked for memory");
}

bool hooks_let_go(hooks *hooked) {
    bool were_held = atomic_exchange(&hooked->holding, false);
    tally_raise(&hooked->let_go);
    return were_held;
}
