/* Reading the command line. */
#include "options.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "arguments.h"
#include "machine.h"

enum { DEFAULT_HOST_THREADS = 16, MAX_THREADS = 256, MAX_FIXED_BATCH = 65536 };
enum {
    DEFAULT_ROWS = ROW_BIT(ROW_BEST) | ROW_BIT(ROW_ONE_THREAD) | ROW_BIT(ROW_PINNED) |
                   ROW_BIT(ROW_LATENCY) | ROW_BIT(ROW_MEMORY)
};

const char *const row_names[ROW_KINDS] = {"best",    "one-thread", "two-threads", "pinned",
                                          "latency", "singles",    "requests",    "batches",
                                          "memory",  "start-up",   "matrix"};

static const char HELP[] =
    "usage: jetpeg-bench [OPTION]... FOLDER...\n"
    "\n"
    "Times jetpeg and its peers from JPEG bytes in pageable memory to RGB on the device, and\n"
    "checks the timed pixels against libjpeg-turbo's. Each folder is a set; a large one is\n"
    "sampled. Each side gets a short trial of several configurations, then repeats of its best.\n"
    "Each line is printed as it is measured, with the host's CPU time for an image.\n"
    "\n"
    "  --only SIDE,...     jetpeg: cuda, opencl, cpu, and hardware for that route in the matrix\n"
    "                      row; libjpeg-turbo: turbo; and if built with nvJPEG: nvjpeg-decode,\n"
    "                      nvjpeg-gpu-hybrid, nvjpeg-hardware, or nvjpeg for all three\n"
    "                      (default: every side that works here)\n"
    "  --rows ROW,...      or all (default: the first five; only best with --threads or --batch)\n"
    "        best          the highest rate\n"
    "        one-thread    the rate with one calling thread\n"
    "        pinned        the rate from input in pinned memory\n"
    "        latency       one image alone\n"
    "        memory        device memory for one batch, beyond the outputs\n"
    "        singles       the highest rate from threads that decode one file a call\n"
    "        requests      the rate of one thread that keeps 256 requests of one file in work\n"
    "        batches       the rate of one thread with batches of 256\n"
    "        two-threads   the rate with two host threads, callers and the library's together\n"
    "        start-up      from starting a process to its first image\n"
    "        matrix        how much decoding at --pace slows a matrix product beside it\n"
    "  --threads N         calling threads of the GPU sides, instead of a search\n"
    "  --batch N           images a call, instead of a search, and instead of those 256\n"
    "  --host-threads N    threads of jetpeg's contexts and of libjpeg-turbo, and the most that\n"
    "                      a search tries (default: one a core, up to 16)\n"
    "  --memory-budget MiB of jetpeg's contexts (default: the library's)\n"
    "  --output-limit MB   skip configurations with more output (default: a third of the device)\n"
    "  --pace N            images a second to aim at in the matrix row (default 10000)\n"
    "  --seconds S         least duration of a repeat (default 0.1)\n"
    "  --repeats N         repeats to take the median of (default 3)\n"
    "  --json FILE         write the full report; with -, to stdout, and the table to stderr\n"
    "  --verbose           print every measurement to stderr as it ends\n"
    "\n"
    "Exit status: 1 if jetpeg failed or gave wrong pixels, or a side named by --only is absent;\n"
    "2 for a wrong call.\n"
    "\n"
    "  bench/make_sets.py sets && jetpeg-bench --json report.json sets/*/\n"
    "  jetpeg-bench --only cuda,opencl --threads 1 --batch 256 --verbose photos\n";

