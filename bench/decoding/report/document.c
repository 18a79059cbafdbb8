/* The JSON report: the machine, the settings, and every row and trial. */
#include <stdlib.h>
#include <sys/utsname.h>

#include <jetpeg.h>

#include "machine.h"
#include "reference.h"
#include "report.h"

static void write_verdict(json *out, const verdict *result) {
    json_string(out, "outcome", outcome_name(result->outcome));
    if (result->outcome != OUTCOME_OK) json_string(out, "reason", result->reason);
}

static void write_devices(json *out) {
    const size_t count = jp_list_devices(NULL, 0);
    jp_device_info *devices = allocate(count, sizeof *devices);
    jp_list_devices(devices, count);
    json_begin_array(out, "devices");
    for (size_t i = 0; i < count; i++) {
        json_begin_object(out, NULL);
        json_string(out, "id", devices[i].id);
        json_string(out, "name", devices[i].name);
        json_string(out, "platform", devices[i].platform);
        json_string(out, "driver", devices[i].driver);
        json_count(out, "memory_bytes", devices[i].memory);
        json_bool(out, "is_gpu", devices[i].is_gpu);
        json_end_object(out);
    }
    json_end_array(out);
    free(devices);
}

static void write_machine(json *out) {
    char processor[TEXT_SIZE];
    struct utsname host;
    machine_processor(processor);
    uname(&host);
    json_begin_object(out, "machine");
    json_string(out, "processor", processor);
    json_count(out, "cores", machine_cores());
    json_string(out, "architecture", host.machine);
    json_string(out, "system", host.sysname);
    json_string(out, "release", host.release);
    write_devices(out);
    json_end_object(out);
}

static void write_versions(json *out) {
    char reference[TEXT_SIZE];
    reference_describe(reference);
    json_begin_object(out, "versions");
    json_string(out, "jetpeg", jp_version());
    json_string(out, "reference", reference);
    json_string(out, "compiler", __VERSION__);
    json_end_object(out);
}

static void write_entrants(json *out, const entrant entrants[MAX_SIDES]) {
    json_begin_object(out, "sides");
    for (size_t i = 0; i < MAX_SIDES; i++) {
        const entrant *one = &entrants[i];
        if (!one->job.side) continue;
        json_begin_object(out, one->job.side->name);
        write_verdict(out, &one->verdict);
        if (one->verdict.outcome == OUTCOME_OK) json_string(out, "description", one->description);
        json_end_object(out);
    }
    json_end_object(out);
}

/* Makes a file whole for now, in case the run is killed. What comes next is longer than this
 * ending and overwrites it. stdout may be appended to, which would defeat that. */
static void flush_document(json out) {
    const long position = out.file == stdout ? -1 : ftell(out.file);
    if (position >= 0) {
        json_end_array(&out);
        json_end_object(&out);
        fseek(out.file, position, SEEK_SET);
    }
    fflush(out.file);
}

void document_begin(json *out, const options *chosen, const entrant entrants[MAX_SIDES]) {
    json_begin_object(out, NULL);
    write_machine(out);
    write_versions(out);
    json_begin_object(out, "settings");
    json_count(out, "host_threads", chosen->host_threads);
    json_measure(out, "output_limit_megabytes", (double)chosen->output_megabytes);
    json_measure(out, "memory_budget_mebibytes", (double)(chosen->memory_budget >> 20));
    json_count(out, "pace", chosen->pace);
    json_count(out, "repeats", chosen->repeats);
    json_measure(out, "seconds", chosen->seconds);
    json_end_object(out);
    write_entrants(out, entrants);
    json_begin_array(out, "sets");
    flush_document(*out);
}

static void write_attempt(json *out, const measurement *done) {
    json_count(out, "threads", done->config.threads);
    json_count(out, "batch", done->config.batch);
    if (done->config.in_work) json_count(out, "in_work", done->config.in_work);
    json_count(out, "outputs_held", done->config.threads * done->config.slots);
    write_verdict(out, &done->verdict);
    json_measure(out, "wall_seconds", done->wall_seconds);
}

static void write_speed(json *out, const side *which, const measurement *done) {
    json_measure(out, "images_per_second", done->rate);
    json_begin_array(out, "repeats");
    for (size_t i = 0; i < done->repeats; i++) json_measure(out, NULL, done->rates[i]);
    json_end_array(out);
    json_count(out, "images_checked", done->findings.images);
    json_count(out, "worst_error", done->findings.worst_error);
    if (!is_jetpeg(which)) return;
    json_count(out, "parts", done->findings.grouping.parts);
    json_count(out, "merged_parts", done->findings.grouping.merged_parts);
    json_begin_object(out, "routes");
    for (size_t route = JP_ROUTE_GPU; route < ROUTES; route++) {
        json_count(out, jp_route_name((jp_route)route), done->findings.by_route[route]);
    }
    json_end_object(out);
}

