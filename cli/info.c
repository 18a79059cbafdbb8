/* `jetpeg info`: what the headers say, as lines or as JSON, with totals. Starts no device. */
#include "commands.h"
#include "journal.h"
#include "support.h"
#include "text.h"

#include <inttypes.h>
#include <stdlib.h>

/* Holds the headers of nearly every camera's files, so the rest is seldom read. */
#define HEADER_BYTES ((size_t)1 << 17)

static const char *const process_names[] = {"baseline", "extended", "progressive", "lossless",
                                            "other"};
static const struct {
    const char *for_people, *for_programs;
} color_names[] = {{"unknown", "unknown"}, {"gray", "gray"}, {"YCbCr", "ycbcr"},
                   {"RGB", "rgb"},         {"CMYK", "cmyk"}, {"YCCK", "ycck"}};
static const char *const metadata_names[] = {"exif", "icc", "xmp", "iptc", "comment"}; /* by bit */

/* The usual names, by the factors of the first of three components; the others have 1x1. */
static const struct {
    uint8_t x, y;
    const char *name;
} samplings[] = {{1, 1, "4:4:4"}, {2, 1, "4:2:2"}, {2, 2, "4:2:0"},
                 {1, 2, "4:4:0"}, {4, 1, "4:1:1"}, {4, 2, "4:1:0"}};

/* The last two kinds are grey, and everything without a usual name. */
enum { SAMPLING_GRAY = COUNT_OF(samplings), SAMPLING_OTHER, SAMPLING_KINDS };

typedef struct totals {
    size_t images, errors;
    uint64_t bytes, pixels;
    size_t by_process[COUNT_OF(process_names)], by_sampling[SAMPLING_KINDS];
} totals;

static size_t sampling_kind(const jp_info *info) {
    if (info->color_space == JP_COLOR_GRAY) return SAMPLING_GRAY;
    if (info->codec != JP_CODEC_JPEG) return 0;
    const uint8_t *x = info->sampling_x, *y = info->sampling_y;
    if (info->components != 3 || x[1] != x[2] || y[1] != y[2]) return SAMPLING_OTHER;
    for (size_t i = 0; i < COUNT_OF(samplings); i++)
        if (x[0] == samplings[i].x * x[1] && y[0] == samplings[i].y * y[1]) return i;
    return SAMPLING_OTHER;
}

static const char *sampling_name(size_t kind) {
    if (kind < COUNT_OF(samplings)) return samplings[kind].name;
    return kind == SAMPLING_GRAY ? "gray" : "other";
}

static const char *process_name(size_t process) {
    return process_names[process];
}

/* Returns null, or why the first `size` bytes give no headers. */
static const char *probe_start(const input *file, size_t size, uint32_t codecs, jp_info *info) {
    void *data = malloc(size + 1);
    if (!data) return jp_status_name(JP_ERROR_MEMORY);
    const char *problem = input_read(file, data, size);
    if (!problem && jp_probe_codecs(data, size, codecs, info) < 0) problem = jp_last_error();
    free(data);
    return problem;
}

static const char *probe(const input *file, uint32_t codecs, jp_info *info) {
    if (file->error) return file->error;
    uint32_t jpeg = codecs & JP_CODEC_BIT(JP_CODEC_JPEG);
    if (jpeg && file->size > HEADER_BYTES && !probe_start(file, HEADER_BYTES, jpeg, info))
        return NULL;
    return probe_start(file, file->size, codecs, info);
}

static void print_factors(const jp_info *info) {
    for (uint32_t i = 0; i < info->components && i < COUNT_OF(info->sampling_x); i++)
        printf("%s%ux%u", i ? "," : "", info->sampling_x[i], info->sampling_y[i]);
}

static void print_jpeg_coding(const jp_info *info) {
    size_t kind = sampling_kind(info);
    if (kind != SAMPLING_GRAY) putchar(' ');
    if (kind == SAMPLING_OTHER) print_factors(info);
    if (kind < COUNT_OF(samplings)) fputs(sampling_name(kind), stdout);
    printf(", %s%s", process_name(info->process), info->arithmetic ? " arithmetic" : "");
    if (info->restart_interval) printf(", restart interval %u", info->restart_interval);
}

static void print_line(const input *file, const jp_info *info) {
    print_visible(stdout, file->path);
    printf(": %ux%u, %u-bit %s", info->width, info->height, info->precision,
           color_names[info->color_space].for_people);
    if (info->codec == JP_CODEC_JPEG)
        print_jpeg_coding(info);
    else
        printf("%s, %s", info->has_alpha ? " with alpha" : "",
               jp_describe_codec(info->codec)->title);
    if (info->orientation != 1) printf(", orientation %u", info->orientation);
    for (size_t bit = 0; bit < COUNT_OF(metadata_names); bit++)
        if (info->metadata >> bit & 1) printf(", %s", metadata_names[bit]);
    printf(", %zu bytes\n", file->size);
}

