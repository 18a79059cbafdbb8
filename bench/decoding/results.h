/* What was measured on one set, and the ratios that follow from it. */
#ifndef BENCH_RESULTS_H
#define BENCH_RESULTS_H

#include "options.h"

enum { MAX_TRIALS = 16 }; /* per side */

typedef struct {
    bool present;
    measurement measurement; /* of the memory row, only the configuration and the verdict */
    uint64_t device_bytes, warm_allocations; /* of the memory row */
} row;

typedef struct {
    const side *side; /* null if it did not run */
    row rows[ROW_KINDS];
    measurement trials[MAX_TRIALS];
    size_t trial_count;
} side_results;

typedef struct {
    const photo_set *set;
    side_results sides[MAX_SIDES]; /* as in all_sides */
} set_results;

/* The peer that rows of this kind are compared with, or null. Latency is compared with latency,
 * and every other speed with the best throughput. */
const side_results *best_peer(const set_results *results, row_kind kind);

/* Ratios of speeds, or 0 where either is missing. */
double ratio_to_best_peer(const set_results *results, const side_results *own, row_kind kind);
double ratio_of_best_rows(const set_results *results, const side *own, const side *other);

/* Whether jetpeg neither failed nor gave a wrong pixel. */
bool results_pass(const set_results *results);

#endif
