/* Short trials pick a configuration. It is then measured afresh and checked, so a lucky trial never
 * becomes a figure. */
#include "rows.h"

#include <stdio.h>

#include "configs.h"

enum { MEMORY_BATCH = 256 };
/* Threads overlap each other's host and device work only from their second call on. */
enum { OVERLAPPING_CALLS = 3 };
static const double TRIAL_SHARE = 0.4; /* of a repeat's duration */
static const double LONGEST_CALL_SECONDS = 1;

typedef struct {
    const decode_job *job;
    const options *chosen;
    side_results *results;
} session;

static void log_measurement(const session *self, const char *label, const measurement *done) {
    if (!self->chosen->verbose) return;
    fprintf(stderr,
            "%s %-17s %-10s threads %2zu batch %4zu took %5.2f s: ", self->job->set->summary.name,
            self->job->side->name, label, done->config.threads, done->config.batch,
            done->wall_seconds);
    if (done->verdict.outcome == OUTCOME_OK) {
        fprintf(stderr, "%.1f images/s\n", done->rate);
    } else {
        fprintf(stderr, "%s: %s\n", outcome_name(done->verdict.outcome), done->verdict.reason);
    }
}

static bool fits_output_limit(const session *self, config setup, verdict *result) {
    const size_t megabytes =
        setup.threads * setup.slots * self->job->set->summary.mean_pixels * 3 / MEGABYTE;
    if (megabytes <= self->chosen->output_megabytes) return true;
    return reject(result, OUTCOME_SKIPPED, "%zu MB of output is over --output-limit", megabytes);
}

/* Judges by the fastest thread so far, as if more threads cost nothing. Single images say nothing
 * about batches, which can take another path. */
static bool is_quick_enough(const side_results *results, config setup, verdict *result) {
    double thread_rate = 0;
    for (size_t i = 0; i < results->trial_count; i++) {
        const measurement *trial = &results->trials[i];
        const double rate = trial->rate / (double)trial->config.threads;
        if (trial->config.batch > 1 && rate > thread_rate) thread_rate = rate;
    }
    if (thread_rate == 0 || (double)setup.batch <= thread_rate * LONGEST_CALL_SECONDS) return true;
    return reject(result, OUTCOME_SKIPPED, "one call would take about %.1f s",
                  (double)setup.batch / thread_rate);
}

static void run_trial(const session *self, config setup) {
    const side *which = self->job->side;
    const schedule plan = {.warm_up_calls = which->warm_up_calls,
                           .calls = 1,
                           .seconds = self->chosen->seconds * TRIAL_SHARE,
                           .repeats = 1};
    measurement trial = {.config = setup};
    if (fits_output_limit(self, setup, &trial.verdict) &&
        is_quick_enough(self->results, setup, &trial.verdict)) {
        trial = measure(which->decode, self->job, setup, plan);
    }
    log_measurement(self, "trial", &trial);
    self->results->trials[self->results->trial_count++] = trial;
}

/* The fastest trial with at most so many threads. If none has a speed, the first, for its reason.
 */
static const measurement *best_trial(const side_results *results, size_t max_threads) {
    const measurement *best = NULL;
    for (size_t i = 0; i < results->trial_count; i++) {
        const measurement *trial = &results->trials[i];
        if (trial->config.threads <= max_threads && (!best || trial->rate > best->rate)) {
            best = trial;
        }
    }
    return best;
}

static bool same_config(config a, config b) {
    return a.threads == b.threads && a.batch == b.batch && a.slots == b.slots &&
           a.pinned == b.pinned;
}

static void set_row(const session *self, row_kind kind, measurement done) {
    self->results->rows[kind] = (row){.present = true, .measurement = done};
}

static void time_row(const session *self, row_kind kind, config setup) {
    const row *best = &self->results->rows[ROW_BEST];
    if (best->present && same_config(best->measurement.config, setup)) {
        set_row(self, kind, best->measurement);
        return;
    }
    const side *which = self->job->side;
    const schedule plan = {.warm_up_calls = which->warm_up_calls,
                           .calls = setup.threads > 1 ? OVERLAPPING_CALLS : 1,
                           .seconds = self->chosen->seconds,
                           .repeats = self->chosen->repeats,
                           .check = true};
    set_row(self, kind, measure(which->decode, self->job, setup, plan));
    log_measurement(self, row_names[kind], &self->results->rows[kind].measurement);
}

/* `only` stands in for the trials when there was nothing to choose from. */
static void time_best(const session *self, row_kind kind, config only) {
    const size_t max_threads = kind == ROW_ONE_THREAD ? 1 : SIZE_MAX;
    const measurement *trial = best_trial(self->results, max_threads);
    if (trial && trial->verdict.outcome != OUTCOME_OK) {
        set_row(self, kind, *trial);
        return;
    }
    config setup = trial ? trial->config : only;
    setup.threads = smaller(setup.threads, max_threads);
    setup.pinned = kind == ROW_PINNED;
    time_row(self, kind, setup);
}

static void measure_throughput(const session *self, const bool wanted[ROW_KINDS]) {
    config configs[MAX_TRIALS];
    const size_t count = list_configs(self->job, self->chosen, configs);
    for (size_t i = 0; i < count && count > 1; i++) run_trial(self, configs[i]);
    for (row_kind kind = ROW_BEST; kind <= ROW_PINNED; kind++) {
        if (wanted[kind]) time_best(self, kind, configs[0]);
    }
}

static void measure_memory(const session *self) {
    const size_t batch = self->chosen->batch ? self->chosen->batch : MEMORY_BATCH;
    const config setup = {.threads = 1, .batch = batch, .slots = batch};
    const double began = seconds_now();
    memory_use use = {0};
    if (fits_output_limit(self, setup, &use.verdict)) {
        use = self->job->side->measure_memory(self->job, &setup);
    }
    self->results->rows[ROW_MEMORY] = (row){
        .present = true,
        .measurement = {setup, use.verdict, .wall_seconds = seconds_now() - began},
        .device_bytes = use.device_bytes,
        .warm_allocations = use.warm_allocations,
    };
}

static bool has_row(const side *which, row_kind kind) {
    switch (kind) {
    case ROW_ONE_THREAD: return which->kind == SIDE_JETPEG_DEVICE || which->kind == SIDE_TURBO;
    case ROW_PINNED: return which->kind == SIDE_JETPEG_DEVICE;
    case ROW_LATENCY: return which->kind == SIDE_JETPEG_DEVICE || which->kind == SIDE_NVJPEG;
    case ROW_MEMORY: return which->measure_memory != NULL;
    default: return true;
    }
}

void measure_rows(const decode_job *job, const options *chosen, side_results *results) {
    const session self = {job, chosen, results};
    bool wanted[ROW_KINDS];
    for (row_kind kind = ROW_BEST; kind < ROW_KINDS; kind++) {
        wanted[kind] = chosen->rows[kind] && has_row(job->side, kind);
    }
    results->side = job->side;
    if (wanted[ROW_BEST] || wanted[ROW_ONE_THREAD] || wanted[ROW_PINNED]) {
        measure_throughput(&self, wanted);
    }
    if (wanted[ROW_LATENCY]) time_row(&self, ROW_LATENCY, covering_config(job->set, 1, 1));
    if (wanted[ROW_MEMORY]) measure_memory(&self);
}
