/* Stands in for Nsight Systems: a library that NVTX loads by NVTX_INJECTION64_PATH, and that counts
 * the ranges which it is sent. */
#ifndef TESTS_MOCK_PROFILER_H
#define TESTS_MOCK_PROFILER_H

typedef struct range_counts {
    unsigned begun, ended;
    unsigned misnamed;  /* begun under another name than "jetpeg: " and some words */
    unsigned unmatched; /* ended on a thread that had none open */
} range_counts;

/* Since the last call. */
range_counts take_range_counts(void);

#endif
