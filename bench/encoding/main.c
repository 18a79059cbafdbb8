/* jetpeg-bench-encoding: times jp_encode beside nvJPEG and libjpeg-turbo, each at its best. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "arguments.h"
#include "encoder.h"
#include "machine.h"

enum { MAX_THREADS = 16, MAX_BATCH = 1024, BATCH_PIXELS = 256 << 20, REPEATS = 3, MAX_DEVICES = 8 };

static const char HELP[] =
    "usage: jetpeg-bench-encoding [OPTION]... FOLDER...\n"
    "\n"
    "Encodes each folder's pictures at quality 90 and 4:2:0, from RGB in the device's memory to\n"
    "files in ordinary memory: with standard tables, with optimised ones, and as progressive\n"
    "files. Prints each encoder's best median rate over thread counts and batch sizes, and its\n"
    "rate on one image at a time. The timed files are checked; a wrong one gives exit status 1.\n"
    "\n"
    "  --coding NAME       only standard, optimised or progressive; may be repeated\n"
    "  --device ID         such as cuda, opencl or cpu; may be repeated (default auto). nvJPEG is\n"
    "                      timed beside cuda:0 if the build has it, and libjpeg-turbo beside cpu\n"
    "  --memory-budget MiB of jetpeg's contexts (default: the library's)\n"
    "  --no-peers          only jetpeg\n"
    "  --nvjpeg-threads N  the most to try, up to 16 (default 4: with 8 or more, nvJPEG 13.0's\n"
    "                      encoder has deadlocked in the driver)\n"
    "  --seconds S         least duration of each of three repeats (default 0.1)\n"
    "  --verbose           every configuration's rate, on stderr\n";

static const char *const CODING_NAMES[CODING_COUNT] = {"standard", "optimised", "progressive"};

static const struct option FLAGS[] = {{"coding", required_argument, NULL, 'c'},
                                      {"device", required_argument, NULL, 'd'},
                                      {"memory-budget", required_argument, NULL, 'm'},
                                      {"no-peers", no_argument, NULL, 'n'},
                                      {"seconds", required_argument, NULL, 's'},
                                      {"verbose", no_argument, NULL, 'v'},
                                      {"help", no_argument, NULL, 'h'},
                                      {"nvjpeg-threads", required_argument, NULL, 't'},
                                      {0}};

typedef struct {
    const char *devices[MAX_DEVICES];
    size_t device_count, nvjpeg_threads;
    uint64_t memory_budget;
    unsigned codings; /* a bit for each */
    bool no_peers, verbose;
    double seconds;
} settings;

static coding parse_coding(const char *name) {
    for (coding kind = 0; kind < CODING_COUNT; kind++) {
        if (!strcmp(name, CODING_NAMES[kind])) return kind;
    }
    die(EXIT_USAGE, "--coding takes standard, optimised or progressive");
}

static settings parse_settings(int argc, char **argv) {
    settings chosen = {.nvjpeg_threads = 4, .seconds = 0.1};
    for (int code; (code = getopt_long(argc, argv, "h", FLAGS, NULL)) != -1;) {
        if (code == 'd' && chosen.device_count == MAX_DEVICES) die(EXIT_USAGE, "too many devices");
        switch (code) {
        case 'c': chosen.codings |= 1u << parse_coding(optarg); break;
        case 'd': chosen.devices[chosen.device_count++] = optarg; break;
        case 'm': chosen.memory_budget = parse_memory_budget(optarg); break;
        case 'n': chosen.no_peers = true; break;
        case 's': chosen.seconds = parse_seconds(optarg); break;
        case 't': chosen.nvjpeg_threads = parse_count("nvjpeg-threads", optarg, MAX_THREADS); break;
        case 'v': chosen.verbose = true; break;
        case 'h': fputs(HELP, stdout); exit(EXIT_SUCCESS);
        default: die(EXIT_USAGE, "see --help");
        }
    }
    if (optind == argc) die(EXIT_USAGE, "name at least one folder; see --help");
    if (!chosen.device_count) chosen.devices[chosen.device_count++] = "auto";
    if (!chosen.codings) chosen.codings = ~0u;
    return chosen;
}

/* All threads together go through the set a whole number of times, or nearly so. */
static measurement time_config(encoding_job *job, size_t threads, size_t batch,
                               const settings *chosen) {
    const config setup = {.threads = threads,
                          .batch = batch,
                          .slots = round_up(divide_up(job->set->count, threads), batch)};
    const schedule plan = {.warm_up_calls = 2,
                           .calls = 1,
                           .seconds = chosen->seconds,
                           .repeats = REPEATS,
                           .check = true};
    measurement timed = {0};
    if (job->encoder->open && !job->encoder->open(job, &timed.verdict)) return timed;
    timed = measure(&encoding_task, job, setup, plan);
    if (job->encoder->close) job->encoder->close(job);
    if (chosen->verbose) {
        fprintf(stderr, "    %s, %zu x %zu: %.0f, in %.1f s\n", job->encoder->name, threads, batch,
                timed.rate, timed.wall_seconds);
    }
    return timed;
}

