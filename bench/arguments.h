/* The values of command-line options. A wrong one ends the program. */
#ifndef BENCH_ARGUMENTS_H
#define BENCH_ARGUMENTS_H

#include "base.h"

/* From 1 to `most`. `flag` is the option's name, without hyphens. */
size_t parse_count(const char *flag, const char *text, long most);

double parse_seconds(const char *text);

/* From MiB to bytes. */
uint64_t parse_memory_budget(const char *text);

#endif
