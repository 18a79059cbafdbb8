/* Chooses the device for a job. */
#include "device.h"

#include "support.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* About what one core decodes of photographs in the half second that a GPU takes to start.
 * Measured with 4k files on an H100 host. */
#define SMALL_JOB_BYTES_PER_THREAD (16 * MEBIBYTE)

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* Of the library's log, a user wants to know why a GPU lies idle, and why a start takes long. */
static void tell_user(void *user, jp_log_level level, const char *message) {
    const options *call = user;
    if (level == JP_LOG_WARNING
            ? starts_with(message, "passed over")
            : starts_with(message, "compiling") && !call->quiet && isatty(STDERR_FILENO)) {
        complain("%s", message);
    }
}

static jp_status create_context(const options *call, const char *name, jp_context **context) {
    jp_context_options chosen = call->context;
    chosen.device = name;
    chosen.logger = (jp_logger){tell_user, (void *)call};
    /* The library's default leaves room for a model. A command has the device to itself. */
    chosen.memory_budget = (uint64_t)1 << 30;
    return jp_context_create(&chosen, context);
}

/* The library's "auto" passes over an OpenCL device that is a CPU, though kernels run there. */
static jp_status create_kernel_context(const options *call, jp_context **context) {
    jp_status status = create_context(call, "auto", context);
    if (status < 0 || jp_context_device(*context)->backend != JP_BACKEND_CPU) return status;
    jp_context_destroy(*context);
    *context = NULL;
    return create_context(call, "opencl", context);
}

static bool needs_device(jp_route route) {
    return route != JP_ROUTE_AUTO && route != JP_ROUTE_CPU;
}

static jp_status choose_context(const options *call, uint64_t job_bytes, jp_context **context) {
    if (strcmp(call->context.device, "auto") != 0)
        return create_context(call, call->context.device, context);
    if (call->decode.route == JP_ROUTE_HARDWARE) return create_context(call, "cuda", context);
    if (needs_device(call->decode.route)) return create_kernel_context(call, context);
    bool small = job_bytes < call->context.threads * SMALL_JOB_BYTES_PER_THREAD;
    bool on_host = small || call->decode.route == JP_ROUTE_CPU;
    return create_context(call, on_host ? "cpu" : "auto", context);
}

int device_open(const options *call, uint64_t job_bytes, device *opened) {
    *opened = (device){0};
    if (needs_device(call->decode.route) && strcmp(call->context.device, "cpu") == 0)
        return wrong_call("--route %s cannot run on --device cpu",
                          jp_route_name(call->decode.route));
    jp_status status = choose_context(call, job_bytes, &opened->context);
    if (status >= 0) status = jp_stream_create(opened->context, &opened->stream);
    if (status >= 0) return 0;
    complain("cannot start the device: %s; see jetpeg devices", jp_last_error());
    device_close(opened);
    return status == JP_ERROR_ARGUMENT ? EXIT_WRONG_CALL : EXIT_FAILURE;
}

void device_close(device *opened) {
    jp_stream_destroy(opened->stream);
    jp_context_destroy(opened->context);
}
