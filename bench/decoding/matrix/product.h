/* Matrix products that stand in for a model's work, one for each kind of device. */
#ifndef BENCH_MATRIX_PRODUCT_H
#define BENCH_MATRIX_PRODUCT_H

#include "base.h"

typedef struct {
    const char *description;
    double step_operations; /* floating-point, in one step */
    /* Always returns a state for `stop`, even when it fails. */
    void *(*start)(verdict *result);
    /* A few milliseconds of work, finished on return. */
    bool (*step)(void *state, verdict *result);
    void (*stop)(void *state);
} product;

extern const product host_product, cublas_product;

#endif
