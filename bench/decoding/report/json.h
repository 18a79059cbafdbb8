/* A streaming JSON writer. `key` is null for an array's elements and for the outermost value. */
#ifndef BENCH_JSON_H
#define BENCH_JSON_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct {
    FILE *file;
    int depth;
    bool after_value;
} json;

void json_begin_object(json *out, const char *key);
void json_end_object(json *out);
void json_begin_array(json *out, const char *key);
void json_end_array(json *out);

/* Null gives null. Bytes that are not UTF-8, as in some file names, become U+FFFD. */
void json_string(json *out, const char *key, const char *text);
void json_count(json *out, const char *key, uint64_t value);
void json_bool(json *out, const char *key, bool value);
void json_number(json *out, const char *key, double value);
/* A positive measure. Zero means that there is none, and gives null. */
void json_measure(json *out, const char *key, double value);

#endif