static const struct option FLAGS[] = {
    {"only", required_argument, NULL, 'o'},
    {"rows", required_argument, NULL, 'w'},
    {"threads", required_argument, NULL, 't'},
    {"batch", required_argument, NULL, 'b'},
    {"host-threads", required_argument, NULL, 'T'},
    {"memory-budget", required_argument, NULL, 'm'},
    {"output-limit", required_argument, NULL, 'l'},
    {"pace", required_argument, NULL, 'p'},
    {"seconds", required_argument, NULL, 's'},
    {"repeats", required_argument, NULL, 'r'},
    {"json", required_argument, NULL, 'j'},
    {"verbose", no_argument, NULL, 'v'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

/* A word picks the name that it equals, and those that go on after it with a hyphen.
 * "all" picks every name. */
static void pick(const char *what, char *list, const char *const *names, size_t count,
                 bool *picked) {
    for (const char *word = strsep(&list, ","); word; word = strsep(&list, ",")) {
        const size_t length = strlen(word);
        const bool all = strcmp(word, "all") == 0;
        bool known = false;
        for (size_t i = 0; i < count; i++) {
            const bool begins = strncmp(names[i], word, length) == 0;
            if (all || (begins && (names[i][length] == '\0' || names[i][length] == '-'))) {
                known = picked[i] = true;
            }
        }
        if (!known) die(EXIT_USAGE, "this build has no %s '%s'; see --help", what, word);
    }
}

static void pick_sides(options *chosen, char *list) {
    const char *names[MAX_SIDES];
    size_t count = 0;
    for (; all_sides[count]; count++) names[count] = all_sides[count]->name;
    pick("side", list, names, count, chosen->sides);
    chosen->sides_named = true;
}

static void apply_flag(options *chosen, int code, const char *flag) {
    switch (code) {
    case 'o': pick_sides(chosen, optarg); break;
    case 'w': pick("row", optarg, row_names, ROW_KINDS, chosen->rows); break;
    case 't': chosen->threads = parse_count(flag, optarg, MAX_THREADS); break;
    case 'b': chosen->batch = parse_count(flag, optarg, MAX_FIXED_BATCH); break;
    case 'T': chosen->host_threads = parse_count(flag, optarg, MAX_THREADS); break;
    case 'm': chosen->memory_budget = parse_memory_budget(optarg); break;
    case 'l': chosen->output_megabytes = parse_count(flag, optarg, INT32_MAX); break;
    case 'p': chosen->pace = parse_count(flag, optarg, INT32_MAX); break;
    case 's': chosen->seconds = parse_seconds(optarg); break;
    case 'r': chosen->repeats = parse_count(flag, optarg, MAX_REPEATS); break;
    case 'j': chosen->json_path = optarg; break;
    case 'v': chosen->verbose = true; break;
    case 'h': fputs(HELP, stdout); exit(EXIT_SUCCESS);
    default: die(EXIT_USAGE, "see --help");
    }
}

static void fill_defaults(options *chosen) {
    for (size_t i = 0; all_sides[i] && !chosen->sides_named; i++) chosen->sides[i] = true;
    for (size_t i = 0; i < ROW_KINDS; i++) {
        if (chosen->rows[i]) return;
    }
    const bool fixed = chosen->threads || chosen->batch;
    const unsigned rows = fixed ? ROW_BIT(ROW_BEST) : DEFAULT_ROWS;
    for (size_t i = 0; i < ROW_KINDS; i++) chosen->rows[i] = rows & ROW_BIT(i);
}

options parse_options(int argc, char **argv) {
    options chosen = {.host_threads = smaller(machine_cores(), DEFAULT_HOST_THREADS),
                      .pace = 10000,
                      .repeats = 3,
                      .seconds = 0.1};
    int code = 0, index = 0;
    while ((code = getopt_long(argc, argv, "h", FLAGS, &index)) != -1) {
        apply_flag(&chosen, code, FLAGS[index].name);
    }
    if (optind == argc) die(EXIT_USAGE, "name at least one folder of JPEG files; see --help");
    chosen.folders = argv + optind;
    chosen.folder_count = (size_t)(argc - optind);
    /* A mistyped folder should not show only after minutes of timing the others. */
    for (int i = optind; i < argc; i++) {
        if (access(argv[i], R_OK)) die(EXIT_USAGE, "%s: %s", argv[i], strerror(errno));
    }
    fill_defaults(&chosen);
    return chosen;
}
