/* The report as a table. */
#include <inttypes.h>

#include "machine.h"
#include "report.h"

void table_begin(FILE *out, const options *chosen, const entrant entrants[MAX_SIDES]) {
    char processor[TEXT_SIZE];
    machine_processor(processor);
    fprintf(out, "%-18s %s, %zu threads\n", "host", processor, chosen->host_threads);
    for (size_t i = 0; i < MAX_SIDES; i++) {
        const entrant *one = &entrants[i];
        if (!one->job.side) continue;
        if (one->verdict.outcome == OUTCOME_OK) {
            fprintf(out, "%-18s %s\n", one->job.side->name, one->description);
        } else {
            fprintf(out, "%-18s absent: %s\n", one->job.side->name, one->verdict.reason);
        }
    }
    fflush(out);
}

static void print_memory(FILE *out, const side *which, const row *line) {
    fprintf(out, "%8.1f MB", (double)line->device_bytes / MEGABYTE);
    if (is_jetpeg(which)) {
        fprintf(out, "%10s  %" PRIu64 " allocations in a warm call", "", line->warm_allocations);
    }
}

static void print_findings(FILE *out, const side *which, const findings *found) {
    if (found->worst_error) {
        fprintf(out, "  off by up to %zu", found->worst_error);
    } else {
        fputs("  exact", out);
    }
    if (is_jetpeg(which)) {
        fprintf(out, "; routes: %zu gpu, %zu cpu", found->gpu_route, found->cpu_route);
    }
}

static void print_speed(FILE *out, row_kind kind, double rate, double ratio) {
    if (kind == ROW_LATENCY) {
        fprintf(out, "%8.3f ms", 1e3 / rate);
    } else {
        fprintf(out, "%9.*f/s", rate < 100, rate);
    }
    if (ratio > 0) {
        fprintf(out, "%9.2fx", ratio);
    } else {
        fprintf(out, "%10s", "-");
    }
}

static void print_row(FILE *out, const set_results *results, const side_results *own,
                      row_kind kind) {
    const measurement *done = &own->rows[kind].measurement;
    fprintf(out, "  %-10s  %-17s %7zu %6zu  ", row_names[kind], own->side->name,
            done->config.threads, done->config.batch);
    if (done->verdict.outcome != OUTCOME_OK) {
        fprintf(out, "%s: %s", outcome_name(done->verdict.outcome), done->verdict.reason);
    } else if (kind == ROW_MEMORY) {
        print_memory(out, own->side, &own->rows[kind]);
    } else {
        print_speed(out, kind, done->rate, ratio_to_best_peer(results, own, kind));
        print_findings(out, own->side, &done->findings);
    }
    fputc('\n', out);
}

/* A side that lost a configuration may not have been at its best, so the reader must know. */
static void print_failed_trials(FILE *out, const side_results *own) {
    const measurement *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < own->trial_count; i++) {
        if (own->trials[i].verdict.outcome < OUTCOME_FAILED) continue;
        if (!count++) first = &own->trials[i];
    }
    if (!first) return;
    fprintf(out, "  %s failed %zu of %zu trials, first with threads %zu and batch %zu: %s\n",
            own->side->name, count, own->trial_count, first->config.threads, first->config.batch,
            first->verdict.reason);
}

static void print_comparison(FILE *out, const set_results *results, const side *own,
                             const side *other) {
    const double ratio = ratio_of_best_rows(results, own, other);
    if (ratio > 0) fprintf(out, "  %s / %s: %.2fx\n", own->name, other->name, ratio);
}

void table_set(FILE *out, const set_results *results) {
    const set_summary *summary = &results->set->summary;
    fprintf(out, "\n%s: %zu of %zu files, mean %.1f kB and %.3f megapixels\n", summary->name,
            results->set->count, summary->files_found, (double)summary->mean_size / 1e3,
            (double)summary->mean_pixels / 1e6);
    fprintf(out, "  %-10s  %-17s %7s %6s  %11s%10s  %s\n", "row", "side", "threads", "batch",
            "result", "vs peer", "pixels");
    for (row_kind kind = ROW_BEST; kind < ROW_KINDS; kind++) {
        for (size_t i = 0; i < MAX_SIDES; i++) {
            const side_results *own = &results->sides[i];
            if (own->rows[kind].present) print_row(out, results, own, kind);
        }
    }
    const side_results *peer = best_peer(results, ROW_BEST);
    if (peer) fprintf(out, "  best peer: %s\n", peer->side->name);
    print_comparison(out, results, &jetpeg_opencl_side, &jetpeg_cuda_side);
    print_comparison(out, results, &jetpeg_cpu_side, &turbo_side);
    for (size_t i = 0; i < MAX_SIDES; i++) print_failed_trials(out, &results->sides[i]);
    fflush(out);
}

void table_end(FILE *out, bool passed, double seconds) {
    fprintf(out, "\n%s in %.1f s\n", passed ? "Passed" : "FAILED", seconds);
}
