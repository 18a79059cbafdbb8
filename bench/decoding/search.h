/* Short trials, which find the configuration that a side is fastest in. */
#ifndef BENCH_SEARCH_H
#define BENCH_SEARCH_H

#include "results.h"

/* `measure` on the job's decoder. With --verbose it is printed under `label`. */
measurement measure_job(const decode_job *job, const options *chosen, const char *label,
                        config setup, schedule plan);

bool fits_output_limit(const decode_job *job, const options *chosen, config setup, verdict *result);

/* Runs the trials into `tried`, unless that was done before, and returns the fastest with at most
 * so many calling threads. If none has a speed it returns the first, for its reason. If there is
 * nothing to choose from, the result has a configuration and no rate. */
measurement find_best(const decode_job *job, const options *chosen, search *tried,
                      size_t max_threads);

#endif
