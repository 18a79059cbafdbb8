/* The one way to fail: a status, with a sentence kept for the calling thread. And the log. */
#ifndef JP_BASE_ERROR_H
#define JP_BASE_ERROR_H

#include "jetpeg.h"

#define QUOTED(text) #text
#define TEXT_OF(macro) QUOTED(macro)

__attribute__((format(printf, 1, 2))) void set_error(const char *format, ...);

/* A macro, so that readers and static analysis both see which status comes back. */
#define FAIL(status, ...) (set_error(__VA_ARGS__), (status))

/* Returns from the caller if `call` fails. For functions with nothing to clean up. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        jp_status tried_status = (call);                                                           \
        if (tried_status < 0) return tried_status;                                                 \
    } while (0)

void set_result(jp_result *result, jp_status status, const char *message);

/* Gives every result, if there are any, this status and the last error. Returns the status. */
jp_status fail_results(jp_result *results, size_t count, jp_status status);

/* Puts a name and an index in front of the last error. Returns the status. */
jp_status blame(jp_status status, const char *name, size_t index);

/* Does nothing for a logger without `write`. */
__attribute__((format(printf, 3, 4))) void write_log(const jp_logger *logger, jp_log_level level,
                                                     const char *format, ...);

/* What a batched call returns: JP_OK, or the status and the message of its first error. */
jp_status first_failure(const jp_result *results, size_t count, const char *name);

#endif
