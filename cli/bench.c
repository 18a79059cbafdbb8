/* `jetpeg bench`: the rate from files in pinned memory to RGB pixels on the device. */
#include "commands.h"
#include "device.h"
#include "footprint.h"
#include "journal.h"
#include "support.h"
#include "text.h"

#include <stdlib.h>
#include <sys/param.h>

enum { DEFAULT_BATCH = 256 };

/* A larger folder is measured on its first files, and large images in smaller batches. */
#define MAX_SAMPLE_BYTES (1024 * MEBIBYTE)
#define MAX_BATCH_BYTES (2048 * MEBIBYTE)

typedef struct benchmark {
    const options *call;
    jp_stream *stream;
    picture *items;
    size_t count;
    picture **batch;
    size_t batch_limit, largest_batch;
    bool failed;
} benchmark;

/* Decodes every picture once. Images go back to the pool, so later passes allocate none. */
static void run_pass(benchmark *run) {
    for (size_t next = 0; next < run->count;) {
        size_t count = 0;
        footprint grown = {0};
        while (next < run->count && count < run->batch_limit) {
            grown = footprint_with(grown, &run->items[next]);
            bool fits = grown.pixel_bytes <= MAX_BATCH_BYTES && footprint_fits(grown, 0, run->call);
            if (count > 0 && !fits) break;
            run->batch[count++] = &run->items[next++];
        }
        pictures_decode(run->stream, run->batch, count, run->call);
        pictures_wait(run->stream, run->batch, count);
        for (size_t i = 0; i < count; i++) jp_image_free(&run->batch[i]->image);
        run->largest_batch = MAX(run->largest_batch, count);
    }
}

/* Failing is quick, and would flatter the rate. */
static void drop_failures(benchmark *run) {
    size_t kept = 0;
    for (size_t i = 0; i < run->count; i++) {
        picture *item = &run->items[i];
        if (item->status >= 0) {
            run->items[kept++] = *item;
            continue;
        }
        print_problem(stderr, item->file->path, item->status, item->message);
        picture_free(item);
        run->failed = true;
    }
    run->count = kept;
}

static void repeat_to_fill_batch(benchmark *run) {
    for (size_t i = 0; run->count > 0 && run->count < run->call->batch; i++) {
        run->items[run->count] = run->items[i];
        run->items[run->count++].message = NULL;
    }
}

/* The gpu and cpu routes are always listed. */
static void print_routes(const size_t counts[ROUTE_COUNT], bool json) {
    for (int route = JP_ROUTE_GPU; route < ROUTE_COUNT; route++) {
        if (route > JP_ROUTE_CPU && counts[route] == 0) continue;
        if (route > JP_ROUTE_GPU) fputs(", ", stdout);
        if (json)
            printf("\"%s\": %zu", jp_route_name((jp_route)route), counts[route]);
        else
            printf("%zu %s", counts[route], jp_route_name((jp_route)route));
    }
}

static void print_rates(const benchmark *run, const jp_device_info *info, size_t passes,
                        double seconds) {
    double pixels = 0, bytes = 0, passes_per_second = (double)passes / seconds;
    size_t by_route[ROUTE_COUNT] = {0};
    for (const picture *item = run->items; item < run->items + run->count; item++) {
        pixels += (double)item->pixels;
        bytes += (double)item->file->size;
        by_route[item->route]++;
    }
    double images = (double)run->count * passes_per_second;
    double megapixels = pixels * 1e-6 * passes_per_second;
    double megabytes = bytes * 1e-6 * passes_per_second;
    if (!run->call->json) {
        printf("device   %s (%s)\nimages   %zu, up to %zu in a batch\nroutes   ", info->id,
               info->name, run->count, run->largest_batch);
        print_routes(by_route, false);
        printf("\npasses   %zu in %.2f s\nrate     %.1f images/s, %.1f MP/s, %.1f MB/s of JPEG\n",
               passes, seconds, images, megapixels, megabytes);
        return;
    }
    printf("{\"device\": \"%s\", \"name\": ", info->id);
    print_json_string(stdout, info->name);
    printf(", \"images\": %zu, \"batch\": %zu, \"routes\": {", run->count, run->largest_batch);
    print_routes(by_route, true);
    printf("}, \"passes\": %zu, \"seconds\": %g, \"images_per_second\": %g, "
           "\"megapixels_per_second\": %g, \"megabytes_per_second\": %g}\n",
           passes, seconds, images, megapixels, megabytes);
}

static void measure(benchmark *run, const jp_device_info *info) {
    run_pass(run);
    drop_failures(run);
    if (run->count == 0) return;
    repeat_to_fill_batch(run);
    run_pass(run); /* grows the workspace to the batches that are timed */

    size_t passes = 0;
    double started = seconds_now(), seconds;
    do {
        run_pass(run);
        passes++;
        seconds = seconds_now() - started;
    } while (seconds < run->call->seconds);
    drop_failures(run);
    print_rates(run, info, passes, seconds);
}

/* Returns how many of the inputs are measured, and their size in `bytes`. */
static size_t choose_sample(const options *call, const input_list *inputs, size_t *bytes) {
    size_t count = 1, most_bytes = MAX_SAMPLE_BYTES;
    if (call->context.memory_cap) most_bytes = MIN(most_bytes, call->context.memory_cap);
    *bytes = inputs->items[0].size;
    while (count < inputs->count && *bytes + inputs->items[count].size <= most_bytes)
        *bytes += inputs->items[count++].size;
    if (count < inputs->count)
        complain("measuring the first %zu of %zu files, to bound memory", count, inputs->count);
    return count;
}

static void read_sample(benchmark *run, const input_list *inputs, uint8_t *buffer) {
    for (size_t i = 0; i < run->count; i++) {
        picture *item = &run->items[i];
        *item = picture_of(&inputs->items[i], JP_MEMORY_DEVICE);
        item->compressed = buffer;
        buffer += item->file->size;
        if (item->status >= 0) picture_read(item, run->call, 0);
    }
}

static int bench_inputs(const options *call, const input_list *inputs, const device *opened) {
    size_t bytes;
    benchmark run = {.call = call,
                     .stream = opened->stream,
                     .count = choose_sample(call, inputs, &bytes),
                     .batch_limit = call->batch ? call->batch : DEFAULT_BATCH};
    void *buffer;
    if (jp_pinned_alloc(opened->context, MAX(bytes, 1), &buffer) < 0) {
        complain("cannot hold the inputs: %s", jp_last_error());
        return EXIT_FAILURE;
    }
    run.items = must_have(calloc(MAX(run.count, run.batch_limit), sizeof *run.items));
    run.batch = must_have(calloc(run.batch_limit, sizeof(picture *)));
    read_sample(&run, inputs, buffer);
    measure(&run, jp_context_device(opened->context));

    for (size_t i = 0; i < run.count; i++) picture_free(&run.items[i]);
    free(run.batch);
    free(run.items);
    jp_pinned_free(opened->context, buffer);
    return run.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

int run_bench(const options *call) {
    input_list inputs;
    if (!inputs_find(call, &inputs)) return EXIT_FAILURE;
    device opened;
    int status =
        device_open(call, UINT64_MAX, &opened); /* start-up is not timed: no job is small */
    if (status == 0) {
        status = bench_inputs(call, &inputs, &opened);
        device_close(&opened);
    }
    inputs_free(&inputs);
    return status;
}
