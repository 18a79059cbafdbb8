/* How much decoding at a steady pace slows a matrix product on the same device. */
#ifndef BENCH_MATRIX_H
#define BENCH_MATRIX_H

#include "results.h"

row measure_beside_product(const decode_job *job, const options *chosen);

#endif
