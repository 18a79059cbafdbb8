/* jetpeg-bench-lossless: times jp_lossless beside libjpeg-turbo, each at its best. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <turbojpeg.h>

#include "arguments.h"
#include "machine.h"
#include "set.h"
#include "timing.h"

enum { MAX_THREADS = 16, MAX_BATCH = 1024, BATCH_PIXELS = 256 << 20, HEADER_ROOM = 4096 };

static const char HELP[] =
    "usage: jetpeg-bench-lossless [OPTION]... FOLDER...\n"
    "\n"
    "Turns each folder's files by a quarter, trimmed, into baseline files with optimised tables\n"
    "and no metadata, from ordinary memory to ordinary memory. Prints the median rates of\n"
    "libjpeg-turbo, on up to 16 threads, and of jetpeg. The timed files are compared; a wrong one\n"
    "gives exit status 1.\n"
    "\n"
    "  --device ID         such as cuda, opencl or cpu (default auto)\n"
    "  --memory-budget MiB of jetpeg's context (default: the library's)\n"
    "  --seconds S         least duration of each of three repeats (default 0.1)\n";

static const struct option FLAGS[] = {{"device", required_argument, NULL, 'd'},
                                      {"memory-budget", required_argument, NULL, 'm'},
                                      {"seconds", required_argument, NULL, 's'},
                                      {"help", no_argument, NULL, 'h'},
                                      {0}};

typedef struct {
    const photo_set *set;
    const jp_file *expected; /* libjpeg-turbo's file for each photo */
    jp_context *context;     /* null for the peer */
} job;

/* Each slot has its own copy of a file. */
typedef struct {
    const job *work;
    config setup;
    size_t first_photo;
    jp_source *sources;
    jp_file *files;
    jp_result *results;
    jp_stream *stream;
    tjhandle peer;
} worker;

static jp_file room_for(const photo *picture) {
    const size_t capacity = rgb_size(picture) + picture->size + HEADER_ROOM;
    return (jp_file){.data = allocate(capacity, 1), .capacity = capacity, .memory = JP_MEMORY_HOST};
}

static bool turbo_rewrite(tjhandle peer, const void *data, size_t size, jp_file *file) {
    const tjtransform turn = {.op = TJXOP_ROT90,
                              .options = TJXOPT_TRIM | TJXOPT_OPTIMIZE | TJXOPT_COPYNONE};
    unsigned char *room = file->data;
    file->size = file->capacity;
    return tj3Transform(peer, data, size, 1, &room, &file->size, &turn) == 0;
}

static tjhandle open_peer(void) {
    tjhandle peer = tj3Init(TJINIT_TRANSFORM);
    if (!peer || tj3Set(peer, TJPARAM_NOREALLOC, 1)) die(EXIT_FAILURE, "%s", tj3GetErrorStr(peer));
    return peer;
}

static size_t photo_index(const worker *self, size_t slot) {
    return (self->first_photo + slot) % self->work->set->count;
}

static void *start(const void *argument, const config *setup, size_t thread, verdict *result) {
    worker *self = allocate(1, sizeof *self);
    (void)result;
    *self = (worker){.work = argument,
                     .setup = *setup,
                     .first_photo = thread * setup->slots,
                     .sources = allocate(setup->slots, sizeof(jp_source)),
                     .files = allocate(setup->slots, sizeof(jp_file)),
                     .results = allocate(setup->batch, sizeof(jp_result)),
                     .peer = open_peer()};
    if (self->work->context) require(jp_stream_create(self->work->context, &self->stream));
    for (size_t slot = 0; slot < setup->slots; slot++) {
        const photo *picture = &self->work->set->photos[photo_index(self, slot)];
        self->sources[slot].data = memcpy(allocate(picture->size, 1), picture->data, picture->size);
        self->sources[slot].size = picture->size;
        self->files[slot] = room_for(picture);
    }
    return self;
}

/* On a route that is asked for by name, so that no fallback is timed. */
static bool run(void *state, size_t slot, verdict *result) {
    const worker *self = state;
    const jp_source *source = &self->sources[slot];
    if (!self->stream) {
        return turbo_rewrite(self->peer, source->data, source->size, &self->files[slot]) ||
               reject(result, OUTCOME_FAILED, "%s", tj3GetErrorStr(self->peer));
    }
    const bool on_cpu = jp_context_device(self->work->context)->backend == JP_BACKEND_CPU;
    const jp_lossless_options options = {.struct_size = sizeof options,
                                         .route = on_cpu ? JP_ROUTE_CPU : JP_ROUTE_GPU,
                                         .turn = JP_ORIENT_CLOCKWISE,
                                         .strip = JP_METADATA_ALL & ~JP_METADATA_DENSITY,
                                         .trim = true,
                                         .optimize = true,
                                         .baseline = true};
    return jp_lossless(self->stream, source, &self->files[slot], self->results, self->setup.batch,
                       &options) == JP_OK ||
           reject(result, OUTCOME_FAILED, "%s", jp_last_error());
}

static bool poison(void *state, verdict *result) {
    const worker *self = state;
    (void)result;
    for (jp_file *file = self->files; file < self->files + self->setup.slots; file++) {
        memset(file->data, 0, file->size);
    }
    return true;
}

