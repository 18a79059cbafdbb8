#include "support.h"

#include "text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

void *must_have(void *memory) {
    if (memory) return memory;
    fputs("jetpeg: out of memory\n", stderr);
    exit(EXIT_FAILURE);
}

static char *new_string_from_list(const char *format, va_list arguments) {
    char *string;
    return must_have(vasprintf(&string, format, arguments) < 0 ? NULL : string);
}

char *new_string(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *string = new_string_from_list(format, arguments);
    va_end(arguments);
    return string;
}

static void complain_from_list(const char *format, va_list arguments) {
    char *line = new_string_from_list(format, arguments);
    fputs("jetpeg: ", stderr);
    print_visible(stderr, line);
    fputc('\n', stderr);
    free(line);
}

void complain(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    complain_from_list(format, arguments);
    va_end(arguments);
}

int wrong_call(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    complain_from_list(format, arguments);
    va_end(arguments);
    return EXIT_WRONG_CALL;
}

const char *plural(size_t count) {
    return count == 1 ? "" : "s";
}

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
