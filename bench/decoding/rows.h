/* Measures one row of one side on one set. */
#ifndef BENCH_ROWS_H
#define BENCH_ROWS_H

#include "results.h"

/* Fills that row of `own`, which lies in `results` with what was measured before. */
void measure_row(const decode_job *job, const options *chosen, row_kind kind,
                 const set_results *results, side_results *own);

#endif
