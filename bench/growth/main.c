/* jetpeg-bench-growth: how time and memory grow with the size of an image and of a batch. */
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base.h"
#include "inputs.h"

static const char HELP[] =
    "usage: jetpeg-bench-growth DEVICE [PATTERN]\n"
    "\n"
    "Decodes 20 and 200 megapixels in one file, and 1,000 and 10,000 files in one call, whose\n"
    "output is 5.6 GB. Prints the time of a second call and the memory of both, and how each\n"
    "grew: 10 is linear. Every pixel is compared with the CPU back end's; a difference gives\n"
    "exit status 1. PATTERN, such as '*files', picks rows by name.\n";

typedef struct {
    const char *name;
    bool many, progressive;
} row;

static const row ROWS[] = {{"baseline image", false, false},
                           {"baseline files", true, false},
                           {"progressive image", false, true},
                           {"progressive files", true, true}};

typedef struct {
    uint32_t width, height;
    size_t count;
} job_size;

static const job_size SIZES[2][2] = {{{5000, 4000, 1}, {16000, 12500, 1}},
                                     {{500, 375, 1000}, {500, 375, 10000}}};

enum { MILLISECONDS, HOST_MILLISECONDS, WORKSPACE, STAGING, IMAGES, RESIDENT, FIGURES };

typedef struct {
    double figures[FIGURES];
    jp_route route; /* of the last image */
} measurement;

static double peak_resident_bytes(void) {
    FILE *status = fopen("/proc/self/status", "r");
    double kibibytes = 0;
    for (char line[TEXT_SIZE]; status && fgets(line, sizeof line, status);) {
        if (!strncmp(line, "VmHWM:", 6)) kibibytes = strtod(line + 6, NULL);
    }
    if (status) fclose(status);
    return kibibytes * 1024;
}

/* Brings the peak down to what is resident now (proc(5)), and returns that. */
static double reset_peak_resident(void) {
    FILE *control = fopen("/proc/self/clear_refs", "w");
    if (control) {
        fputs("5", control);
        fclose(control);
    }
    return peak_resident_bytes();
}

/* The time includes freeing and allocating the images, which must not grow faster either. */
static measurement time_decoding(session work, const jp_source *sources, jp_image *images,
                                 size_t count) {
    jp_result *results = allocate(count, sizeof *results);
    const double resident = reset_peak_resident();
    double start = 0;
    clock_t host_start = 0;
    for (int call = 0; call < 2; call++) {
        start = seconds_now(), host_start = clock();
        for (size_t i = 0; i < count; i++) jp_image_free(&images[i]);
        require(jp_decode(work.stream, sources, images, results, count, NULL));
        require(jp_stream_wait(work.stream));
    }
    const double seconds = seconds_now() - start;
    const jp_stats stats = jp_context_stats(work.context);
    const measurement result = {
        {[MILLISECONDS] = seconds * 1000,
         [HOST_MILLISECONDS] = (double)(clock() - host_start) * 1000 / CLOCKS_PER_SEC,
         [WORKSPACE] = (double)stats.peak_workspace_bytes / MEGABYTE,
         [STAGING] = (double)stats.staging_bytes / MEGABYTE,
         [IMAGES] = (double)stats.pool_bytes / MEGABYTE,
         [RESIDENT] = (peak_resident_bytes() - resident) / MEGABYTE},
        results[count - 1].route};
    free(results);
    return result;
}

static measurement measure(const char *device, const row *kind, job_size size) {
    const session cpu = session_open("cpu"), work = session_open(device);
    const inputs made = make_inputs(cpu, smaller(size.count, MAX_INPUTS), size.width, size.height,
                                    kind->progressive);
    jp_source *sources = allocate(size.count, sizeof *sources);
    jp_image *images = allocate(size.count, sizeof *images);
    for (size_t i = 0; i < size.count; i++) {
        const jp_file *file = &made.files[i % made.count];
        sources[i] = (jp_source){.data = file->data, .size = file->size};
    }
    const measurement result = time_decoding(work, sources, images, size.count);
    if (!match_inputs(work, images, size.count, &made))
        die(EXIT_FAILURE, "%s: wrong pixels", kind->name);
    free(sources);
    free(images);
    session_close(work);
    session_close(cpu);
    return result;
}

static void run_row(const char *device, const row *kind) {
    measurement results[2];
    for (size_t i = 0; i < 2; i++) {
        const job_size size = SIZES[kind->many][i];
        results[i] = measure(device, kind, size);
        printf("%-18s %5zu x %5ux%-5u %-7s", kind->name, size.count, size.width, size.height,
               jp_route_name(results[i].route));
        for (size_t k = 0; k < FIGURES; k++) printf(" %12.1f", results[i].figures[k]);
        putchar('\n');
    }
    printf("%-18s %-27s", "", "growth");
    for (size_t k = 0; k < FIGURES; k++) {
        const double from = results[0].figures[k];
        if (from > 0) {
            printf(" %11.1fx", results[1].figures[k] / from);
        } else {
            printf(" %12s", "-");
        }
    }
    putchar('\n');
    fflush(stdout);
}

int main(int argc, char **argv) {
    if (argc < 2 || argc > 3 || argv[1][0] == '-') {
        fputs(HELP, stderr);
        return EXIT_USAGE;
    }
    /* Keeps the driver from starting anew for each measurement's context. */
    const session first = session_open(argv[1]);
    printf("%s\n%-18s %-19s %-7s %12s %12s %12s %12s %12s %12s\n",
           jp_context_device(first.context)->name, "row", "job", "route", "ms", "host CPU ms",
           "workspace MB", "staging MB", "images MB", "resident MB");
    size_t rows_run = 0;
    for (size_t i = 0; i < COUNT_OF(ROWS); i++) {
        if (argc == 3 && fnmatch(argv[2], ROWS[i].name, 0) != 0) continue;
        run_row(argv[1], &ROWS[i]);
        rows_run++;
    }
    session_close(first);
    if (!rows_run) die(EXIT_USAGE, "no row's name matches '%s'", argv[2]);
    return EXIT_SUCCESS;
}
