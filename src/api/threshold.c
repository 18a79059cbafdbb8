/* jp_threshold. */
#include <math.h>

#include "api/operation.h"
#include "cpu/threshold.h"
#include "gpu/threshold.h"
#include "image/check.h"
#include "image/format.h"

struct threshold_operation {
    struct operation operation;
    struct threshold_call call;
};

static const struct threshold_call *call_of(const struct operation *operation) {
    return &((const struct threshold_operation *)operation)->call;
}

static jp_status check_options(const jp_threshold_options *options) {
    if ((unsigned)options->kind > JP_THRESHOLD_BOTH) {
        return FAIL(JP_ERROR_ARGUMENT, "%d is not a kind of threshold", (int)options->kind);
    }
    for (unsigned c = 0; c < COUNT_OF(options->low); c++) {
        if (isnan(options->low[c]) || isnan(options->high[c])) {
            return FAIL(JP_ERROR_ARGUMENT, "a bound of channel %u is not a number", c);
        }
        if (options->kind == JP_THRESHOLD_BOTH && options->low[c] > options->high[c]) {
            return FAIL(JP_ERROR_ARGUMENT, "the low bound of channel %u is above its high one", c);
        }
    }
    return check_reserved(options->reserved, sizeof options->reserved, "jp_threshold_options");
}

static jp_status check(const struct operation *operation, size_t index) {
    if (packs_pixel_pairs(format_of(operation->from[index].format))) {
        return FAIL(JP_ERROR_UNSUPPORTED, "YUYV cannot be thresholded: convert it first");
    }
    return check_arithmetic_samples(&operation->from[index]);
}

/* The kernel counts in 32 bits, so a plane of many gigabytes is cut. */
static size_t count_jobs(const struct operation *operation, size_t index) {
    return one_job_a_plane(operation, index) + (packed_size(&operation->from[index]) >> 30);
}

static jp_status run_on_device(const struct operation *operation, struct table *table, size_t first,
                               size_t end) {
    return threshold_on_device(call_of(operation), table, first, end);
}

static void run_on_cpu(const struct operation *operation, struct threads *threads) {
    threshold_on_cpu(call_of(operation), threads);
}

jp_status jp_threshold(jp_stream *stream, const jp_image *from, const jp_image *to, size_t count,
                       const jp_threshold_options *options) {
    struct threshold_operation threshold = {{.from = from,
                                             .to = to,
                                             .count = count,
                                             .rules = SAME_SIZE | SAME_FORMAT | IN_PLACE,
                                             .check = check,
                                             .count_jobs = count_jobs,
                                             .run_on_device = run_on_device,
                                             .run_on_cpu = run_on_cpu},
                                            {from, to, count, {0}}};
    TRY(read_options(&threshold.call.options, sizeof *options,
                     SIZE_THROUGH(jp_threshold_options, reserved), options));
    TRY(check_options(&threshold.call.options));
    return run_operation(stream, &threshold.operation);
}
