/* CUDA, nvJPEG and NPP all return zero for success. */
#ifndef EXAMPLES_CHECK_H
#define EXAMPLES_CHECK_H

#include <stdio.h>
#include <stdlib.h>

#define CHECK(call) check((int)(call), #call)

static inline void check(int status, const char *call) {
    if (status == 0) return;
    fprintf(stderr, "%s gave %d\n", call, status);
    exit(EXIT_FAILURE);
}

#endif
