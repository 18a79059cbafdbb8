/* Tells the user how a run goes: a line for each problem, the report, a progress bar and the
 * closing line. One thread at a time. */
#ifndef CLI_JOURNAL_H
#define CLI_JOURNAL_H

#include "picture.h"

typedef struct journal {
    /* Set by the command. */
    const char *verb; /* "converted" */
    FILE *problems;   /* where warnings and errors are listed */

    const options *call;
    const input_list *inputs;
    const char *device;
    FILE *report;
    int report_error; /* errno of its first failed write */
    size_t done, left_alone, frames, warnings, errors, by_route[ROUTE_COUNT];
    uint64_t pixels;
    double started, bar_drawn; /* bar_drawn is 0 while no bar shows */
    bool has_bar;
} journal;

/* Opens the report, if there is one. Returns 0, or complains and returns the exit status. */
int journal_open(journal *log, const options *call, const input_list *inputs);

/* `frames` is 1, except for a stream. */
void journal_record(journal *log, const picture *item, size_t frames);

/* A line for a frame of a stream that has a warning or an error. */
void journal_record_frame(journal *log, const picture *frame);

/* Prints the closing line. */
void journal_summarize(journal *log);

/* Complains and returns false if the report could not be written. */
bool journal_close(journal *log);

/* "PATH: error: MESSAGE", or the same for a warning. */
void print_problem(FILE *stream, const char *path, jp_status status, const char *message);

#endif
