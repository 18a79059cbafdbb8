/* The command line. */
#ifndef BENCH_OPTIONS_H
#define BENCH_OPTIONS_H

#include "sides/side.h"

extern const char *const row_names[ROW_KINDS];

typedef struct {
    char **folders;
    size_t folder_count;
    bool sides[MAX_SIDES]; /* as in all_sides */
    bool sides_named;      /* by --only, so their absence is an error */
    bool rows[ROW_KINDS];
    size_t threads, batch; /* 0 to search */
    size_t host_threads;
    size_t output_megabytes; /* 0 to go by the device */
    uint64_t memory_budget;  /* in bytes; 0 for jetpeg's default */
    size_t pace;
    size_t repeats;
    double seconds;
    const char *json_path;
    bool verbose;
} options;

/* Ends the program on --help and on a wrong call. */
options parse_options(int argc, char **argv);

#endif
