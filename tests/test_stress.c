/* Many threads do everything at once to one context. Each thread's choices follow from the seed.
 * JETPEG_STRESS_ROUNDS sets how many rounds each makes. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/call.h"
#include "support/folder.h"
#include "support/guarded.h"
#include "support/hooks.h"
#include "support/random.h"

enum { THREADS = 8, USUAL_ROUNDS = 25, MAX_IN_FLIGHT = 4, MEGABYTE = 1 << 20 };

/* The files before SOUND_FILES suit every route, and those before PICTURE_FILES have pixels. */
enum { SOUND_FILES = 12, PICTURE_FILES = SOUND_FILES + 4, FILES = PICTURE_FILES + 2 };

/* What all the threads have met, to show that a run reached what it is meant to. */
typedef struct score {
    atomic_size_t exact, cancelled, witnessed;
} score;

typedef struct trial {
    device device; /* its stream is used by all threads */
    specimen files[FILES];
    folder copies; /* of the files, in their order */
    unsigned rounds;
    bool lacks_memory;
    score score;
    atomic_bool failed;
} trial;

typedef struct worker {
    pthread_t thread;
    trial *trial;
    uint32_t seed;
    device own;
    caller app; /* a stream that can have a backlog; none on the CPU */
    char fault[500];
} worker;

/* A call, and its sources in memory that lasts no longer than the library may use it. */
typedef struct flight {
    call *call;
    bytes sources[MAX_CALL_IMAGES];
} flight;

static void create_files(specimen *files) {
    for (size_t i = 0; i < SOUND_FILES; i++) {
        recipe plan = i % 4 ? random_recipe_in(JP_COLOR_YCBCR, 90)
                            : (recipe){.width = 70, .height = 40 + i, .progressive = true};
        files[i] = specimen_of(i == 1 ? make_photo(420, 300) : make_jpeg(plan), JP_OK);
    }
    bytes cut = make_photo(64, 48), stray = make_photo(40, 56), headless = make_photo(30, 30);
    bytes_truncate(&cut, cut.size - 200);
    bytes_insert_repeated(&stray, stray.size - MARKER_SIZE, 0x55, 40);
    bytes_truncate(&headless, 100);
    specimen *next = &files[SOUND_FILES];
    *next++ = specimen_of(cut, JP_WARNING);
    *next++ = specimen_of(stray, JP_WARNING);
    *next++ =
        specimen_of(make_jpeg((recipe){.width = 50, .height = 60, .arithmetic = true}), JP_OK);
    *next++ =
        specimen_of(make_jpeg((recipe){.width = 9, .height = 7, .scan_of = {0, 1, 2}}), JP_OK);
    *next++ = specimen_of(headless, JP_ERROR_DAMAGED);
    *next = specimen_not_jpeg();
}

static void report(worker *self, const char *step, const char *fault) {
    if (!self->fault[0]) snprintf(self->fault, sizeof self->fault, "%s: %s", step, fault);
    self->trial->failed = true;
}

static jp_route random_route(const device *dev, call_kind kind) {
    if (kind == CALL_RESIZE || random_one_in(2)) return JP_ROUTE_AUTO;
    if (dev->route == JP_ROUTE_CPU || random_one_in(2)) return dev->route;
    return random_one_in(2) ? JP_ROUTE_CPU : JP_ROUTE_HYBRID;
}

static void flight_prepare(flight *trip, const trial *run, const device *dev) {
    call_kind kind = (call_kind)(random_below(6) % (CALL_RESIZE + 1));
    call *work = trip->call = call_create(dev, kind);
    work->route = random_route(dev, kind);
    work->memory = random_one_in(2) ? JP_MEMORY_DEVICE : (jp_memory)random_between(1, 2);
    work->allocates = random_one_in(2);
    work->may_lack_memory = run->lacks_memory;
    size_t choice = kind >= CALL_ENCODE            ? PICTURE_FILES
                    : work->route == JP_ROUTE_AUTO ? FILES
                                                   : SOUND_FILES;
    bool has_paths = random_one_in(3);
    size_t count = random_between(1, random_one_in(8) ? 24 : 3);
    for (size_t i = 0; i < count; i++) {
        size_t index = random_below(choice);
        const specimen *item = &run->files[index];
        call_add(work, item);
        trip->sources[i] = bytes_copy(item->file.data, item->file.size);
        work->sources[i].data = trip->sources[i].data;
        if (has_paths && !random_one_in(4))
            work->sources[i] = (jp_source){.path = run->copies.entries[index]};
    }
    call_prepare(work);
}

