/* A repeat's rate is all the images that it finished, over the time from its first thread's start
 * to its last thread's end. */
#include "timing.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* Lets clocks and caches settle when the warm-up calls are short. */
static const double WARM_UP_SHARE = 0.25;

typedef struct {
    const task *work;
    const void *job;
    config setup;
    schedule plan;
    pthread_barrier_t barrier;
    atomic_size_t quotas_met; /* by all threads, over all laps so far */
    atomic_bool abandoned;
} race;

typedef struct {
    double began, ended;
    size_t images;
} lap;

typedef struct {
    race *race;
    pthread_t thread;
    size_t index;
    void *worker;
    size_t next_slot;
    size_t laps_run;
    lap laps[MAX_REPEATS];
    findings findings;
    verdict verdict;
} runner;

/* Waits for the other threads, and returns whether all is well so far. */
static bool meet(runner *self) {
    if (self->verdict.outcome != OUTCOME_OK) self->race->abandoned = true;
    pthread_barrier_wait(&self->race->barrier);
    return !self->race->abandoned;
}

/* Threads keep working until the slowest is on the last call of its quota. Otherwise one straggler
 * would leave the others idle and lower the rate. */
static lap run_lap(runner *self, size_t calls, double seconds) {
    race *shared = self->race;
    const config *setup = &shared->setup;
    const size_t quota = larger(calls, setup->slots / setup->batch);
    const size_t all_quotas = ++self->laps_run * setup->threads;
    bool going = meet(self);
    lap done = {.began = seconds_now()};
    for (size_t call = 1; going; call++) {
        if (call == quota) shared->quotas_met++;
        if (!shared->work->run(self->worker, self->next_slot, &self->verdict)) {
            shared->abandoned = true;
            break;
        }
        done.ended = seconds_now();
        done.images += setup->batch;
        self->next_slot = (self->next_slot + setup->batch) % setup->slots;
        going = !shared->abandoned &&
                (shared->quotas_met < all_quotas || done.ended - done.began < seconds);
    }
    return done;
}

static void *run_thread(void *argument) {
    runner *self = argument;
    const race *shared = self->race;
    const schedule *plan = &shared->plan;
    const task *work = shared->work;

    self->worker = work->start(shared->job, &shared->setup, self->index, &self->verdict);
    run_lap(self, plan->warm_up_calls, plan->seconds * WARM_UP_SHARE);
    if (meet(self) && plan->check) work->poison(self->worker, &self->verdict);
    for (size_t i = 0; i < plan->repeats; i++) {
        self->laps[i] = run_lap(self, plan->calls, plan->seconds);
    }
    /* Checking and freeing must not disturb a thread that is still being timed. */
    if (meet(self) && plan->check) work->check(self->worker, &self->findings, &self->verdict);
    work->stop(self->worker);
    return NULL;
}

static double repeat_rate(const runner *runners, size_t count, size_t repeat) {
    lap all = runners[0].laps[repeat];
    for (size_t i = 1; i < count; i++) {
        const lap *one = &runners[i].laps[repeat];
        if (one->began < all.began) all.began = one->began;
        if (one->ended > all.ended) all.ended = one->ended;
        all.images += one->images;
    }
    return (double)all.images / (all.ended - all.began);
}

static void add_runner(measurement *result, const runner *one) {
    if (one->verdict.outcome > result->verdict.outcome) result->verdict = one->verdict;
    findings *sum = &result->findings;
    sum->images += one->findings.images;
    sum->gpu_route += one->findings.gpu_route;
    sum->cpu_route += one->findings.cpu_route;
    sum->worst_error = larger(sum->worst_error, one->findings.worst_error);
}

measurement measure(const task *work, const void *job, config setup, schedule plan) {
    const double began = seconds_now();
    measurement result = {.config = setup};
    race shared = {.work = work, .job = job, .setup = setup, .plan = plan};
    runner *runners = allocate(setup.threads, sizeof *runners);

    pthread_barrier_init(&shared.barrier, NULL, (unsigned)setup.threads);
    for (size_t i = 0; i < setup.threads; i++) {
        runners[i].race = &shared;
        runners[i].index = i;
        const int error = pthread_create(&runners[i].thread, NULL, run_thread, &runners[i]);
        if (error) die(EXIT_FAILURE, "cannot start a thread: %s", strerror(error));
    }
    for (size_t i = 0; i < setup.threads; i++) {
        pthread_join(runners[i].thread, NULL);
        add_runner(&result, &runners[i]);
    }
    pthread_barrier_destroy(&shared.barrier);

    if (result.verdict.outcome == OUTCOME_OK) {
        result.repeats = plan.repeats;
        for (size_t i = 0; i < plan.repeats; i++) {
            result.rates[i] = repeat_rate(runners, setup.threads, i);
        }
        result.rate = median(result.rates, plan.repeats);
    }
    free(runners);
    result.wall_seconds = seconds_now() - began;
    return result;
}
