/* Outcomes, memory, threads and clocks. */
#include "base.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

const char *outcome_name(outcome value) {
    static const char *const names[] = {"ok", "skipped", "failed", "wrong"};
    return names[value];
}

bool reject(verdict *result, outcome value, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result->reason, sizeof result->reason, format, arguments);
    va_end(arguments);
    result->outcome = value;
    return false;
}

void die(int exit_status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("jetpeg-bench: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(exit_status);
}

void require(jp_status status) {
    if (status < 0) die(EXIT_FAILURE, "%s", jp_last_error());
}

void *allocate(size_t count, size_t size) {
    void *memory = calloc(larger(count, 1), size);
    if (!memory) die(EXIT_FAILURE, "out of memory");
    return memory;
}

void *reallocate(void *memory, size_t count, size_t size) {
    void *moved = reallocarray(memory, count, size);
    if (!moved) die(EXIT_FAILURE, "out of memory");
    return moved;
}

pthread_t start_thread(void *(*run)(void *), void *argument) {
    pthread_t thread;
    const int error = pthread_create(&thread, NULL, run, argument);
    if (error) die(EXIT_FAILURE, "cannot start a thread: %s", strerror(error));
    return thread;
}

static double read_clock(clockid_t which) {
    struct timespec now;
    clock_gettime(which, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

double seconds_now(void) {
    return read_clock(CLOCK_MONOTONIC);
}

void sleep_until(double time) {
    const time_t whole = (time_t)time;
    const struct timespec end = {whole, (long)((time - (double)whole) * 1e9)};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL) == EINTR) continue;
}

double cpu_seconds_now(void) {
    return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

static int compare_doubles(const void *left, const void *right) {
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double median(const double *values, size_t count) {
    double *sorted = memcpy(allocate(count, sizeof *values), values, count * sizeof *values);
    qsort(sorted, count, sizeof *sorted, compare_doubles);
    const double middle = (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
    free(sorted);
    return middle;
}

double percentile(double *values, size_t count, size_t percent) {
    qsort(values, count, sizeof *values, compare_doubles);
    return values[divide_up(count * percent, 100) - 1];
}
