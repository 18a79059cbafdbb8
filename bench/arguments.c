/* Numbers on the command line. */
#include "arguments.h"

#include <stdlib.h>

enum { MAX_SECONDS = 3600 };

size_t parse_count(const char *flag, const char *text, long most) {
    char *end = NULL;
    const long value = strtol(text, &end, 10);
    if (*end || value < 1 || value > most) {
        die(EXIT_USAGE, "--%s takes a whole number from 1 to %ld, not '%s'", flag, most, text);
    }
    return (size_t)value;
}

double parse_seconds(const char *text) {
    char *end = NULL;
    const double value = strtod(text, &end);
    if (*end || !(value > 0 && value <= MAX_SECONDS)) {
        die(EXIT_USAGE, "--seconds takes a number above 0, up to %d, not '%s'", MAX_SECONDS, text);
    }
    return value;
}

uint64_t parse_memory_budget(const char *text) {
    return (uint64_t)parse_count("memory-budget", text, INT32_MAX) << 20;
}
