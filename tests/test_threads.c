/* Eight threads on one context. The `threads` preset runs this under ThreadSanitizer. */
#include <pthread.h>

#include "support/kinds.h"
#include "support/workload.h"

enum { THREADS = 8, ROUNDS = 6 };

typedef struct worker {
    pthread_t thread;
    pthread_barrier_t *start;
    jp_context *context;
    const workload *load;
    jp_image handed_over; /* from a stream that another thread uses meanwhile */
    batch work;
    jp_status status;
} worker;

/* cmocka cannot fail a test from another thread, so results are checked after the join. */
static void run_workers(worker *workers, void *(*run)(void *)) {
    pthread_barrier_t start;
    pthread_barrier_init(&start, NULL, THREADS);
    for (int i = 0; i < THREADS; i++) {
        workers[i].start = &start;
        assert_int_equal(pthread_create(&workers[i].thread, NULL, run, &workers[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) pthread_join(workers[i].thread, NULL);
    pthread_barrier_destroy(&start);
    for (int i = 0; i < THREADS; i++) assert_int_equal(workers[i].status, JP_OK);
}

static void *work_on_passing_streams(void *argument) {
    worker *self = argument;
    pthread_barrier_wait(self->start);
    for (int round = 0; round < ROUNDS && self->status == JP_OK; round++) {
        jp_stream *stream = NULL;
        self->status = jp_stream_create(self->context, &stream);
        for (int i = 0; i < 2 && self->status == JP_OK; i++)
            self->status = workload_run(self->load, self->context, stream);
        jp_context_stats(self->context);
        jp_stream_destroy(stream);
    }
    return NULL;
}

/* Under this cap the threads have to wait for each other's workspace. */
static void threads_that_make_and_destroy_streams_get_a_serial_runs_files(device *dev) {
    workload load = workload_create();
    device shared =
        device_open(&dev->info, (jp_context_options){.threads = 4, .memory_cap = 8 << 20});
    worker workers[THREADS];
    for (int i = 0; i < THREADS; i++)
        workers[i] = (worker){.context = shared.context, .load = &load};
    run_workers(workers, work_on_passing_streams);
    device_close(&shared);
    workload_free(&load);
}

static void *decode_batch(void *argument) {
    worker *self = argument;
    pthread_barrier_wait(self->start);
    for (int round = 0; round < 3 && self->status == JP_OK; round++) {
        jp_image_free(&self->handed_over);
        self->status = batch_decode(&self->work);
    }
    return NULL;
}

static jp_route route_of_worker(const device *dev, int index) {
    return dev->route == JP_ROUTE_CPU ? JP_ROUTE_CPU : (jp_route)(JP_ROUTE_GPU + index % 3);
}

static void threads_decode_on_every_route_at_once_and_free_each_others_images(device *dev) {
    worker workers[THREADS] = {0};
    device own[THREADS];
    for (int i = 0; i < THREADS; i++) {
        own[i] = device_with_new_stream(dev);
        batch *work = &workers[i].work;
        *work = batch_on_route(&own[i], route_of_worker(dev, i));
        for (int file = 0; file < 40; file++)
            batch_add_any_depth(
                work, random_recipe_of(file % 4 ? KIND_SEQUENTIAL : KIND_PROGRESSIVE, 60));
        batch_prepare(work);
        jp_image *image = &workers[(i + 1) % THREADS].handed_over;
        *image = (jp_image){.width = 50, .height = 50};
        assert_ok(jp_image_alloc(own[i].stream, image));
    }
    run_workers(workers, decode_batch);
    for (int i = 0; i < THREADS; i++) {
        batch *work = &workers[i].work;
        for (size_t file = 0; file < work->count; file++)
            assert_job_exact(work, file, work->options.route);
        batch_free(work);
        jp_stream_destroy(own[i].stream);
    }
}

int main(void) {
    static const test tests[] = {
        TEST(threads_that_make_and_destroy_streams_get_a_serial_runs_files, ON_EVERY_DEVICE),
        TEST(threads_decode_on_every_route_at_once_and_free_each_others_images, ON_EVERY_DEVICE),
    };
    return run_suite(tests, COUNT(tests));
}
