#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char last_error[512];

void set_error(const char *format, ...) {
    char text[sizeof last_error]; /* an argument may be the previous error */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(last_error, text, strlen(text) + 1);
}

void set_result(jp_result *result, jp_status status, const char *message) {
    size_t length = strnlen(message, sizeof result->message - 1);
    memmove(result->message, message, length);
    result->message[length] = '\0';
    result->status = status;
}

jp_status fail_results(jp_result *results, size_t count, jp_status status) {
    for (size_t i = 0; results && i < count; i++) {
        results[i] = (jp_result){0};
        set_result(&results[i], status, last_error);
    }
    return status;
}

jp_status blame(jp_status status, const char *name, size_t index) {
    return FAIL(status, "%s %zu: %s", name, index, last_error);
}

void write_log(const jp_logger *logger, jp_log_level level, const char *format, ...) {
    if (!logger->write) return;
    char line[sizeof last_error], kept[sizeof last_error];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    /* A compiler's log has several lines. */
    for (char *end = line; (end = strpbrk(end, "\r\n"));) *end = ' ';
    /* The logger may call the library. */
    memcpy(kept, last_error, sizeof kept);
    logger->write(logger->user, level, line);
    memcpy(last_error, kept, sizeof kept);
}

jp_status first_failure(const jp_result *results, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++) {
        if (results[i].status >= 0) continue;
        return FAIL(results[i].status, "%s %zu: %s", name, i, results[i].message);
    }
    return JP_OK;
}

const char *jp_last_error(void) {
    return last_error;
}

const char *jp_status_name(jp_status status) {
    switch (status) {
    case JP_OK: return "ok";
    case JP_WARNING: return "warning";
    case JP_PENDING: return "pending";
    case JP_ERROR_ARGUMENT: return "bad argument";
    case JP_ERROR_NOT_JPEG: return "not a JPEG";
    case JP_ERROR_DAMAGED: return "damaged";
    case JP_ERROR_UNSUPPORTED: return "unsupported";
    case JP_ERROR_LIMIT: return "over a limit";
    case JP_ERROR_MEMORY: return "out of memory";
    case JP_ERROR_DEVICE: return "device failure";
    case JP_ERROR_BUSY: return "busy";
    case JP_ERROR_CANCELLED: return "cancelled";
    }
    return "unknown status";
}
