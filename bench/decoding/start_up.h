/* The time from starting a process to its first decoded image. */
#ifndef BENCH_START_UP_H
#define BENCH_START_UP_H

#include "sides/side.h"

/* Runs this program once for each repeat. The rates are the reciprocals of the times. */
measurement time_start_up(const decode_job *job, size_t repeats);

/* If `time_start_up` started this process, does what it asked for and exits. */
void serve_start_up(int argc, char **argv);

#endif
