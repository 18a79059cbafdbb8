/* jetpeg-bench: opens the sides, measures each on every set, and reports. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "report/report.h"
#include "rows.h"
#include "start_up.h"

static bool has_chosen_row(const side *which, const options *chosen) {
    for (row_kind kind = ROW_BEST; kind < ROW_KINDS; kind++) {
        if (chosen->rows[kind] && has_row(which, kind)) return true;
    }
    return false;
}

/* Returns whether every side that was asked for by name is there. */
static bool open_sides(const options *chosen, entrant entrants[MAX_SIDES]) {
    bool all_open = true, any_chosen = false;
    for (size_t i = 0; all_sides[i]; i++) {
        const side *which = all_sides[i];
        if (!chosen->sides[i] || !has_chosen_row(which, chosen)) continue;
        any_chosen = true;
        entrant *one = &entrants[i];
        one->job = (decode_job){.side = which,
                                .host_threads = chosen->host_threads,
                                .memory_budget = chosen->memory_budget};
        if (!which->open || which->open(&one->job, &one->verdict)) {
            which->describe(&one->job, one->description);
        } else {
            all_open = false;
        }
    }
    if (!any_chosen) die(EXIT_USAGE, "none of these sides has any of these rows; see --help");
    return all_open || !chosen->sides_named;
}

static void close_sides(const entrant entrants[MAX_SIDES]) {
    for (size_t i = 0; i < MAX_SIDES; i++) {
        if (entrants[i].job.handle) entrants[i].job.side->close(entrants[i].job.handle);
    }
}

static void run_row(row_kind kind, const options *chosen, const entrant entrants[MAX_SIDES],
                    set_results *results, FILE *table) {
    for (size_t i = 0; i < MAX_SIDES; i++) {
        decode_job job = entrants[i].job;
        if (!job.side || entrants[i].verdict.outcome != OUTCOME_OK) continue;
        if (!has_row(job.side, kind)) continue;
        job.set = results->set;
        measure_row(&job, chosen, kind, results, &results->sides[i]);
        table_row(table, results, &results->sides[i], kind);
    }
}

static bool run_set(const char *folder, const options *chosen, const entrant entrants[MAX_SIDES],
                    FILE *table, json *document) {
    photo_set set = set_load(folder);
    set_results *results = allocate(1, sizeof *results);
    results->set = &set;
    table_begin_set(table, &set);
    for (row_kind kind = ROW_BEST; kind < ROW_KINDS; kind++) {
        if (chosen->rows[kind]) run_row(kind, chosen, entrants, results, table);
    }
    table_end_set(table, results);
    if (document->file) document_set(document, results);
    const bool passed = results_pass(results);
    free(results);
    set_free(&set);
    return passed;
}

static FILE *open_document(const char *path) {
    if (!path) return NULL;
    FILE *file = strcmp(path, "-") == 0 ? stdout : fopen(path, "w");
    if (!file) die(EXIT_USAGE, "%s: %s", path, strerror(errno));
    return file;
}

int main(int argc, char **argv) {
    serve_start_up(argc, argv);
    const double began = seconds_now();
    const options chosen = parse_options(argc, argv);
    json document = {.file = open_document(chosen.json_path)};
    FILE *table = document.file == stdout ? stderr : stdout;
    entrant entrants[MAX_SIDES] = {0};

    bool passed = open_sides(&chosen, entrants);
    table_begin(table, &chosen, entrants);
    if (document.file) document_begin(&document, &chosen, entrants);
    for (size_t i = 0; i < chosen.folder_count; i++) {
        passed &= run_set(chosen.folders[i], &chosen, entrants, table, &document);
    }
    close_sides(entrants);

    const double seconds = seconds_now() - began;
    table_end(table, passed, seconds);
    if (document.file) {
        document_end(&document, passed, seconds);
        if (ferror(document.file) || fclose(document.file)) {
            die(EXIT_FAILURE, "cannot write %s", chosen.json_path);
        }
    }
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
