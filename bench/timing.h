/* The timing harness: runs any task on several threads, against the wall clock. */
#ifndef BENCH_TIMING_H
#define BENCH_TIMING_H

#include "base.h"

enum { MAX_REPEATS = 99, ROUTES = JP_ROUTE_HARDWARE + 1 };

/* Each thread owns a ring of `slots` images, and each call takes the next `batch` of them. */
typedef struct {
    size_t threads;
    size_t batch;
    size_t slots;   /* a multiple of `batch` */
    bool pinned;    /* the input lies in pinned memory */
    size_t in_work; /* calls that a thread keeps going at once, up to `slots`; 0 if they block */
} config;

/* How jetpeg grouped the timed images of all threads. */
typedef struct {
    uint64_t images, parts, merged_parts;
} grouping;

/* What comparing outputs with the reference found. */
typedef struct {
    size_t images;
    size_t by_route[ROUTES]; /* jetpeg only */
    size_t worst_error;      /* in levels of one sample */
    grouping grouping;
} findings;

/* One thread's share of a task. Only `run` and `finish` are timed. `run` returns with its work
 * finished, unless there is a `finish`, which waits for the work of all calls so far.
 * `start` always returns a worker for `stop`, even when it fails. */
typedef struct {
    void *(*start)(const void *job, const config *setup, size_t thread, verdict *result);
    bool (*run)(void *worker, size_t first_slot, verdict *result);
    bool (*poison)(void *worker, verdict *result);
    bool (*check)(void *worker, findings *found, verdict *result);
    void (*stop)(void *worker);
    bool (*finish)(void *worker, verdict *result);
} task;

/* In the warm-up and in each repeat, every thread also goes round its ring at least once. */
typedef struct {
    size_t warm_up_calls; /* per thread, at least */
    size_t calls;         /* per thread and repeat, at least */
    double seconds;       /* per repeat, at least */
    size_t repeats;
    double pace; /* the most images a second that all threads together begin; 0 for no limit */
    bool check;  /* poison the outputs after the warm-up, and compare them after the last repeat */
} schedule;

typedef struct {
    double began, ended;
} period;

typedef struct {
    config config;
    verdict verdict;
    findings findings;
    double rate; /* the median of `rates`, in images a second; 0 unless the outcome is ok */
    double rates[MAX_REPEATS];
    size_t repeats;
    period timed;                 /* from the first repeat to the last, by seconds_now */
    double cpu_seconds_per_image; /* of the whole process, over all repeats */
    double call_p99_seconds;      /* the 99th percentile of the calls of all threads and repeats */
    double wall_seconds;          /* set-up and checking included */
} measurement;

measurement measure(const task *work, const void *job, config setup, schedule plan);

#endif
