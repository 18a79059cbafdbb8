/* Which configurations a side tries on a set. */
#ifndef BENCH_CONFIGS_H
#define BENCH_CONFIGS_H

#include "results.h"

/* A configuration in which every thread goes through the whole set. Were threads to split it, those
 * with the easy files would raise the rate. */
config covering_config(const photo_set *set, size_t threads, size_t batch);

/* Returns how many were written: at least one, and no two alike. */
size_t list_configs(const decode_job *job, const options *chosen, config configs[MAX_TRIALS]);

#endif