static void flight_start(flight *trip, worker *self) {
    call *work = trip->call;
    jp_status status = JP_ERROR_BUSY;
    if (work->kind != CALL_RESIZE && !random_one_in(3)) status = call_submit(work, NULL);
    if (status == JP_ERROR_BUSY || status == JP_ERROR_MEMORY)
        call_run(work);
    else if (status != JP_OK)
        report(self, "submitting", jp_last_error());
    work->may_be_cancelled = random_one_in(4) && work->request;
    if (work->may_be_cancelled) jp_request_cancel(work->request);
}

static void flight_drop_sources(flight *trip, worker *self) {
    call *work = trip->call;
    if (work->request && jp_request_wait(work->request, 2.0 * RESCUE_MS / 1e3) == JP_PENDING) {
        report(self, "waiting", "a request does not end");
        return;
    }
    for (size_t i = 0; i < work->count; i++) {
        /* A plain memset before free may be optimised away. */
        explicit_bzero(trip->sources[i].data, trip->sources[i].size);
        free(trip->sources[i].data);
    }
}

static void flight_finish(flight *trip, worker *self) {
    static const char *const names[] = {"decoding", "loading", "encoding", "resizing"};
    call *work = trip->call;
    const char *fault = call_fault(work);
    if (fault) {
        report(self, names[work->kind], fault);
        return;
    }
    score *total = &self->trial->score;
    total->exact += call_count_of(work, JP_OK);
    total->cancelled += call_count_of(work, JP_ERROR_CANCELLED);
    total->witnessed += work->witnessed;
    call_free(work);
}

/* Pinned memory that the pool hands out is idle, so nothing but its new owner may write to it. */
static jp_image take_bait(const device *dev) {
    jp_image bait = {.width = random_between(1, 16000),
                     .height = 1,
                     .format = JP_FORMAT_GRAY,
                     .memory = JP_MEMORY_PINNED};
    if (jp_image_alloc(dev->stream, &bait) < 0) return (jp_image){0};
    memset(pixels_row(&bait, 0, 0), GUARD_BYTE, bait.width);
    return bait;
}

static void check_bait(worker *self, jp_image *bait) {
    for (size_t x = 0; x < bait->width; x++)
        if (pixels_get(bait, 0, x, 0) != GUARD_BYTE)
            report(self, "the pool", "memory was written after its release");
    jp_image_free(bait);
}

static void run_round(worker *self, const device *dev, bool behind_backlog) {
    flight trips[MAX_IN_FLIGHT];
    size_t count = random_between(1, MAX_IN_FLIGHT);
    for (size_t i = 0; i < count; i++) flight_prepare(&trips[i], self->trial, dev);
    backlog *pending = NULL;
    if (behind_backlog) {
        pending = backlog_start(self->app.api, self->app.native, random_between(1, BRIEF_MS));
        for (size_t i = 0; i < count; i++) call_queue_witness(trips[i].call, dev->stream);
    }
    for (size_t i = 0; i < count; i++) flight_start(&trips[i], self);
    if (random_one_in(12)) jp_context_release_memory(dev->context);
    if (random_one_in(12) && jp_stream_wait(dev->stream) < 0)
        report(self, "waiting for the stream", jp_last_error());
    for (size_t i = 0; i < count; i++) flight_drop_sources(&trips[i], self);
    jp_image bait = take_bait(dev);
    if (pending) backlog_end(pending);
    for (size_t i = 0; i < count; i++) flight_finish(&trips[i], self);
    check_bait(self, &bait);
}

static void run_round_on_passing_stream(worker *self) {
    device passing = self->own;
    if (jp_stream_create(passing.context, &passing.stream) < 0) {
        report(self, "making a stream", jp_last_error());
        return;
    }
    run_round(self, &passing, false);
    jp_stream_destroy(passing.stream);
}

