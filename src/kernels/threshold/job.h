/* The thresholding of one plane, and its arithmetic, for the kernel and the host alike. */
#ifndef JP_KERNELS_THRESHOLD_JOB_H
#define JP_KERNELS_THRESHOLD_JOB_H

#include "../samples.h"

enum { THRESHOLD_THREADS = 256, THRESHOLD_UNITS = 2 /* for each thread */ };

/* The bounds are signed integers or a float's bits. */
struct threshold_rule {
    u32 low, high, below, above;
};

struct threshold_job {
    /* The channels' rules, repeated, so that any four samples find theirs side by side. */
    struct threshold_rule rules[7];
    u64 from, to;
    u32 from_pitch, to_pitch;
    u32 row_bytes, rows;
    u32 row_units; /* aligned units of the target that a row can touch */
    u32 channels, sample_bytes;
    u32 binary; /* a float that is not above is below, even NaN */
};

FUNCTION u32 threshold_sample(u32 value, struct threshold_rule rule, bool is_float, bool binary) {
    bool low =
        is_float ? float_of_bits(value) < float_of_bits(rule.low) : (i32)value < (i32)rule.low;
    bool high =
        is_float ? float_of_bits(value) > float_of_bits(rule.high) : (i32)value > (i32)rule.high;
    return high ? rule.above : low || (is_float && binary) ? rule.below : value;
}

#endif
