/* Which configurations a side tries on a set. */
#ifndef BENCH_CONFIGS_H
#define BENCH_CONFIGS_H

#include "results.h"

/* A configuration in which every thread goes through the whole set. Were threads to split it, those
 * with the easy files would raise the rate. */
config covering_config(const photo_set *set, size_t threads, size_t batch);

/* What a program that feeds a model might use, unless the options say otherwise. */
config loader_config(const decode_job *job, const options *chosen);

typedef struct {
    config config;
    bool costly; /* takes seconds to try, so only worth it while larger has been faster */
} candidate;

/* Returns how many were written: at least one, and no two alike. */
size_t list_candidates(const decode_job *job, const options *chosen, candidate list[MAX_TRIALS]);

#endif
