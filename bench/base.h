/* What every part of the benchmark needs: outcomes, memory, threads and clocks. */
#ifndef BENCH_BASE_H
#define BENCH_BASE_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <jetpeg.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define QUOTE(text) #text
#define QUOTE_VALUE(macro) QUOTE(macro)

enum { EXIT_USAGE = 2, TEXT_SIZE = 256, MEGABYTE = 1000 * 1000 };

/* From best to worst, so that a group's outcome is the largest of its members'. */
typedef enum { OUTCOME_OK, OUTCOME_SKIPPED, OUTCOME_FAILED, OUTCOME_WRONG } outcome;

typedef struct {
    outcome outcome;
    char reason[TEXT_SIZE];
} verdict;

const char *outcome_name(outcome value);

/* Records why there is no result. Returns false, for the caller to pass on. */
bool reject(verdict *result, outcome value, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

_Noreturn void die(int exit_status, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Ends the program with jp_last_error() on an error. */
void require(jp_status status);

/* These end the program if they fail. Only `allocate` zeroes its memory. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));
void *reallocate(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
pthread_t start_thread(void *(*run)(void *), void *argument);

/* By a clock that all processes share. */
double seconds_now(void);
void sleep_until(double time);

/* What all the threads of this process have used so far. */
double cpu_seconds_now(void);

double median(const double *values, size_t count);

/* The least of the values that `percent` of them do not exceed. Sorts them. */
double percentile(double *values, size_t count, size_t percent);

static inline size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t larger(size_t a, size_t b) {
    return a > b ? a : b;
}

static inline size_t divide_up(size_t value, size_t divisor) {
    return (value + divisor - 1) / divisor;
}

static inline size_t round_up(size_t value, size_t multiple) {
    return divide_up(value, multiple) * multiple;
}

#endif
