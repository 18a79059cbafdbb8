/* jetpeg-bench: opens the sides, measures each on every set, and reports. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "report/report.h"
#include "rows.h"

/* Returns whether every side that was asked for by name is there. */
static bool open_sides(const options *chosen, entrant entrants[MAX_SIDES]) {
    bool all_open = true;
    for (size_t i = 0; all_sides[i]; i++) {
        if (!chosen->sides[i]) continue;
        entrant *one = &entrants[i];
        one->job = (decode_job){.side = all_sides[i], .host_threads = chosen->host_threads};
        all_open &= all_sides[i]->open(&one->job, one->description, &one->verdict);
    }
    return all_open || !chosen->sides_named;
}

static void close_sides(const entrant entrants[MAX_SIDES]) {
    for (size_t i = 0; i < MAX_SIDES; i++) {
        if (entrants[i].job.handle) entrants[i].job.side->close(entrants[i].job.handle);
    }
}

static bool run_set(const char *folder, const options *chosen, const entrant entrants[MAX_SIDES],
                    FILE *table, json *document) {
    photo_set set = set_load(folder);
    set_results *results = allocate(1, sizeof *results);
    results->set = &set;
    for (size_t i = 0; i < MAX_SIDES; i++) {
        if (!entrants[i].job.side || entrants[i].verdict.outcome != OUTCOME_OK) continue;
        decode_job job = entrants[i].job;
        job.set = &set;
        measure_rows(&job, chosen, &results->sides[i]);
    }
    table_set(table, results);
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
