/* A thread multiplies without a pause, and notes when each step ends. Its speed is read from those
 * notes afterwards: while the decoder was timed, and alone before and after, since a device's
 * clock drifts as it heats up. */
#include "matrix.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "configs.h"
#include "product.h"
#include "search.h"

/* In units of --seconds. */
enum { SETTLING = 5, ALONE = 4, BESIDE = 10 };

typedef struct {
    const product *work;
    void *state;
    atomic_bool stopping;
    double *step_ends;
    size_t steps;
    verdict verdict;
} background;

static bool take_step(background *self) {
    if (!self->work->step(self->state, &self->verdict)) return false;
    self->step_ends = reallocate(self->step_ends, self->steps + 1, sizeof *self->step_ends);
    self->step_ends[self->steps++] = seconds_now();
    return true;
}

/* The last step begins after the call to stop, so that every timed moment lies between two ends. */
static void *multiply(void *argument) {
    background *self = argument;
    for (bool last = false; !last;) {
        last = self->stopping;
        if (!take_step(self)) break;
    }
    return NULL;
}

/* The step that was under way counts in part. */
static double steps_done_at(const background *self, double time) {
    const double *ends = self->step_ends;
    size_t next = 1;
    while (next + 1 < self->steps && ends[next] < time) next++;
    return (double)next + (time - ends[next - 1]) / (ends[next] - ends[next - 1]);
}

static double speed_during(const background *self, period span) {
    const double steps = steps_done_at(self, span.ended) - steps_done_at(self, span.began);
    return steps * self->work->step_operations / (span.ended - span.began);
}

static period rest(double seconds) {
    const double began = seconds_now();
    sleep_until(began + seconds);
    return (period){began, seconds_now()};
}

static void run_beside(background *other, const decode_job *job, const options *chosen, row *made) {
    const schedule plan = {.calls = 1,
                           .seconds = BESIDE * chosen->seconds,
                           .repeats = 1,
                           .pace = (double)chosen->pace,
                           .check = true};
    const pthread_t thread = start_thread(multiply, other);
    rest(SETTLING * chosen->seconds);
    const period before = rest(ALONE * chosen->seconds);
    made->measurement =
        measure_job(job, chosen, row_names[ROW_MATRIX], made->measurement.config, plan);
    const period after = rest(ALONE * chosen->seconds);
    other->stopping = true;
    pthread_join(thread, NULL);
    if (other->verdict.outcome != OUTCOME_OK || made->measurement.rate == 0) return;
    made->product =
        (product_speeds){other->work->description, speed_during(other, before),
                         speed_during(other, made->measurement.timed), speed_during(other, after)};
}

static const product *product_beside(const side *which, verdict *result) {
    if (which->kind == SIDE_JETPEG_CPU || which->kind == SIDE_TURBO) return &host_product;
#ifdef BENCH_CUBLAS
    (void)result;
    return &cublas_product;
#else
    reject(result, OUTCOME_SKIPPED, "this build has no cuBLAS");
    return NULL;
#endif
}

row measure_beside_product(const decode_job *job, const options *chosen) {
    const config setup = loader_config(job, chosen);
    row made = {.measurement = {.config = setup}};
    background other = {.work = product_beside(job->side, &made.measurement.verdict)};
    if (!other.work || !fits_output_limit(job, chosen, setup, &made.measurement.verdict)) {
        return made;
    }
    other.state = other.work->start(&other.verdict);
    if (other.verdict.outcome == OUTCOME_OK && take_step(&other)) {
        run_beside(&other, job, chosen, &made);
    }
    other.work->stop(other.state);
    free(other.step_ends);
    if (other.verdict.outcome > made.measurement.verdict.outcome) {
        made.measurement = (measurement){.config = setup, .verdict = other.verdict};
    }
    return made;
}