/* The peer leaves the axes of the density in JFIF's segment as they were. */
static bool is_same_file(const jp_file *file, const jp_file *expected) {
    enum { AFTER_DENSITY = 18 };
    return file->size == expected->size &&
           !memcmp((const uint8_t *)file->data + AFTER_DENSITY,
                   (const uint8_t *)expected->data + AFTER_DENSITY, file->size - AFTER_DENSITY);
}

static bool check(void *state, findings *found, verdict *result) {
    const worker *self = state;
    for (size_t slot = 0; slot < self->setup.slots; slot++, found->images++) {
        const size_t index = photo_index(self, slot);
        const jp_file *file = &self->files[slot], *expected = &self->work->expected[index];
        if (!is_same_file(file, expected)) {
            return reject(result, OUTCOME_WRONG, "the file of %s is wrong",
                          self->work->set->photos[index].name);
        }
    }
    return true;
}

static void stop(void *state) {
    worker *self = state;
    jp_stream_destroy(self->stream);
    tj3Destroy(self->peer);
    for (size_t slot = 0; slot < self->setup.slots; slot++) {
        free((void *)self->sources[slot].data);
        free(self->files[slot].data);
    }
    free(self->sources);
    free(self->files);
    free(self->results);
    free(self);
}

/* Prints a row, and returns its rate, or 0 for a failure. */
static double run_row(const job *work, size_t threads, size_t batch, double seconds,
                      double peer_rate) {
    static const task rewriting = {start, run, poison, check, stop, NULL};
    const config setup = {.threads = threads,
                          .batch = batch,
                          .slots = round_up(divide_up(work->set->count, threads), batch)};
    const schedule plan = {
        .warm_up_calls = 2, .calls = 1, .seconds = seconds, .repeats = 3, .check = true};
    const measurement timed = measure(&rewriting, work, setup, plan);
    printf("  %-14s %7zu %5zu", work->context ? "jetpeg" : "libjpeg-turbo", threads, batch);
    if (timed.verdict.outcome != OUTCOME_OK) {
        printf(" %s: %s\n", outcome_name(timed.verdict.outcome), timed.verdict.reason);
        return 0;
    }
    printf(" %10.0f %10.0f", timed.rate, timed.cpu_seconds_per_image * 1e6);
    if (peer_rate > 0) printf(" %7.2fx", timed.rate / peer_rate);
    putchar('\n');
    fflush(stdout);
    return timed.rate;
}

static bool run_rows(job work, jp_context *context, double seconds) {
    const size_t cores = smaller(machine_cores(), MAX_THREADS);
    const bool is_gpu = jp_context_device(context)->is_gpu;
    const size_t full = larger(smaller(BATCH_PIXELS / work.set->summary.mean_pixels, MAX_BATCH), 1);
    const double peer_rate = run_row(&work, cores, 1, seconds, 0);
    work.context = context;
    bool passed = peer_rate > 0 && run_row(&work, 1, 1, seconds, 0) > 0;
    for (size_t threads = 1; passed && threads <= (is_gpu ? 4 : 1); threads *= 2) {
        passed = run_row(&work, threads, is_gpu ? full : smaller(full, 4 * cores), seconds,
                         peer_rate) > 0;
    }
    return passed;
}

static bool run_set(const photo_set *set, jp_context *context, double seconds) {
    jp_file *expected = allocate(set->count, sizeof *expected);
    tjhandle peer = open_peer();
    for (size_t i = 0; i < set->count; i++) {
        const photo *picture = &set->photos[i];
        expected[i] = room_for(picture);
        if (!turbo_rewrite(peer, picture->data, picture->size, &expected[i])) {
            die(EXIT_FAILURE, "%s: %s", picture->path, tj3GetErrorStr(peer));
        }
    }
    tj3Destroy(peer);
    printf("%s: %zu files of %zu bytes, on %s\n", set->summary.name, set->count,
           set->summary.mean_size, jp_context_device(context)->id);
    printf("  %-14s %7s %5s %10s %10s %8s\n", "side", "threads", "batch", "a second", "CPU, us",
           "to peer");
    const bool passed = run_rows((job){set, expected, NULL}, context, seconds);
    for (size_t i = 0; i < set->count; i++) free(expected[i].data);
    free(expected);
    return passed;
}

int main(int argc, char **argv) {
    jp_context_options options = {.struct_size = sizeof options};
    double seconds = 0.1;
    for (int code; (code = getopt_long(argc, argv, "h", FLAGS, NULL)) != -1;) {
        switch (code) {
        case 'd': options.device = optarg; break;
        case 'm': options.memory_budget = parse_memory_budget(optarg); break;
        case 's': seconds = parse_seconds(optarg); break;
        case 'h': fputs(HELP, stdout); return EXIT_SUCCESS;
        default: die(EXIT_USAGE, "see --help");
        }
    }
    if (optind == argc) die(EXIT_USAGE, "name at least one folder; see --help");
    jp_context *context;
    require(jp_context_create(&options, &context));
    bool passed = true;
    for (int i = optind; i < argc; i++) {
        photo_set set = set_load(argv[i]);
        passed &= run_set(&set, context, seconds);
        set_free(&set);
    }
    jp_context_destroy(context);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
