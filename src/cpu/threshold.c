#include "cpu/threshold.h"

#include "cpu/avx2.h"
#include "cpu/slices.h"
#include "image/format.h"

/* The rules of a run of samples that holds whole pixels of any format, laid out for vectors. */
enum { RUN = 192 };
struct rule_run {
    u32 low[RUN], high[RUN], below[RUN], above[RUN];
    bool binary;
};

static inline void threshold_run(const struct rule_run *restrict rules, const uint8_t *from,
                                 uint8_t *to, u32 count, u32 bytes) {
    u32 values[RUN];
    for (size_t i = 0; i < count; i++) {
        struct threshold_rule rule = {rules->low[i], rules->high[i], rules->below[i],
                                      rules->above[i]};
        values[i] =
            threshold_sample(load_sample(from + i * bytes, bytes), rule, bytes == 4, rules->binary);
    }
    for (size_t i = 0; i < count; i++) store_sample(to + i * bytes, bytes, values[i]);
}

static void threshold_runs(const struct threshold_job *job, const struct rule_run *rules,
                           const uint8_t *from, uint8_t *to) {
    for (u32 at = 0; at < job->row_bytes; at += RUN * job->sample_bytes) {
        u32 count = lesser(RUN, (job->row_bytes - at) / job->sample_bytes);
        switch (job->sample_bytes) {
        case 1: threshold_run(rules, from + at, to + at, count, 1); break;
        case 2: threshold_run(rules, from + at, to + at, count, 2); break;
        default: threshold_run(rules, from + at, to + at, count, 4);
        }
    }
}

ALSO_IN_AVX2(threshold_row, threshold_runs,
             (const struct threshold_job *job, const struct rule_run *rules, const uint8_t *from,
              uint8_t *to),
             (job, rules, from, to))

static void threshold_slice(const void *argument, struct slice slice) {
    const struct threshold_call *call = argument;
    const jp_image *from = &call->from[slice.image], *to = &call->to[slice.image];
    for (unsigned plane = 0; plane < plane_count(from); plane++) {
        struct threshold_job job = plan_threshold(call, slice.image, plane);
        struct rule_run rules = {.binary = job.binary};
        for (unsigned i = 0; i < RUN; i++) {
            struct threshold_rule rule = job.rules[i % job.channels];
            rules.low[i] = rule.low, rules.high[i] = rule.high;
            rules.below[i] = rule.below, rules.above[i] = rule.above;
        }
        struct row_range rows = rows_of_slice(slice, job.rows);
        for (uint32_t y = rows.top; y < rows.end; y++) {
            threshold_row(&job, &rules, plane_row(from, plane, y), plane_row(to, plane, y));
        }
    }
}

void threshold_on_cpu(const struct threshold_call *call, struct threads *threads) {
    run_slices(threads, call->from, call->count, threshold_slice, call);
}