static void write_product(json *out, const row *line) {
    json_begin_object(out, "product");
    json_string(out, "description", line->product.description);
    json_measure(out, "flops_before", line->product.before);
    json_measure(out, "flops_beside", line->product.beside);
    json_measure(out, "flops_after", line->product.after);
    json_number(out, "slowdown", product_slowdown(line));
    json_number(out, "microseconds_per_image", product_microseconds(line));
    json_end_object(out);
}

static void write_row(json *out, const set_results *results, const side_results *own,
                      row_kind kind) {
    const row *line = &own->rows[kind];
    const bool ok = line->measurement.verdict.outcome == OUTCOME_OK;
    json_begin_object(out, row_names[kind]);
    write_attempt(out, &line->measurement);
    if (kind != ROW_MEMORY) {
        write_speed(out, own->side, &line->measurement);
        json_measure(out, "ratio_to_best_peer", ratio_to_best_peer(results, own, kind));
        json_measure(out, "cpu_microseconds_per_image", cpu_microseconds(own, kind));
    }
    if (ok && is_duration(kind)) json_measure(out, "milliseconds", 1e3 / line->measurement.rate);
    if (ok && has_latency(kind)) {
        json_measure(out, "p99_milliseconds", line->measurement.call_p99_seconds * 1e3);
    }
    if (ok && kind == ROW_MATRIX) write_product(out, line);
    if (ok && kind == ROW_MEMORY) {
        json_count(out, "device_bytes", line->memory.device_bytes);
        if (is_jetpeg(own->side))
            json_count(out, "warm_allocations", line->memory.warm_allocations);
    }
    json_end_object(out);
}

static void write_trials(json *out, const char *key, const search *tried) {
    json_begin_array(out, key);
    for (size_t i = 0; i < tried->count; i++) {
        json_begin_object(out, NULL);
        write_attempt(out, &tried->trials[i]);
        json_measure(out, "unchecked_images_per_second", tried->trials[i].rate);
        json_end_object(out);
    }
    json_end_array(out);
}

static void write_side(json *out, const set_results *results, const side_results *own) {
    json_begin_object(out, own->side->name);
    for (row_kind kind = ROW_BEST; kind < ROW_KINDS; kind++) {
        if (own->rows[kind].present) write_row(out, results, own, kind);
    }
    write_trials(out, "trials", &own->search);
    write_trials(out, "two_thread_trials", &own->two_thread_search);
    write_trials(out, "singles_trials", &own->singles_search);
    json_end_object(out);
}

static void write_comparisons(json *out, const set_results *results) {
    const side_results *peer = best_peer(results, ROW_BEST);
    const side_results *latency_peer = best_peer(results, ROW_LATENCY);
    json_string(out, "best_peer", peer ? peer->side->name : NULL);
    json_string(out, "best_latency_peer", latency_peer ? latency_peer->side->name : NULL);
    json_measure(out, "opencl_to_cuda",
                 ratio_of_best_rows(results, &jetpeg_opencl_side, &jetpeg_cuda_side));
    json_measure(out, "cpu_to_turbo", ratio_of_best_rows(results, &jetpeg_cpu_side, &turbo_side));
}

void document_set(json *out, const set_results *results) {
    const set_summary *summary = &results->set->summary;
    json_begin_object(out, NULL);
    json_string(out, "name", summary->name);
    json_string(out, "folder", summary->folder);
    json_count(out, "files_found", summary->files_found);
    json_count(out, "files_refused", summary->files_refused);
    json_count(out, "files_used", results->set->count);
    json_count(out, "mean_bytes", summary->mean_size);
    json_count(out, "mean_pixels", summary->mean_pixels);
    write_comparisons(out, results);
    json_begin_object(out, "sides");
    for (size_t i = 0; i < MAX_SIDES; i++) {
        if (results->sides[i].side) write_side(out, results, &results->sides[i]);
    }
    json_end_object(out);
    json_end_object(out);
    flush_document(*out);
}

void document_end(json *out, bool passed, double seconds) {
    json_end_array(out);
    json_bool(out, "passed", passed);
    json_measure(out, "wall_seconds", seconds);
    json_end_object(out);
}
