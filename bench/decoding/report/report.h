/* The report, as a table for people and as JSON with everything. The table is written line by line
 * and the JSON set by set, so a run that is killed leaves what it had measured. */
#ifndef BENCH_REPORT_H
#define BENCH_REPORT_H

#include <stdio.h>

#include "json.h"
#include "results.h"

/* A side that was asked for, and whether it works on this machine. */
typedef struct {
    decode_job job; /* job.side is null if it was not asked for */
    verdict verdict;
    char description[TEXT_SIZE];
} entrant;

void table_begin(FILE *out, const options *chosen, const entrant entrants[MAX_SIDES]);
void table_begin_set(FILE *out, const photo_set *set);
void table_row(FILE *out, const set_results *results, const side_results *own, row_kind kind);
void table_end_set(FILE *out, const set_results *results);
void table_end(FILE *out, bool passed, double seconds);

void document_begin(json *out, const options *chosen, const entrant entrants[MAX_SIDES]);
void document_set(json *out, const set_results *results);
void document_end(json *out, bool passed, double seconds);

#endif
