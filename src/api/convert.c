/* jp_convert. */
#include "cpu/convert.h"
#include "api/operation.h"
#include "gpu/convert.h"
#include "image/check.h"
#include "image/format.h"

struct convert_operation {
    struct operation operation;
    struct convert_call call;
};

static const struct convert_call *call_of(const struct operation *operation) {
    return &((const struct convert_operation *)operation)->call;
}

static jp_status check_options(const jp_convert_options *options) {
    if ((unsigned)options->matrix > JP_YUV_BT2020) {
        return FAIL(JP_ERROR_ARGUMENT, "%d is not a YUV matrix", (int)options->matrix);
    }
    if ((unsigned)options->range > JP_YUV_LIMITED_RANGE) {
        return FAIL(JP_ERROR_ARGUMENT, "%d is not a YUV range", (int)options->range);
    }
    return check_normalization(options->mean, options->deviation, COUNT_OF(options->mean));
}

static bool normalizes(const jp_convert_options *options) {
    bool any = false;
    for (unsigned c = 0; c < COUNT_OF(options->mean); c++) {
        any |= options->mean[c] != 0 || (options->deviation[c] != 0 && options->deviation[c] != 1);
    }
    return any;
}

static bool is_yuv(const jp_image *image) {
    return format_of(image->format)->model == MODEL_YUV;
}

static jp_status check(const struct operation *operation, size_t index) {
    const jp_image *from = &operation->from[index], *to = &operation->to[index];
    bool from_bytes = from->sample == JP_SAMPLE_U8 && bit_depth(from) == 8;
    if (from_bytes && to->sample >= JP_SAMPLE_F32) return JP_OK;
    if (from->sample != to->sample || bit_depth(from) != bit_depth(to) ||
        (from->sample == JP_SAMPLE_U8 && !from_bytes)) {
        return FAIL(JP_ERROR_UNSUPPORTED,
                    "samples keep their type and depth, or go from 8 bits to floating point");
    }
    if (!from_bytes && (is_yuv(from) || is_yuv(to))) {
        return FAIL(JP_ERROR_UNSUPPORTED, "conversions with YUV need an 8-bit source");
    }
    if (normalizes(&call_of(operation)->options)) {
        return FAIL(JP_ERROR_ARGUMENT,
                    "a mean and a deviation apply only from 8 bits to floating point");
    }
    return check_arithmetic_samples(from);
}

static size_t count_jobs(const struct operation *operation, size_t index) {
    (void)operation, (void)index;
    return 1;
}

static size_t count_data(const struct operation *operation, size_t index) {
    bool widens = operation->from[index].sample != operation->to[index].sample;
    return widens ? sizeof(struct level_tables) : 0;
}

static jp_status run_on_device(const struct operation *operation, struct table *table, size_t first,
                               size_t end) {
    return convert_on_device(call_of(operation), table, first, end);
}

static void run_on_cpu(const struct operation *operation, struct threads *threads) {
    convert_on_cpu(call_of(operation), threads);
}

jp_status jp_convert(jp_stream *stream, const jp_image *from, const jp_image *to, size_t count,
                     const jp_convert_options *options) {
    struct convert_operation convert = {{.from = from,
                                         .to = to,
                                         .count = count,
                                         .rules = SAME_SIZE,
                                         .check = check,
                                         .count_jobs = count_jobs,
                                         .count_data = count_data,
                                         .run_on_device = run_on_device,
                                         .run_on_cpu = run_on_cpu},
                                        {from, to, count, {0}}};
    TRY(read_options(&convert.call.options, sizeof *options,
                     SIZE_THROUGH(jp_convert_options, deviation), options));
    TRY(check_options(&convert.call.options));
    return run_operation(stream, &convert.operation);
}