typedef struct {
    measurement alone, best; /* a failure of any configuration is the best's verdict */
} standing;

static standing find_best(encoding_job *job, const settings *chosen) {
    const encoder *side = job->encoder;
    const bool is_gpu = jp_context_device(job->context)->is_gpu;
    const size_t cores = smaller(machine_cores(), MAX_THREADS);
    const size_t peer_threads = is_gpu ? smaller(cores, chosen->nvjpeg_threads) : cores;
    const size_t most_threads = !side->batches ? peer_threads : is_gpu ? smaller(cores, 2) : 1;
    const size_t full = larger(smaller(BATCH_PIXELS / job->set->summary.mean_pixels, MAX_BATCH), 1);
    standing found = {0};
    found.best = found.alone = time_config(job, 1, 1, chosen);
    for (size_t threads = side->batches ? 1 : 2;
         threads <= most_threads && found.best.verdict.outcome == OUTCOME_OK; threads *= 2) {
        const size_t batch = !side->batches ? 1 : is_gpu ? full : smaller(full, 4 * cores);
        const measurement timed = time_config(job, threads, batch, chosen);
        if (timed.verdict.outcome != OUTCOME_OK || timed.rate > found.best.rate) found.best = timed;
    }
    return found;
}

/* Returns the best rate, or 0 for a failure. */
static double run_row(encoding_job job, const encoder *side, double peer_rate,
                      const settings *chosen) {
    job.encoder = side;
    const standing found = find_best(&job, chosen);
    const measurement *best = &found.best;
    printf("  %-11s %-14s %-9s", CODING_NAMES[job.coding], side->name,
           jp_context_device(job.context)->id);
    if (best->verdict.outcome != OUTCOME_OK) {
        printf(" %s: %s\n", outcome_name(best->verdict.outcome), best->verdict.reason);
        return 0;
    }
    printf(" %10.0f %10.0f %7zu %5zu", found.alone.rate, best->rate, best->config.threads,
           best->config.batch);
    if (peer_rate > 0) printf(" %7.2fx", best->rate / peer_rate);
    putchar('\n');
    fflush(stdout);
    return best->rate;
}

static const encoder *peer_on(const jp_device_info *device) {
#ifdef BENCH_NVJPEG
    if (!strcmp(device->id, "cuda:0")) return &nvjpeg_encoder;
#endif
    return device->backend == JP_BACKEND_CPU ? &turbo_encoder : NULL;
}

static bool run_device(encoding_job job, const char *id, const settings *chosen) {
    const jp_context_options options = {
        .struct_size = sizeof options, .device = id, .memory_budget = chosen->memory_budget};
    require(jp_context_create(&options, &job.context));
    const encoder *peer = chosen->no_peers ? NULL : peer_on(jp_context_device(job.context));
    const double peer_rate = peer ? run_row(job, peer, 0, chosen) : 0;
    const double own_rate = run_row(job, &jetpeg_encoder, peer_rate, chosen);
    jp_context_destroy(job.context);
    return own_rate > 0 && (!peer || peer_rate > 0);
}

static bool run_coding(const photo_set *set, coding kind, const settings *chosen) {
    jp_file *expected = allocate(set->count, sizeof *expected);
    for (size_t i = 0; i < set->count; i++) {
        const photo *picture = &set->photos[i];
        expected[i] = room_for(picture);
        turbo_encode(picture->rgb, picture->width, picture->height, kind, &expected[i]);
    }
    const encoding_job job = {.set = set, .expected = expected, .coding = kind};
    bool passed = true;
    for (size_t i = 0; i < chosen->device_count; i++) {
        passed &= run_device(job, chosen->devices[i], chosen);
    }
    for (size_t i = 0; i < set->count; i++) free(expected[i].data);
    free(expected);
    return passed;
}

int main(int argc, char **argv) {
    const settings chosen = parse_settings(argc, argv);
    bool passed = true;
    for (int i = optind; i < argc; i++) {
        photo_set set = set_load(argv[i]);
        printf("%s: %zu pictures of %.2f megapixels, in images a second\n", set.summary.name,
               set.count, (double)set.summary.mean_pixels / 1e6);
        printf("  %-11s %-14s %-9s %10s %10s %7s %5s %8s\n", "coding", "encoder", "device", "alone",
               "best", "threads", "batch", "to peer");
        for (coding kind = 0; kind < CODING_COUNT; kind++) {
            if (chosen.codings >> kind & 1) passed &= run_coding(&set, kind, &chosen);
        }
        set_free(&set);
    }
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
