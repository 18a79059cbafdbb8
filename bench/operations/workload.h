/* Setting up a primitive's images, timing a call on them, and checking what it wrote. */
#ifndef BENCH_OPERATIONS_WORKLOAD_H
#define BENCH_OPERATIONS_WORKLOAD_H

#include "primitive.h"

/* All of these end the program if a call fails. */
workload *workload_create(const primitive *row, jp_context *context, size_t count);
void workload_destroy(workload *work);

/* Microseconds for each image: the median of several repeats of at least `seconds`. */
double workload_time(const workload *work, workload_call *call, double seconds);

/* Whether the first and last destinations hold what the CPU back end's one has: the same bytes, or
 * for floats the same to rounding. */
bool workload_matches(const workload *work, const workload *reference);

#endif
