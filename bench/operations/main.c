/* jetpeg-bench-operations: times each primitive on each device, beside NPP where there is one. */
#include <fnmatch.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "arguments.h"
#include "workload.h"

static const primitive *const TABLES[] = {resize_primitives, warp_primitives, pixel_primitives};

static const char HELP[] =
    "usage: jetpeg-bench-operations [OPTION]... DEVICE...\n"
    "\n"
    "Prints microseconds for each 1080p image of a batch, by the wall clock, on devices such as\n"
    "cuda, opencl and cpu. On cuda, NPP is timed on the same images if the build has it. The\n"
    "timed pixels are compared with the CPU back end's; a difference gives exit status 1.\n"
    "\n"
    "  --rows PATTERN   only rows whose names match a shell pattern, such as 'rotate*'\n"
    "  --batch N        images a call, 1 to 64 (default 64)\n"
    "  --threads N      host threads (default: one a core)\n"
    "  --seconds S      least duration of each of five repeats (default 0.01)\n";

static const struct option FLAGS[] = {
    {"rows", required_argument, NULL, 'r'},    {"batch", required_argument, NULL, 'b'},
    {"threads", required_argument, NULL, 't'}, {"seconds", required_argument, NULL, 's'},
    {"help", no_argument, NULL, 'h'},          {0}};

typedef struct {
    const char *rows;
    size_t batch;
    uint32_t threads;
    double seconds;
} settings;

static settings parse_settings(int argc, char **argv) {
    settings chosen = {.rows = "*", .batch = MAX_BATCH, .seconds = 0.01};
    for (int code; (code = getopt_long(argc, argv, "h", FLAGS, NULL)) != -1;) {
        switch (code) {
        case 'r': chosen.rows = optarg; break;
        case 'b': chosen.batch = parse_count("batch", optarg, MAX_BATCH); break;
        case 't': chosen.threads = (uint32_t)parse_count("threads", optarg, 256); break;
        case 's': chosen.seconds = parse_seconds(optarg); break;
        case 'h': fputs(HELP, stdout); exit(EXIT_SUCCESS);
        default: die(EXIT_USAGE, "see --help");
        }
    }
    if (optind == argc) die(EXIT_USAGE, "name at least one device; see --help");
    return chosen;
}

static jp_context *open_context(const char *device, const settings *chosen) {
    const jp_context_options options = {
        .struct_size = sizeof options, .device = device, .threads = chosen->threads};
    jp_context *context = NULL;
    require(jp_context_create(&options, &context));
    return context;
}

/* Zero if NPP has no such call. */
static double time_npp(const workload *work, double seconds) {
    workload_call *calls[] = {work->primitive->npp, work->primitive->npp_batched};
    double best = 0;
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        const double time = calls[i] ? workload_time(work, calls[i], seconds) : 0;
        if (time > 0 && (best == 0 || time < best)) best = time;
    }
    return best;
}

static bool run_row(const primitive *row, jp_context *context, jp_context *cpu,
                    const settings *chosen) {
    workload *reference = workload_create(row, cpu, 1);
    workload *work = workload_create(row, context, chosen->batch);
    require(row->run(reference));
    const double own = workload_time(work, row->run, chosen->seconds);
    const bool right = workload_matches(work, reference);
    const bool on_cuda = jp_context_device(context)->backend == JP_BACKEND_CUDA;
    const double npp = on_cuda ? time_npp(work, chosen->seconds) : 0;
    printf("%-44s", row->name);
    right ? printf(" %9.2f", own) : printf(" %9s", "wrong");
    if (right && npp > 0) printf(" %9.2f %7.2fx", npp, npp / own);
    putchar('\n');
    fflush(stdout);
    workload_destroy(work);
    workload_destroy(reference);
    return right;
}

static bool run_device(const char *id, jp_context *cpu, const settings *chosen) {
    jp_context *context = open_context(id, chosen);
    const jp_device_info *device = jp_context_device(context);
    printf("%s: %s, batches of %zu\n%-44s %9s %9s %8s\n", device->id, device->name, chosen->batch,
           "microseconds an image", "jetpeg", "NPP", "ratio");
    size_t rows = 0, right = 0;
    for (size_t i = 0; i < COUNT_OF(TABLES); i++) {
        for (const primitive *row = TABLES[i]; row->name; row++) {
            if (fnmatch(chosen->rows, row->name, 0)) continue;
            rows++;
            right += run_row(row, context, cpu, chosen);
        }
    }
    jp_context_destroy(context);
    if (!rows) die(EXIT_USAGE, "no row matches '%s'", chosen->rows);
    return right == rows;
}

int main(int argc, char **argv) {
    const settings chosen = parse_settings(argc, argv);
    jp_context *cpu = open_context("cpu", &chosen);
    bool passed = true;
    for (int i = optind; i < argc; i++) passed &= run_device(argv[i], cpu, &chosen);
    jp_context_destroy(cpu);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
