/* Each host allocation of the library, and of libjpeg-turbo under it, fails in turn. The linker
 * sends the static library's calls here; a driver's own allocations are left alone. */
#include <stdatomic.h>
#include <stdlib.h>

#include "support/recipe.h"
#include "support/workload.h"

static _Atomic int64_t calls_until_failure, blocks_held;

static bool must_fail(void) {
    return --calls_until_failure == 0;
}

static void *counted(void *block, const void *replaced) {
    blocks_held += block && !replaced;
    return block;
}

#define WRAPPER(result, name, ...)                                                                 \
    result __real_##name(__VA_ARGS__);                                                             \
    result __wrap_##name(__VA_ARGS__);                                                             \
    result __wrap_##name(__VA_ARGS__)

WRAPPER(void *, malloc, size_t size) {
    return must_fail() ? NULL : counted(__real_malloc(size), NULL);
}

WRAPPER(void *, calloc, size_t count, size_t size) {
    return must_fail() ? NULL : counted(__real_calloc(count, size), NULL);
}

WRAPPER(void *, realloc, void *old, size_t size) {
    return must_fail() ? NULL : counted(__real_realloc(old, size), old);
}

WRAPPER(void *, reallocarray, void *old, size_t count, size_t size) {
    return must_fail() ? NULL : counted(__real_reallocarray(old, count, size), old);
}

WRAPPER(void *, aligned_alloc, size_t alignment, size_t size) {
    return must_fail() ? NULL : counted(__real_aligned_alloc(alignment, size), NULL);
}

WRAPPER(int, posix_memalign, void **block, size_t alignment, size_t size) {
    int error = must_fail() ? -1 : __real_posix_memalign(block, alignment, size);
    blocks_held += !error;
    return error;
}

WRAPPER(void, free, void *block) {
    blocks_held -= block != NULL;
    __real_free(block);
}

/* libjpeg's system layer (jmemsys.h), which a program's own definitions replace. */
#define LIBJPEG_MEMORY(kind)                                                                       \
    void *jpeg_get_##kind(void *codec, size_t size);                                               \
    void *jpeg_get_##kind(void *codec, size_t size) {                                              \
        (void)codec;                                                                               \
        return __wrap_malloc(size);                                                                \
    }                                                                                              \
    void jpeg_free_##kind(void *codec, void *block, size_t size);                                  \
    void jpeg_free_##kind(void *codec, void *block, size_t size) {                                 \
        (void)codec, (void)size;                                                                   \
        __wrap_free(block);                                                                        \
    }

LIBJPEG_MEMORY(small)
LIBJPEG_MEMORY(large)

/* Returns whether the failure was reached. */
static bool stop_failing(void) {
    return atomic_exchange(&calls_until_failure, 0) <= 0;
}

/* Some failures only cost speed: another route or fewer threads then give the right result. */
static void any_host_allocation_may_fail_and_the_stream_still_works(device *dev) {
    workload load = workload_create();
    int64_t held = blocks_held, errors = 0;
    device own = device_open(&dev->info, (jp_context_options){.threads = 2});
    for (int64_t failing = 1, reached = true; reached; failing++) {
        jp_stream *stream = NULL;
        calls_until_failure = failing;
        jp_status status = jp_stream_create(own.context, &stream);
        if (status == JP_OK) status = workload_run(&load, own.context, stream);
        reached = stop_failing();
        if (status != JP_OK) assert_status(status, reached ? JP_ERROR_MEMORY : JP_OK);
        errors += status < 0;
        if (stream) assert_ok(workload_run(&load, own.context, stream));
        jp_stream_destroy(stream);
        jp_context_release_memory(own.context);
    }
    device_close(&own);
    assert_true(errors > 20);
    assert_int_equal(blocks_held, held);
    workload_free(&load);
}

/* The file has metadata to bring up to date. */
static void any_allocation_of_a_lossless_job_may_fail(device *dev) {
    const jp_lossless_options options = {.upright = true, .progressive = true};
    bytes photo = make_photo(48, 32);
    insert_exif_orientation(&photo, 6, true);
    const jp_source source = {.data = photo.data, .size = photo.size};
    jp_file wanted = {.memory = JP_MEMORY_HOST};
    jp_result result;
    assert_ok(jp_lossless(dev->stream, &source, &wanted, &result, 1, &options));
    int64_t held = blocks_held, errors = 0;
    for (int64_t failing = 1, reached = true; reached; failing++) {
        device own = device_open(&dev->info, (jp_context_options){.threads = 1});
        jp_file file = {.memory = JP_MEMORY_HOST};
        calls_until_failure = failing;
        jp_status status = jp_lossless(own.stream, &source, &file, &result, 1, &options);
        reached = stop_failing();
        if (status != JP_OK) assert_status(status, reached ? JP_ERROR_MEMORY : JP_OK);
        errors += status < 0;
        assert_int_equal(file.data ? file.size : 0, status < 0 ? 0 : wanted.size);
        if (file.data) assert_memory_equal(file.data, wanted.data, wanted.size);
        jp_file_free(&file);
        device_close(&own);
        assert_int_equal(blocks_held, held);
    }
    assert_true(errors > 3);
    jp_file_free(&wanted);
    free(photo.data);
}

static void any_allocation_for_a_context_may_fail(device *dev) {
    const jp_context_options options = {sizeof options, .device = dev->info.id};
    int64_t held = blocks_held, failing = 0;
    for (bool reached = true; reached;) {
        jp_context *context = NULL;
        calls_until_failure = ++failing;
        jp_status status = jp_context_create(&options, &context);
        reached = stop_failing();
        assert_status(status, reached ? JP_ERROR_MEMORY : JP_OK);
        assert_int_equal(context == NULL, reached);
        jp_context_destroy(context);
        assert_int_equal(blocks_held, held);
    }
    assert_true(failing > 1);
}

int main(void) {
    static const test tests[] = {
        TEST(any_host_allocation_may_fail_and_the_stream_still_works, ON_EVERY_DEVICE),
        TEST(any_allocation_of_a_lossless_job_may_fail, ON_EVERY_DEVICE),
        TEST(any_allocation_for_a_context_may_fail, ON_EVERY_DEVICE),
    };
    return run_suite(tests, COUNT(tests));
}
