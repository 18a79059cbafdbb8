#include "gpu/passes.h"

#include "operations/normalize.h"

/* A table that neighbouring passes are likely to share. */
struct shared_data {
    const uint32_t *words;
    size_t bytes;
    uint32_t at;
};

struct launcher {
    struct jobs jobs;
    struct shared_data values, noise;
};

static size_t value_bytes(const struct pass *pass) {
    return pass->values ? pass->job.layout.channels * sizeof(uint32_t[LEVEL_COUNT]) : 0;
}

static size_t noise_bytes(const struct pass *pass) {
    return pass->noise ? sizeof(uint32_t[NOISE_SAMPLES]) : 0;
}

size_t pass_table_bytes(const struct pass *pass) {
    return table_room_for_data(pass->data_words * sizeof(uint32_t)) + value_bytes(pass) +
           noise_bytes(pass) + table_room_for_jobs(pass->job.measure ? 2 : 1);
}

static jp_status share(struct table *table, struct shared_data *shared, const uint32_t *words,
                       size_t bytes, uint32_t *at) {
    if (words && (words != shared->words || bytes > shared->bytes)) {
        TRY(table_add(table, words, bytes, &shared->at));
        shared->words = words, shared->bytes = bytes;
    }
    *at = shared->at;
    return JP_OK;
}

static jp_status add_pass(struct launcher *launcher, struct pass *pass) {
    struct table *table = launcher->jobs.table;
    struct pass_job *job = &pass->job;
    if (pass->data_words) {
        TRY(table_add(table, pass->data, pass->data_words * sizeof(uint32_t), &job->data_at));
    }
    TRY(share(table, &launcher->values, pass->values, value_bytes(pass), &job->values_at));
    TRY(share(table, &launcher->noise, pass->noise, noise_bytes(pass), &job->noise_at));
    uint32_t groups = divide_up(job->width * job->height, PASS_THREADS * PASS_PIXELS);
    return jobs_add(&launcher->jobs, job,
                    (struct job_launch){KERNEL_run_pass, pass->source, pass->target, NULL, groups});
}

static jp_status add_measuring(struct jobs *jobs, const struct pass *passes, size_t count,
                               enum kernel kernel) {
    for (const struct pass *pass = passes; pass < passes + count; pass++) {
        /* A table of levels takes one group for each channel. */
        uint32_t groups = kernel == KERNEL_count_levels ? pass->job.measuring_groups : 3;
        TRY(jobs_add(jobs, &pass->job,
                     (struct job_launch){kernel, pass->source, pass->source, NULL, groups}));
    }
    return JP_OK;
}

static jp_status add_wave(struct launcher *launcher, struct pass *passes, size_t count) {
    launcher->jobs.next_waits = true;
    if (passes->job.measure) {
        TRY(add_measuring(&launcher->jobs, passes, count, KERNEL_count_levels));
        return add_measuring(&launcher->jobs, passes, count, KERNEL_tabulate_levels);
    }
    for (size_t i = 0; i < count; i++) TRY(add_pass(launcher, &passes[i]));
    return JP_OK;
}

jp_status gpu_passes(struct table *table, struct pass *passes, size_t count) {
    struct launcher launcher = {
        .jobs = {.table = table, .job_size = sizeof(struct pass_job), .threads = PASS_THREADS}};
    for (size_t first = 0, length; first < count; first += length) {
        length = passes_in_wave(passes + first, count - first);
        TRY(add_wave(&launcher, passes + first, length));
    }
    return jobs_launch(&launcher.jobs);
}
