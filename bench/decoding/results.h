/* What was measured on one set, and the ratios that follow from it. */
#ifndef BENCH_RESULTS_H
#define BENCH_RESULTS_H

#include "options.h"

enum { MAX_TRIALS = 16 }; /* per search */

typedef struct {
    measurement trials[MAX_TRIALS];
    size_t count;
} search;

/* Floating-point operations a second of a matrix product: before, during and after decoding. */
typedef struct {
    const char *description;
    double before, beside, after;
} product_speeds;

typedef struct {
    bool present;
    measurement measurement; /* of the memory row, only the configuration and the verdict */
    memory_use memory;       /* of the memory row */
    product_speeds product;  /* of the matrix row */
} row;

typedef struct {
    const side *side; /* null if it did not run */
    row rows[ROW_KINDS];
    search search, two_thread_search, singles_search;
} side_results;

typedef struct {
    const photo_set *set;
    side_results sides[MAX_SIDES]; /* as in all_sides */
} set_results;

/* Whether the row's result is the time for one image, rather than a rate. */
static inline bool is_duration(row_kind kind) {
    return kind == ROW_LATENCY || kind == ROW_START_UP;
}

/* Whether each call of the row waits for one image, so that its time is that image's latency. */
static inline bool has_latency(row_kind kind) {
    return kind == ROW_LATENCY || kind == ROW_SINGLES;
}

/* Zero for the rows in which the process also does other work, or none that is timed. */
double cpu_microseconds(const side_results *own, row_kind kind);

/* The share of its speed alone that the product lost. Noise can make it negative. */
double product_slowdown(const row *line);

/* The product's time that one image took. It compares decoders that reached different rates. */
double product_microseconds(const row *line);

/* The fastest peer in rows of this kind, or null. For ONE_CALLER_ROWS, the fastest of all. */
const side_results *best_peer(const set_results *results, row_kind kind);

/* Ratios of speeds, or 0 where either is missing. */
double ratio_to_best_peer(const set_results *results, const side_results *own, row_kind kind);
double ratio_of_best_rows(const set_results *results, const side *own, const side *other);

/* Whether jetpeg neither failed nor gave a wrong pixel. */
bool results_pass(const set_results *results);

#endif
