/* Which configurations and peers get timed. The rates that decide it are given, not measured. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "configs.h"
#include "rows.h"
#include "search.h"

static const options CHOSEN = {.seconds = 0.001, .repeats = 1};

static void *start(const void *job, const config *setup, size_t thread, verdict *result) {
    (void)job, (void)setup, (void)thread;
    reject(result, OUTCOME_FAILED, "it was timed");
    return NULL;
}

/* Fails at once, which shows that it was not skipped. */
static const task witness = {.start = start, .stop = free};

static const photo_set PROGRESSIVE_1080P = {
    .summary = {.mean_size = 446000, .mean_pixels = 1920 * 1080, .has_progressive = true},
    .count = 8};

typedef struct {
    side side;
    decode_job job;
    candidate list[MAX_TRIALS];
    size_t count;
    set_results results;
} scene;

/* A side with jetpeg's grid on an 80 GB device. Every trial so far gave `rate`. */
static scene *set_scene(side_kind kind, size_t trials_left, double rate) {
    scene *made = allocate(1, sizeof *made);
    made->side = jetpeg_cuda_side;
    made->side.kind = kind, made->side.decode = &witness;
    made->job = (decode_job){.side = &made->side,
                             .set = &PROGRESSIVE_1080P,
                             .host_threads = 16,
                             .device_bytes = UINT64_C(80000) * MEGABYTE};
    made->count = list_candidates(&made->job, &CHOSEN, made->list);
    search *tried = &made->results.sides[0].search;
    for (; tried->count + trials_left < made->count; tried->count++) {
        tried->trials[tried->count] =
            (measurement){.config = made->list[tried->count].config, .rate = rate};
    }
    return made;
}

static measurement last_trial_after_gain(double gain) {
    scene *self = set_scene(SIDE_JETPEG_DEVICE, 1, 500);
    search *tried = &self->results.sides[0].search;
    tried->trials[tried->count - 1].rate += gain;
    find_best(&self->job, &CHOSEN, tried, SIZE_MAX);
    const measurement last = tried->trials[self->count - 1];
    free(self);
    return last;
}

static void large_progressive_batches_are_tried_only_while_they_pay(void **state) {
    (void)state;
    const measurement last = last_trial_after_gain(100);
    assert_int_equal(last.config.threads, 4);
    assert_int_equal(last.config.batch, 1024);
    assert_string_equal(last.verdict.reason, "it was timed");
    assert_int_equal(last_trial_after_gain(-100).verdict.outcome, OUTCOME_SKIPPED);
}

static bool is_timed_behind_a_peer_at_1000(side_kind kind, double trial_rate) {
    scene *self = set_scene(kind, 0, trial_rate);
    side_results *own = &self->results.sides[0], *rival = &self->results.sides[1];
    rival->side = &turbo_side;
    rival->rows[ROW_BEST].measurement.rate = 1000;
    measure_row(&self->job, &CHOSEN, ROW_BEST, &self->results, own);
    const bool timed = own->rows[ROW_BEST].measurement.verdict.outcome != OUTCOME_SKIPPED;
    free(self);
    return timed;
}

static void only_a_peer_far_behind_another_goes_untimed(void **state) {
    (void)state;
    assert_false(is_timed_behind_a_peer_at_1000(SIDE_NVJPEG, 490));
    assert_true(is_timed_behind_a_peer_at_1000(SIDE_NVJPEG, 510));
    assert_true(is_timed_behind_a_peer_at_1000(SIDE_JETPEG_DEVICE, 10));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(large_progressive_batches_are_tried_only_while_they_pay),
        cmocka_unit_test(only_a_peer_far_behind_another_goes_untimed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
