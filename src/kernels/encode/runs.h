/* What counting leaves for runs.cl, which explains the words. Each block has its level within its
 * tile and two flags in its u32 at `offsets_at`, and each tile its weight at `sums_at`. */
#ifndef JP_KERNELS_ENCODE_RUNS_H
#define JP_KERNELS_ENCODE_RUNS_H

enum {
    LONGEST_RUN = 0x7fff,
    /* libjpeg-turbo ends a run once its buffer of 1,000 corrections might not hold a block more. */
    FULL_WEIGHT = 1000 - 64 + 2,

    IS_BREAK = 1,
    HAS_TAIL = 2,
    LEVEL_SHIFT = 2
};

#endif
