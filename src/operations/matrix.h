/* The matrices of warps. */
#ifndef JP_OPERATIONS_MATRIX_H
#define JP_OPERATIONS_MATRIX_H

#include "jetpeg.h"

/* It must be finite and have an inverse. */
jp_status check_matrix(const jp_matrix *matrix);

/* The same mapping, with no element beyond 1. Nothing is rounded. */
jp_matrix normalized_matrix(const jp_matrix *matrix);

/* The inverse mapping. */
jp_matrix inverse_matrix(const jp_matrix *matrix);

#endif
