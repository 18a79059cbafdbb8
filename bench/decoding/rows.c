/* Trials pick a configuration. It is then measured afresh and checked, so a lucky trial never
 * becomes a figure. */
#include "rows.h"

#include "configs.h"
#include "matrix/matrix.h"
#include "search.h"
#include "start_up.h"

/* Images in work, in the rows that fix their number. */
enum { FIXED_IMAGES = 256 };
/* Threads overlap each other's host and device work only from their second call on. */
enum { OVERLAPPING_CALLS = 3 };
/* A peer whose best trial is below this share of another peer's rate cannot be the best one. */
static const double HOPELESS_SHARE = 0.5;

typedef struct {
    decode_job job;
    const options *chosen;
    row_kind kind;
    const set_results *results;
    side_results *own;
} request;

static measurement time_config(const request *self, config setup) {
    const schedule plan = {.calls = setup.threads > 1 ? OVERLAPPING_CALLS : 1,
                           .seconds = self->chosen->seconds,
                           .repeats = self->chosen->repeats,
                           .check = true};
    return measure_job(&self->job, self->chosen, row_names[self->kind], setup, plan);
}

static bool has_a_chance(const request *self, measurement *trial) {
    const side_results *rival = best_peer(self->results, self->kind);
    if (is_jetpeg(self->job.side) || !rival || trial->rate == 0 ||
        trial->rate >= HOPELESS_SHARE * rival->rows[self->kind].measurement.rate) {
        return true;
    }
    return reject(&trial->verdict, OUTCOME_SKIPPED, "its best trial, %.0f/s, is far behind %s",
                  trial->rate, rival->side->name);
}

static measurement time_best(const request *self, search *tried, size_t max_threads) {
    measurement trial = find_best(&self->job, self->chosen, tried, max_threads);
    trial.config.pinned = self->kind == ROW_PINNED;
    if (trial.verdict.outcome != OUTCOME_OK || !has_a_chance(self, &trial)) {
        return (measurement){.config = trial.config, .verdict = trial.verdict};
    }
    return time_config(self, trial.config);
}

static measurement time_one_thread(const request *self) {
    const row *best = &self->own->rows[ROW_BEST];
    if (best->present && best->measurement.config.threads == 1) return best->measurement;
    return time_best(self, &self->own->search, 1);
}

static measurement time_two_threads(request self) {
    self.job.host_threads = 2;
    self.job.callers_count = true;
    return time_best(&self, &self.own->two_thread_search, SIZE_MAX);
}

static measurement time_singles(request self) {
    self.job.single_files = true;
    return time_best(&self, &self.own->singles_search, SIZE_MAX);
}

static size_t fixed_images(const request *self) {
    return self->chosen->batch ? self->chosen->batch : FIXED_IMAGES;
}

static measurement time_one_caller(const request *self) {
    const size_t images = fixed_images(self);
    measurement planned = {.config = covering_config(self->job.set, 1, images)};
    if (self->kind == ROW_REQUESTS) {
        planned.config.batch = 1;
        planned.config.in_work = images;
    }
    if (!fits_output_limit(&self->job, self->chosen, planned.config, &planned.verdict))
        return planned;
    return time_config(self, planned.config);
}

static row measure_memory(const request *self) {
    const size_t batch = fixed_images(self);
    const config setup = {.threads = 1, .batch = batch, .slots = batch};
    const double began = seconds_now();
    row made = {.measurement = {.config = setup}};
    verdict *result = &made.measurement.verdict;
    if (fits_output_limit(&self->job, self->chosen, setup, result)) {
        made.memory = self->job.side->measure_memory(&self->job, &setup, result);
    }
    made.measurement.wall_seconds = seconds_now() - began;
    return made;
}

void measure_row(const decode_job *job, const options *chosen, row_kind kind,
                 const set_results *results, side_results *own) {
    const request self = {*job, chosen, kind, results, own};
    row made = {0};
    switch (kind) {
    case ROW_ONE_THREAD: made.measurement = time_one_thread(&self); break;
    case ROW_TWO_THREADS: made.measurement = time_two_threads(self); break;
    case ROW_LATENCY: made.measurement = time_config(&self, covering_config(job->set, 1, 1)); break;
    case ROW_SINGLES: made.measurement = time_singles(self); break;
    case ROW_REQUESTS:
    case ROW_BATCHES: made.measurement = time_one_caller(&self); break;
    case ROW_START_UP: made.measurement = time_start_up(job, chosen->repeats); break;
    case ROW_MEMORY: made = measure_memory(&self); break;
    case ROW_MATRIX: made = measure_beside_product(job, chosen); break;
    default: made.measurement = time_best(&self, &own->search, SIZE_MAX);
    }
    made.present = true;
    own->side = job->side;
    own->rows[kind] = made;
}
