/* Exit statuses, complaints, allocation and the clock, for every part of the command line. */
#ifndef CLI_SUPPORT_H
#define CLI_SUPPORT_H

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE __attribute__((format(printf, 1, 2)))
#define MEBIBYTE ((size_t)1 << 20)

#ifdef _WIN32
#define PATH_SEPARATORS "/\\"
#else
#define PATH_SEPARATORS "/"
#endif

/* With EXIT_SUCCESS, and EXIT_FAILURE for a run in which an input failed. */
enum { EXIT_WRONG_CALL = 2 };

/* Prints one line on standard error. File names in it are safe to show. */
PRINTF_LIKE void complain(const char *format, ...);

/* Complains and returns EXIT_WRONG_CALL. */
PRINTF_LIKE int wrong_call(const char *format, ...);

/* Returns `memory`, or ends the program if it is null. For bookkeeping only: memory whose size a
 * file decides must fail that file alone. */
void *must_have(void *memory) __attribute__((returns_nonnull));

/* The caller frees the string. */
PRINTF_LIKE char *new_string(const char *format, ...);

/* "s", unless `count` is 1. */
const char *plural(size_t count);

double seconds_now(void);

#endif