static void *run_worker(void *argument) {
    enum { SHARED_STREAM, PASSING_STREAM, WRAPPED_STREAM, OWN_STREAM, BACKLOG, CHOICES };
    worker *self = argument;
    trial *run = self->trial;
    random_seed("worker", self->seed);
    for (unsigned round = 0; round < run->rounds && !run->failed; round++) {
        size_t choice = random_below(CHOICES);
        if (choice == SHARED_STREAM)
            run_round(self, &run->device, false);
        else if (choice == PASSING_STREAM)
            run_round_on_passing_stream(self);
        else if (choice == OWN_STREAM || !self->app.native)
            run_round(self, &self->own, false);
        else
            run_round(self, &self->app.device, choice == BACKLOG);
    }
    return NULL;
}

static void run_workers(trial *run) {
    worker workers[THREADS];
    for (worker *self = workers; self < workers + THREADS; self++) {
        *self = (worker){.trial = run, .seed = random_between(0, UINT32_MAX)};
        self->own = device_with_new_stream(&run->device);
        if (run->device.route != JP_ROUTE_CPU) self->app = caller_open(&run->device);
        assert_int_equal(pthread_create(&self->thread, NULL, run_worker, self), 0);
    }
    for (size_t i = 0; i < THREADS; i++) pthread_join(workers[i].thread, NULL);
    for (size_t i = 0; i < THREADS; i++)
        if (workers[i].fault[0]) fail_msg("thread %zu, %s", i, workers[i].fault);
    for (size_t i = 0; i < THREADS; i++) {
        jp_stream_destroy(workers[i].own.stream);
        if (workers[i].app.native) caller_close(&workers[i].app);
    }
}

/* Returns the context's counters. */
static jp_stats run_trial(const device *dev, bool lacks_memory) {
    const char *rounds = getenv("JETPEG_STRESS_ROUNDS");
    trial run = {.device = *dev, .lacks_memory = lacks_memory};
    run.rounds = rounds ? (unsigned)strtoul(rounds, NULL, 10) : USUAL_ROUNDS;
    create_files(run.files);
    run.copies = folder_create();
    for (size_t i = 0; i < FILES; i++) {
        bytes file = run.files[i].file;
        folder_write(&run.copies, (char[]){(char)('a' + i), 0}, file, file.size);
    }
    run_workers(&run);
    folder_remove(&run.copies);
    for (size_t i = 0; i < FILES; i++) specimen_free(&run.files[i]);

    jp_stats stats = jp_context_stats(dev->context);
    print_message(
        "%zu exact images, %zu cancelled, %zu calls behind a backlog, %llu merged parts\n",
        (size_t)run.score.exact, (size_t)run.score.cancelled, (size_t)run.score.witnessed,
        (unsigned long long)stats.merged_parts);
    assert_true(run.score.exact > 0);
    assert_int_equal(notifications_owed(), 0);
    if (run.rounds < USUAL_ROUNDS) return stats;
    assert_true(run.score.cancelled > 0);
    assert_true(dev->route == JP_ROUTE_CPU || (run.score.witnessed > 0 && stats.gpu_images > 0));
    return stats;
}

static void every_request_ends_once_and_is_exact_with_memory_to_spare(device *shared) {
    device dev = device_open(&shared->info, (jp_context_options){.threads = 4});
    run_trial(&dev, false);
    device_close(&dev);
}

/* The largest file is over the budget. */
static void every_request_ends_once_and_is_exact_under_tight_limits(device *shared) {
    enum { CAP = 4 * MEGABYTE };
    const jp_context_options options = {
        .threads = 2, .memory_cap = CAP, .memory_budget = MEGABYTE / 2, .max_requests = 6};
    device dev = device_open(&shared->info, options);
    assert_in_range(run_trial(&dev, false).peak_workspace_bytes, 1, CAP);
    device_close(&dev);
}

static void every_request_ends_once_and_is_exact_or_says_why_when_allocations_fail(device *dev) {
    hooks *hooked =
        hooks_open(dev, (jp_context_options){.threads = 3, .memory_budget = 2 * MEGABYTE});
    hooked->refusal_period = 2;
    run_trial(&hooked->device, true);
    assert_true(hooked->refusals > 0);
    hooks_close(hooked);
}

int main(void) {
    static const test tests[] = {
        TEST(every_request_ends_once_and_is_exact_with_memory_to_spare, ON_EVERY_DEVICE),
        TEST(every_request_ends_once_and_is_exact_under_tight_limits, ON_EVERY_DEVICE),
        TEST(every_request_ends_once_and_is_exact_or_says_why_when_allocations_fail,
             ON_EVERY_DEVICE),
    };
    return run_suite(tests, COUNT(tests));
}
