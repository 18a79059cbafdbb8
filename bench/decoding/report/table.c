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

void table_begin_set(FILE *out, const photo_set *set) {
    const set_summary *summary = &set->summary;
    fprintf(out, "\n%s: %zu of %zu files, mean %.1f kB and %.3f megapixels\n", summary->name,
            set->count, summary->files_found, (double)summary->mean_size / 1e3,
            (double)summary->mean_pixels / 1e6);
    fprintf(out, "  %-11s  %-17s %7s %6s  %11s%10s%14s%7s  %s\n", "row", "side", "threads", "batch",
            "result", "vs peer", "CPU us/image", "cores", "pixels");
    fflush(out);
}

static void print_memory(FILE *out, const side *which, const memory_use *use) {
    fprintf(out, "%8.1f MB", (double)use->device_bytes / MEGABYTE);
    if (is_jetpeg(which)) {
        fprintf(out, "  %" PRIu64 " allocations in a warm call", use->warm_allocations);
    }
}

static void print_findings(FILE *out, const findings *found) {
    if (found->worst_error) {
        fprintf(out, "  off by up to %zu", found->worst_error);
    } else {
        fputs("  exact", out);
    }
    const char *separator = "; routes:";
    for (size_t route = 0; route < ROUTES; route++) {
        if (!found->by_route[route]) continue;
        fprintf(out, "%s %zu %s", separator, found->by_route[route],
                jp_route_name((jp_route)route));
        separator = ",";
    }
}

static void print_calls(FILE *out, const measurement *done, row_kind kind) {
    const grouping *groups = &done->findings.grouping;
    if (kind == ROW_LATENCY) fprintf(out, "; %.0f/s", done->rate);
    if (has_latency(kind)) fprintf(out, "; 99%% within %.3f ms", done->call_p99_seconds * 1e3);
    if (done->config.in_work) fprintf(out, "; %zu in work", done->config.in_work);
    if (!groups->merged_parts) return;
    fprintf(out, "; %.1f images a part, %.0f%% of parts merged",
            (double)groups->images / (double)groups->parts,
            100 * (double)groups->merged_parts / (double)groups->parts);
}

static void print_speed(FILE *out, const set_results *results, const side_results *own,
                        row_kind kind) {
    const double rate = own->rows[kind].measurement.rate, cpu = cpu_microseconds(own, kind);
    const double ratio = is_jetpeg(own->side) ? ratio_to_best_peer(results, own, kind) : 0;
    if (is_duration(kind)) {
        fprintf(out, "%8.3f ms", 1e3 / rate);
    } else {
        fprintf(out, "%9.*f/s", rate < 100, rate);
    }
    if (ratio > 0) {
        fprintf(out, "%9.2fx", ratio);
    } else {
        fprintf(out, "%10s", "-");
    }
    if (cpu > 0) {
        fprintf(out, "%14.1f%7.1f", cpu, cpu * rate / 1e6);
    } else {
        fprintf(out, "%14s%7s", "-", "-");
    }
}

static void print_product(FILE *out, const row *line) {
    const product_speeds *speeds = &line->product;
    fprintf(
        out,
        "\n%15sthe product is %.1f%% slower, %.2f us an image: %.1f GFLOP/s; alone %.1f before, "
        "%.1f after",
        "", product_slowdown(line) * 100, product_microseconds(line), speeds->beside / 1e9,
        speeds->before / 1e9, speeds->after / 1e9);
}

void table_row(FILE *out, const set_results *results, const side_results *own, row_kind kind) {
    const row *line = &own->rows[kind];
    const measurement *done = &line->measurement;
    fprintf(out, "  %-11s  %-17s %7zu %6zu  ", row_names[kind], own->side->name,
            done->config.threads, done->config.batch);
    if (done->verdict.outcome != OUTCOME_OK) {
        fprintf(out, "%s: %s", outcome_name(done->verdict.outcome), done->verdict.reason);
    } else if (kind == ROW_MEMORY) {
        print_memory(out, own->side, &line->memory);
    } else {
        print_speed(out, results, own, kind);
        print_findings(out, &done->findings);
        print_calls(out, done, kind);
        if (kind == ROW_MATRIX) print_product(out, line);
    }
    fputc('\n', out);
    fflush(out);
}

/* A side that lost a configuration may not have been at its best, so the reader must know. */
static void print_failed_trials(FILE *out, const side *which, const search *tried) {
    const measurement *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < tried->count; i++) {
        if (tried->trials[i].verdict.outcome < OUTCOME_FAILED) continue;
        if (!count++) first = &tried->trials[i];
    }
    if (!first) return;
    fprintf(out, "  %s failed %zu of %zu trials, first with threads %zu and batch %zu: %s\n",
            which->name, count, tried->count, first->config.threads, first->config.batch,
            first->verdict.reason);
}

static void print_comparison(FILE *out, const set_results *results, const side *own,
                             const side *other) {
    const double ratio = ratio_of_best_rows(results, own, other);
    if (ratio > 0) fprintf(out, "  %s / %s: %.2fx\n", own->name, other->name, ratio);
}

void table_end_set(FILE *out, const set_results *results) {
    const side_results *peer = best_peer(results, ROW_BEST);
    if (peer) fprintf(out, "  best peer: %s\n", peer->side->name);
    print_comparison(out, results, &jetpeg_opencl_side, &jetpeg_cuda_side);
    print_comparison(out, results, &jetpeg_cpu_side, &turbo_side);
    for (const side_results *own = results->sides; own < results->sides + MAX_SIDES; own++) {
        print_failed_trials(out, own->side, &own->search);
        print_failed_trials(out, own->side, &own->two_thread_search);
        print_failed_trials(out, own->side, &own->singles_search);
    }
    fflush(out);
}

void table_end(FILE *out, bool passed, double seconds) {
    fprintf(out, "\n%s in %.1f s\n", passed ? "Passed" : "FAILED", seconds);
}
