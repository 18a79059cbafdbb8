/* Measures one side's decoding rows on one set. */
#ifndef BENCH_ROWS_H
#define BENCH_ROWS_H

#include "results.h"

void measure_rows(const decode_job *job, const options *chosen, side_results *results);

#endif