static void print_json_headers(const input *file, const jp_info *info) {
    printf(", \"bytes\": %zu, \"width\": %u, \"height\": %u, \"orientation\": %u", file->size,
           info->width, info->height, info->orientation);
    printf(", \"components\": %u, \"precision\": %u, \"color_space\": \"%s\"", info->components,
           info->precision, color_names[info->color_space].for_programs);
    printf(", \"sampling\": \"%s\", \"sampling_factors\": \"", sampling_name(sampling_kind(info)));
    print_factors(info);
    printf("\", \"process\": \"%s\", \"coding\": \"%s\", \"restart_interval\": %u",
           process_name(info->process),
           info->codec != JP_CODEC_JPEG ? "other"
           : info->arithmetic           ? "arithmetic"
                                        : "huffman",
           info->restart_interval);
    printf(", \"format\": \"%s\", \"alpha\": %s", jp_describe_codec(info->codec)->name,
           info->has_alpha ? "true" : "false");
    fputs(", \"metadata\": [", stdout);
    for (size_t bit = 0, shown = 0; bit < COUNT_OF(metadata_names); bit++)
        if (info->metadata >> bit & 1) printf("%s\"%s\"", shown++ ? ", " : "", metadata_names[bit]);
    putchar(']');
}

static void print_json_file(const input *file, const jp_info *info, const char *problem) {
    fputs("  {\"input\": ", stdout);
    print_json_string(stdout, file->path);
    printf(", \"status\": \"%s\"", problem ? "error" : "ok");
    if (problem) {
        fputs(", \"message\": ", stdout);
        print_json_string(stdout, problem);
    } else {
        print_json_headers(file, info);
    }
    putchar('}');
}

static void print_counts(const size_t *counts, size_t kinds, const char *(*name)(size_t),
                         bool json) {
    for (size_t kind = 0, shown = 0; kind < kinds; kind++) {
        if (counts[kind] == 0) continue;
        if (shown++) fputs(", ", stdout);
        if (json)
            printf("\"%s\": %zu", name(kind), counts[kind]);
        else
            printf("%s (%zu)", name(kind), counts[kind]);
    }
}

static void print_totals(const totals *sum, size_t skipped) {
    printf("total: %zu image%s, %.1f megapixels, %" PRIu64 " bytes", sum->images,
           plural(sum->images), (double)sum->pixels * 1e-6, sum->bytes);
    if (sum->errors) printf("; %zu failed", sum->errors);
    if (skipped) printf("; %zu other file%s skipped", skipped, plural(skipped));
    if (sum->images) fputs("\nprocess: ", stdout);
    print_counts(sum->by_process, COUNT_OF(sum->by_process), process_name, false);
    if (sum->images) fputs("\nsampling: ", stdout);
    print_counts(sum->by_sampling, COUNT_OF(sum->by_sampling), sampling_name, false);
    putchar('\n');
}

static void print_json_totals(const totals *sum, size_t skipped) {
    printf("], \"totals\": {\"images\": %zu, \"errors\": %zu, \"skipped\": %zu, \"bytes\": %" PRIu64
           ", \"pixels\": %" PRIu64 ", \"process\": {",
           sum->images, sum->errors, skipped, sum->bytes, sum->pixels);
    print_counts(sum->by_process, COUNT_OF(sum->by_process), process_name, true);
    fputs("}, \"sampling\": {", stdout);
    print_counts(sum->by_sampling, COUNT_OF(sum->by_sampling), sampling_name, true);
    puts("}}}");
}

static void describe(const input *file, const options *call, totals *sum) {
    bool json = call->json;
    jp_info info = {0};
    const char *problem = probe(file, call->decode.codecs, &info);
    if (json) print_json_file(file, &info, problem);
    if (problem) {
        if (!json) print_problem(stderr, file->path, JP_ERROR_DAMAGED, problem);
        sum->errors++;
        return;
    }
    if (!json) print_line(file, &info);
    sum->images++;
    sum->bytes += file->size;
    sum->pixels += (uint64_t)info.width * info.height;
    sum->by_process[info.process]++;
    sum->by_sampling[sampling_kind(&info)]++;
}

int run_info(const options *call) {
    input_list inputs;
    if (!inputs_find(call, &inputs)) return EXIT_FAILURE;
    totals sum = {0};
    if (call->json) puts("{\"files\": [");
    for (size_t i = 0; i < inputs.count; i++) {
        describe(&inputs.items[i], call, &sum);
        if (call->json) puts(i + 1 < inputs.count ? "," : "");
    }
    if (call->json)
        print_json_totals(&sum, inputs.skipped);
    else if (call->input_count > 1 || is_folder(call->inputs[0]))
        print_totals(&sum, inputs.skipped);
    inputs_free(&inputs);
    return sum.errors ? EXIT_FAILURE : EXIT_SUCCESS;
}
