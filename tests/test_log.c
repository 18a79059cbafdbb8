/* The logger says why a device, a route or an allocation was passed over. */
#include <stdio.h>
#include <string.h>

#include "support/call.h"
#include "support/hooks.h"
#include "support/operands.h"
#include "support/weak_driver.h"

enum { MAX_LINES = 64 };

typedef struct journal {
    atomic_size_t count;
    struct line {
        jp_log_level level;
        char text[400];
    } lines[MAX_LINES];
} journal;

static void write_line(void *user, jp_log_level level, const char *message) {
    journal *log = user;
    size_t index = log->count++;
    if (index >= MAX_LINES) return;
    log->lines[index].level = level;
    snprintf(log->lines[index].text, sizeof log->lines[index].text, "%s", message);
}

static void assert_logged(const journal *log, jp_log_level level, const char *words) {
    assert_true(words[0]);
    for (size_t i = 0; i < log->count && i < MAX_LINES; i++) {
        const struct line *line = &log->lines[i];
        assert_null(strchr(line->text, '\n'));
        if (line->level == level && strstr(line->text, words)) return;
    }
    fail_msg("none of %zu lines has level %d and \"%s\"", (size_t)log->count, level, words);
}

static void sound_work_on_the_usual_route_logs_nothing(device *shared) {
    journal log = {0};
    device dev = device_open(&shared->info, (jp_context_options){.logger = {write_line, &log}});
    specimen *photo = specimens_create(1, 80);
    for (call_kind kind = CALL_DECODE; kind <= CALL_RESIZE; kind++) {
        call *work = call_of(&dev, kind, photo, 1, 3);
        work->route = JP_ROUTE_AUTO;
        assert_call_runs_right(work);
    }
    device_close(&dev);
    if (log.count) fail_msg("it logged \"%s\"", log.lines[0].text);
    specimens_free(photo, 1);
}

static void a_route_that_is_passed_over_is_logged_with_the_results_reason(device *shared) {
    journal log = {0};
    device dev = device_open(&shared->info, (jp_context_options){.logger = {write_line, &log}});
    specimen file =
        specimen_of(make_jpeg((recipe){.width = 60, .height = 50, .arithmetic = true}), JP_OK);
    for (call_kind kind = CALL_DECODE; kind <= CALL_LOAD; kind++) {
        call *work = call_of(&dev, kind, &file, 1, 1);
        work->route = JP_ROUTE_AUTO;
        log.count = 0;
        assert_ok(call_submit(work, NULL));
        assert_null(call_fault(work));
        assert_int_equal(work->results[0].route, JP_ROUTE_HYBRID);
        assert_logged(&log, JP_LOG_INFO, work->results[0].message);
        call_free(work);
    }
    device_close(&dev);
    specimen_free(&file);
}

static void a_refused_allocation_is_logged_although_the_call_succeeds(device *dev) {
    journal log = {0};
    hooks *hooked = hooks_open(dev, (jp_context_options){.logger = {write_line, &log}});
    specimen *photo = specimens_create(1, 300);
    call *work = call_of(&hooked->device, CALL_DECODE, photo, 1, 40);
    hooks_limit(hooked, 2 << 20);
    assert_call_runs_right(work);
    assert_true(hooked->refusals > 0);
    hooks_close(hooked);
    assert_logged(&log, JP_LOG_WARNING, "refused");
    specimens_free(photo, 1);
}

static void make_a_failing_call(void *calls, jp_log_level level, const char *message) {
    (void)level, (void)message;
    jp_probe("text", 4, &(jp_info){0});
    ++*(atomic_size_t *)calls;
}

static void a_loggers_own_failure_does_not_replace_the_calls_reason(device *dev) {
    atomic_size_t calls = 0;
    hooks *hooked = hooks_open(dev, (jp_context_options){.logger = {make_a_failing_call, &calls}});
    jp_image image = {.width = 2000, .height = 2000};
    hooks_limit(hooked, 0);
    assert_refused(jp_image_alloc(hooked->device.stream, &image), JP_ERROR_MEMORY, "hook refused");
    assert_true(calls > 0);
    hooks_close(hooked);
}

/* Returns the back end that `auto` takes. */
static jp_backend open_auto(journal *log, weakness lack) {
    const jp_context_options options = {sizeof options, .logger = {write_line, log}};
    jp_context *context = NULL;
    weak = lack;
    jp_status status = jp_context_create(&options, &context);
    weak = (weakness){0};
    assert_ok(status);
    jp_backend backend = jp_context_device(context)->backend;
    jp_context_destroy(context);
    return backend;
}

static void a_gpu_that_is_passed_over_is_a_warning_with_its_id_and_the_reason(device *dev) {
    journal log = {0};
    if (open_auto(&log, (weakness){.is_gpu = true, .group_threads = 128}) == JP_BACKEND_CUDA)
        skip_because("`auto` takes CUDA before it looks at OpenCL");
    assert_logged(&log, JP_LOG_WARNING, dev->info.id);
    assert_logged(&log, JP_LOG_WARNING, "allows 128");
}

static void a_kind_of_device_that_is_absent_is_no_warning(device *dev) {
    (void)dev;
    journal log = {0};
    if (open_auto(&log, (weakness){0}) != JP_BACKEND_CPU) skip_because("there is a GPU");
    assert_true(log.count > 0);
    for (size_t i = 0; i < log.count; i++) assert_int_equal(log.lines[i].level, JP_LOG_INFO);
}

int main(void) {
    static const test tests[] = {
        TEST(sound_work_on_the_usual_route_logs_nothing, ON_EVERY_DEVICE),
        TEST(a_route_that_is_passed_over_is_logged_with_the_results_reason, ON_KERNEL_DEVICES),
        TEST(a_refused_allocation_is_logged_although_the_call_succeeds, ON_KERNEL_DEVICES),
        TEST(a_loggers_own_failure_does_not_replace_the_calls_reason, ON_EVERY_DEVICE),
        TEST(a_gpu_that_is_passed_over_is_a_warning_with_its_id_and_the_reason, ON_OPENCL),
        TEST(a_kind_of_device_that_is_absent_is_no_warning, ON_CPU),
    };
    return run_suite(tests, COUNT(tests));
}
