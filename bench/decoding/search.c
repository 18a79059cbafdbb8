/* Trying a side's configurations, and leaving out those that would only cost time. */
#include "search.h"

#include <stdio.h>

#include "configs.h"

/* A costly configuration may work on this many times the images of the fastest trial so far. */
enum { COSTLY_GROWTH = 4 };
enum { DEFAULT_OUTPUT_MEGABYTES = 7000, DEVICE_BYTES_PER_OUTPUT_BYTE = 3 };
static const double TRIAL_SHARE = 0.4; /* of a repeat's duration */
static const double LONGEST_CALL_SECONDS = 1;

static void log_measurement(const decode_job *job, const char *label, const measurement *done) {
    fprintf(stderr, "%s %-17s %-11s threads %2zu batch %4zu took %5.2f s: ", job->set->summary.name,
            job->side->name, label, done->config.threads, done->config.batch, done->wall_seconds);
    if (done->verdict.outcome == OUTCOME_OK) {
        fprintf(stderr, "%.1f images/s\n", done->rate);
    } else {
        fprintf(stderr, "%s: %s\n", outcome_name(done->verdict.outcome), done->verdict.reason);
    }
}

/* A library's count of threads includes one caller, so each further caller lowers it. */
static measurement measure_counting_callers(const decode_job *job, config setup, schedule plan) {
    decode_job own = *job;
    own.host_threads -= setup.threads - 1;
    measurement done = {.config = setup};
    if (!job->side->open(&own, &done.verdict)) return done;
    done = measure(job->side->decode, &own, setup, plan);
    job->side->close(own.handle);
    return done;
}

measurement measure_job(const decode_job *job, const options *chosen, const char *label,
                        config setup, schedule plan) {
    plan.warm_up_calls = job->side->warm_up_calls;
    const measurement done = job->callers_count && job->side->open
                                 ? measure_counting_callers(job, setup, plan)
                                 : measure(job->side->decode, job, setup, plan);
    if (chosen->verbose) log_measurement(job, label, &done);
    return done;
}

static size_t output_limit(const decode_job *job, const options *chosen) {
    if (chosen->output_megabytes) return chosen->output_megabytes;
    if (!job->device_bytes) return DEFAULT_OUTPUT_MEGABYTES;
    return job->device_bytes / DEVICE_BYTES_PER_OUTPUT_BYTE / MEGABYTE;
}

bool fits_output_limit(const decode_job *job, const options *chosen, config setup,
                       verdict *result) {
    const size_t megabytes =
        setup.threads * setup.slots * job->set->summary.mean_pixels * 3 / MEGABYTE;
    if (megabytes <= output_limit(job, chosen)) return true;
    return reject(result, OUTCOME_SKIPPED, "%zu MB of output is over --output-limit", megabytes);
}

static const measurement *fastest_trial(const search *tried, size_t max_threads) {
    const measurement *best = NULL;
    for (const measurement *trial = tried->trials; trial < tried->trials + tried->count; trial++) {
        if (trial->config.threads > max_threads) continue;
        if (!best || trial->rate > best->rate) best = trial;
    }
    return best;
}

/* Judges by the fastest thread so far, as if more threads cost nothing. Single images say nothing
 * about batches, which can take another path. */
static bool is_quick_enough(const search *tried, config setup, verdict *result) {
    double thread_rate = 0;
    for (const measurement *trial = tried->trials; trial < tried->trials + tried->count; trial++) {
        const double rate = trial->rate / (double)trial->config.threads;
        if (trial->config.batch > 1 && rate > thread_rate) thread_rate = rate;
    }
    if (thread_rate == 0 || (double)setup.batch <= thread_rate * LONGEST_CALL_SECONDS) return true;
    return reject(result, OUTCOME_SKIPPED, "one call would take about %.1f s",
                  (double)setup.batch / thread_rate);
}

static bool is_worth_its_cost(const search *tried, config setup, verdict *result) {
    const measurement *best = fastest_trial(tried, SIZE_MAX);
    if (!best) return true;
    const size_t images = best->config.threads * best->config.batch;
    if (setup.threads * setup.batch <= COSTLY_GROWTH * images) return true;
    return reject(result, OUTCOME_SKIPPED, "the rate stopped growing at %zu images at once",
                  images);
}

static bool is_worth_trying(const decode_job *job, const search *tried, candidate next,
                            verdict *result) {
    if (next.costly) return is_worth_its_cost(tried, next.config, result);
    /* On few threads every side is slow, so slow calls may still win. */
    if (job->callers_count && next.config.batch <= tried->trials[0].config.batch) return true;
    return is_quick_enough(tried, next.config, result);
}

static measurement run_trial(const decode_job *job, const options *chosen, const search *tried,
                             candidate next) {
    const schedule plan = {.calls = 1, .seconds = chosen->seconds * TRIAL_SHARE, .repeats = 1};
    measurement skipped = {.config = next.config};
    if (fits_output_limit(job, chosen, next.config, &skipped.verdict) &&
        is_worth_trying(job, tried, next, &skipped.verdict)) {
        return measure_job(job, chosen, "trial", next.config, plan);
    }
    if (chosen->verbose) log_measurement(job, "trial", &skipped);
    return skipped;
}

measurement find_best(const decode_job *job, const options *chosen, search *tried,
                      size_t max_threads) {
    candidate candidates[MAX_TRIALS];
    const size_t count = list_candidates(job, chosen, candidates);
    for (; count > 1 && tried->count < count; tried->count++) {
        tried->trials[tried->count] = run_trial(job, chosen, tried, candidates[tried->count]);
    }
    const measurement *best = fastest_trial(tried, max_threads);
    if (best) return *best;
    config only = candidates[0].config;
    only.threads = smaller(only.threads, max_threads);
    return (measurement){.config = only};
}
