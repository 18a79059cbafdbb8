/* A repeat's rate is all the images that it finished, over the time from its first thread's start
 * to its last thread's end. */
#include "timing.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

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
    period wall, cpu;
    size_t images;
} lap;

typedef struct {
    double *seconds;
    size_t count, capacity;
} durations;

typedef struct {
    race *race;
    pthread_t thread;
    size_t index;
    void *worker;
    size_t next_slot;
    size_t laps_run;
    lap laps[MAX_REPEATS];
    durations calls;
    findings findings;
    verdict verdict;
} runner;

static double length(period span) {
    return span.ended - span.began;
}

static period covering(period a, period b) {
    return (period){fmin(a.began, b.began), fmax(a.ended, b.ended)};
}

static void add_duration(durations *list, double seconds) {
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 1;
        list->seconds = reallocate(list->seconds, list->capacity, sizeof *list->seconds);
    }
    list->seconds[list->count++] = seconds;
}

/* Waits for the other threads, and returns whether all is well so far. */
static bool meet(runner *self) {
    if (self->verdict.outcome != OUTCOME_OK) self->race->abandoned = true;
    pthread_barrier_wait(&self->race->barrier);
    return !self->race->abandoned;
}

/* Paced threads take turns, so that calls begin at even intervals. One that is late does not wait.
 * A call holds its whole interval, or a lap would end early and overstate the rate. */
static bool run_call(runner *self, double lap_began, size_t earlier_calls) {
    const race *shared = self->race;
    if (shared->plan.pace == 0) {
        return shared->work->run(self->worker, self->next_slot, &self->verdict);
    }
    const double interval = (double)shared->setup.batch / shared->plan.pace;
    const size_t turn = earlier_calls * shared->setup.threads + self->index;
    const double due = lap_began + (double)turn * interval;
    sleep_until(due);
    if (!shared->work->run(self->worker, self->next_slot, &self->verdict)) return false;
    sleep_until(due + interval);
    return true;
}

/* Threads keep working until the slowest is on the last call of its quota. Otherwise one straggler
 * would leave the others idle and lower the rate. */
static lap run_lap(runner *self, size_t calls, double seconds) {
    race *shared = self->race;
    const config *setup = &shared->setup;
    const size_t quota = larger(calls, setup->slots / setup->batch);
    const size_t all_quotas = ++self->laps_run * setup->threads;
    bool going = meet(self);
    lap done = {.cpu.began = cpu_seconds_now()};
    done.wall.began = done.wall.ended = seconds_now();
    for (size_t call = 1; going; call++) {
        if (call == quota) shared->quotas_met++;
        if (!run_call(self, done.wall.began, call - 1)) {
            shared->abandoned = true;
            break;
        }
        const double now = seconds_now();
        add_duration(&self->calls, now - done.wall.ended);
        done.wall.ended = now;
        done.images += setup->batch;
        self->next_slot = (self->next_slot + setup->batch) % setup->slots;
        going =
            !shared->abandoned && (shared->quotas_met < all_quotas || length(done.wall) < seconds);
    }
    if (shared->work->finish && self->verdict.outcome == OUTCOME_OK) {
        shared->work->finish(self->worker, &self->verdict);
        done.wall.ended = seconds_now();
    }
    done.cpu.ended = cpu_seconds_now();
    return done;
}

static void *run_thread(void *argument) {
    runner *self = argument;
    const race *shared = self->race;
    const schedule *plan = &shared->plan;
    const task *work = shared->work;

    self->worker = work->start(shared->job, &shared->setup, self->index, &self->verdict);
    run_lap(self, plan->warm_up_calls, plan->seconds * WARM_UP_SHARE);
    self->calls.count = 0;
    if (meet(self) && plan->check) work->poison(self->worker, &self->verdict);
    for (size_t i = 0; i < plan->repeats; i++) {
        self->laps[i] = run_lap(self, plan->calls, plan->seconds);
    }
    /* Checking and freeing must not disturb a thread that is still being timed. */
    if (meet(self) && plan->check) work->check(self->worker, &self->findings, &self->verdict);
    work->stop(self->worker);
    return NULL;
}

static lap join_laps(const runner *runners, size_t count, size_t repeat) {
    lap all = runners[0].laps[repeat];
    for (size_t i = 1; i < count; i++) {
        const lap *one = &runners[i].laps[repeat];
        all.wall = covering(all.wall, one->wall);
        all.cpu = covering(all.cpu, one->cpu);
        all.images += one->images;
    }
    return all;
}

static double call_percentile(const runner *runners, size_t count, size_t percent) {
    durations all = {0};
    for (const runner *one = runners; one < runners + count; one++) {
        for (size_t i = 0; i < one->calls.count; i++) add_duration(&all, one->calls.seconds[i]);
    }
    const double seconds = all.count ? percentile(all.seconds, all.count, percent) : 0;
    free(all.seconds);
    return seconds;
}

static void add_repeats(measurement *result, const runner *runners, size_t repeats) {
    double cpu_seconds = 0, images = 0;
    result->timed = runners[0].laps[0].wall;
    for (size_t i = 0; i < repeats; i++) {
        const lap all = join_laps(runners, result->config.threads, i);
        result->rates[i] = (double)all.images / length(all.wall);
        result->timed = covering(result->timed, all.wall);
        cpu_seconds += length(all.cpu);
        images += (double)all.images;
    }
    result->repeats = repeats;
    result->rate = median(result->rates, repeats);
    result->cpu_seconds_per_image = cpu_seconds / images;
    result->call_p99_seconds = call_percentile(runners, result->config.threads, 99);
}

static void add_runner(measurement *result, const runner *one) {
    if (one->verdict.outcome > result->verdict.outcome) result->verdict = one->verdict;
    findings *sum = &result->findings;
    sum->images += one->findings.images;
    for (size_t i = 0; i < ROUTES; i++) sum->by_route[i] += one->findings.by_route[i];
    sum->worst_error = larger(sum->worst_error, one->findings.worst_error);
    sum->grouping = one->findings.grouping;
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
        runners[i].thread = start_thread(run_thread, &runners[i]);
    }
    for (size_t i = 0; i < setup.threads; i++) {
        pthread_join(runners[i].thread, NULL);
        add_runner(&result, &runners[i]);
    }
    pthread_barrier_destroy(&shared.barrier);

    if (result.verdict.outcome == OUTCOME_OK) add_repeats(&result, runners, plan.repeats);
    for (size_t i = 0; i < setup.threads; i++) free(runners[i].calls.seconds);
    free(runners);
    result.wall_seconds = seconds_now() - began;
    return result;
}
