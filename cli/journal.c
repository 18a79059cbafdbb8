#include "journal.h"

#include "support.h"
#include "text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define REPORT_START "{\"input\": "
#define BAR_INTERVAL_SECONDS 0.1
enum { BAR_CELLS = 30 };

static const char *status_word(jp_status status) {
    return status < 0 ? "error" : status == JP_WARNING ? "warning" : "ok";
}

void print_problem(FILE *stream, const char *path, jp_status status, const char *message) {
    print_visible(stream, path);
    fprintf(stream, ": %s: ", status_word(status));
    print_visible(stream, message ? message : jp_status_name(status));
    fputc('\n', stream);
}

static bool is_earlier_report(char *path, size_t size) {
    char start[sizeof REPORT_START] = "";
    return !input_read(&(input){.path = path, .size = size}, start, sizeof start - 1) &&
           strcmp(start, REPORT_START) == 0;
}

/* A run may replace the last run's report, but `--report *.jpg` must not cost a photograph. */
static const char *report_obstacle(const options *call, const input_list *inputs) {
    struct stat status;
    if (stat(call->report, &status) != 0 || !S_ISREG(status.st_mode)) return NULL;
    if (file_set_has(&inputs->files, &status)) return "it is an input";
    if (call->overwrite || status.st_size == 0 ||
        is_earlier_report((char *)call->report, (size_t)status.st_size))
        return NULL;
    return "it exists and is not a report; --overwrite replaces it";
}

static const char *open_report(journal *log) {
    const char *path = log->call->report;
    const char *obstacle =
        is_standard_stream(path) ? NULL : report_obstacle(log->call, log->inputs);
    if (obstacle) return obstacle;
    log->report = is_standard_stream(path) ? stdout : fopen(path, "we");
    return log->report ? NULL : strerror(errno);
}

int journal_open(journal *log, const options *call, const input_list *inputs) {
    log->call = call;
    log->inputs = inputs;
    log->started = seconds_now();
    log->has_bar = !call->quiet && isatty(STDERR_FILENO);
    const char *problem = call->report ? open_report(log) : NULL;
    return problem ? wrong_call("cannot write the report %s: %s", call->report, problem) : 0;
}

static void report_field(FILE *report, const char *name, const char *value) {
    fprintf(report, ", \"%s\": ", name);
    print_json_string(report, value);
}

/* A skipped input is marked as failed, so that no stage takes it, but that is no error to tell. */
static jp_status status_to_tell(const picture *item) {
    if (item->file->skip == SKIP_NOT) return item->status;
    return item->file->skip == SKIP_WITH_WARNING ? JP_WARNING : JP_OK;
}

/* Flushed line by line, so that an interrupted run leaves whole lines. */
static void report_picture(journal *log, const picture *item) {
    FILE *report = log->report;
    fputs(REPORT_START, report);
    print_json_string(report, item->file->path);
    bool is_quiet = item->file->skip == SKIP_QUIETLY;
    report_field(report, "output",
                 item->status >= 0 || item->keeps_output || is_quiet ? item->file->output : NULL);
    report_field(report, "status", is_quiet ? "skipped" : status_word(status_to_tell(item)));
    report_field(report, "message", item->message ? item->message : "");
    report_field(report, "device", log->device);
    report_field(report, "route", item->route == JP_ROUTE_AUTO ? NULL : jp_route_name(item->route));
    fputs("}\n", report);
    if (fflush(report) != 0 && !log->report_error) log->report_error = errno;
}

static void erase_bar(journal *log) {
    if (log->bar_drawn == 0) return;
    fputs("\r\033[K", stderr);
    fflush(stderr);
    log->bar_drawn = 0;
}

static void draw_bar(journal *log) {
    double now = seconds_now();
    if (!log->has_bar || now - log->bar_drawn < BAR_INTERVAL_SECONDS) return;
    log->bar_drawn = now;

    size_t total = log->inputs->count;
    double rate = (double)log->done / (now - log->started);
    char cells[BAR_CELLS + 1] = "";
    memset(cells, '#', BAR_CELLS * log->done / total);
    char *line = new_string("[%-*s] %zu/%zu  %.0f images/s  %.0f s left", BAR_CELLS, cells,
                            log->done, total, rate, (double)(total - log->done) / rate);
    /* A line that wrapped could not be erased. An unknown width is 0, and -1 cuts nothing. */
    struct winsize terminal = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &terminal);
    fprintf(stderr, "\r%.*s\033[K", terminal.ws_col - 1, line);
    fflush(stderr);
    free(line);
}

void journal_record(journal *log, const picture *item, size_t frames) {
    jp_status status = status_to_tell(item);
    log->done++;
    log->left_alone += item->file->skip != SKIP_NOT;
    log->errors += status < 0;
    log->warnings += status == JP_WARNING;
    if (item->status >= 0 || item->keeps_output) {
        log->by_route[item->route]++;
        log->frames += frames;
        log->pixels += frames * item->pixels;
    }
    if (status != JP_OK || log->report == stdout) erase_bar(log);
    if (status != JP_OK) {
        print_problem(log->problems, item->file->path, status, item->message);
        fflush(log->problems);
    }
    if (log->report) report_picture(log, item);
    draw_bar(log);
}

void journal_record_frame(journal *log, const picture *frame) {
    char *place = new_string("%s: frame %ju", frame->file->path, (uintmax_t)frame->number);
    erase_bar(log);
    print_problem(log->problems, place, frame->status, frame->message);
    free(place);
}

static void print_routes(const journal *log) {
    const char *separator = "; routes: ";
    for (int route = JP_ROUTE_GPU; route < ROUTE_COUNT; route++) {
        if (log->by_route[route] == 0) continue;
        fprintf(stderr, "%s%zu %s", separator, log->by_route[route],
                jp_route_name((jp_route)route));
        separator = ", ";
    }
}

void journal_summarize(journal *log) {
    erase_bar(log);
    if (log->call->quiet) return;
    size_t good = log->done - log->errors - log->left_alone, skipped = log->inputs->skipped;
    double seconds = seconds_now() - log->started;
    fprintf(stderr, "%s %zu of %zu image%s in %.2f s on %s (%.1f images/s, %.1f MP/s)", log->verb,
            good, log->inputs->count, plural(log->inputs->count), seconds, log->device,
            (double)log->frames / seconds, (double)log->pixels * 1e-6 / seconds);
    print_routes(log);
    if (log->inputs->wanted != WANT_PICTURES)
        fprintf(stderr, "; %zu frame%s", log->frames, plural(log->frames));
    if (log->left_alone) fprintf(stderr, "; %zu left alone", log->left_alone);
    if (log->warnings) fprintf(stderr, "; %zu warning%s", log->warnings, plural(log->warnings));
    if (log->errors) fprintf(stderr, "; %zu failed", log->errors);
    if (skipped) fprintf(stderr, "; %zu other file%s skipped", skipped, plural(skipped));
    fputc('\n', stderr);
}

bool journal_close(journal *log) {
    if (log->report && log->report != stdout && fclose(log->report) != 0) log->report_error = errno;
    if (log->report_error)
        complain("cannot write the report %s: %s", log->call->report, strerror(log->report_error));
    return !log->report_error;
}
