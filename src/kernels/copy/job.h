/* A copy of rows within device memory. */
#ifndef JP_KERNELS_COPY_JOB_H
#define JP_KERNELS_COPY_JOB_H

#include "../portable.h"

enum { COPY_THREADS = 256, COPY_UNIT = 16 };

struct copy_job {
    u64 from, to, from_pitch, to_pitch;
    u32 row_bytes, rows;
    u32 row_units; /* aligned units of the target that a row can touch */
    u32 unused;
};

#endif
