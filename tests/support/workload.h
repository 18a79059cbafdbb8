/* A little of everything that the library does: files of every kind are decoded on each route,
 * transformed and encoded again. */
#ifndef TESTS_WORKLOAD_H
#define TESTS_WORKLOAD_H

#include "bytes.h"
#include "suite.h"

enum { WORKLOAD_FILES = 6 };

typedef struct workload {
    bytes files[WORKLOAD_FILES];
    uint64_t digest; /* of the files that the CPU back end ends with */
} workload;

workload workload_create(void);
void workload_free(workload *load);

/* Stops at the first error, and frees what it took. Gives JP_WARNING if every call worked and the
 * result is wrong. Neither asserts nor allocates for itself, so any thread may call it. */
jp_status workload_run(const workload *load, jp_context *context, jp_stream *stream);

#endif
