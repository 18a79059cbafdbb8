/* Scales a side's grid to the set and to the machine. */
#include "configs.h"

enum { SMALL_FILE_SIZE = 256 * 1000, LOADER_THREADS = 4, LOADER_BATCH = 256 };
/* Single files are tried from a quarter, a half and all of the host's threads. */
enum { FEWEST_CALLERS_DIVISOR = 4 };

config covering_config(const photo_set *set, size_t threads, size_t batch) {
    return (config){.threads = threads, .batch = batch, .slots = round_up(set->count, batch)};
}

/* jetpeg's one caller holds as many outputs as all of libjpeg-turbo's threads together, so that
 * neither gains from the cache. */
static config cpu_config(const decode_job *job, const options *chosen) {
    const size_t images = job->host_threads * job->set->count;
    const size_t batch =
        chosen->batch ? chosen->batch : divide_up(images, divide_up(images, MAX_BATCH));
    const size_t slots = round_up(images, batch);
    if (job->side->kind == SIDE_JETPEG_CPU) {
        return (config){.threads = 1, .batch = batch, .slots = slots};
    }
    return (config){.threads = job->host_threads, .batch = 1, .slots = slots / job->host_threads};
}

static size_t scaled_batch(const decode_job *job, const grid_point *point) {
    const size_t fitting = point->megabytes * MEGABYTE / (job->set->summary.mean_pixels * 3);
    size_t batch = point->max_batch;
    while (batch > larger(fitting, larger(job->side->min_batch, 1))) batch /= 2;
    return batch;
}

static bool takes_batches(const side *which) {
    if (!which->grid) return which->kind == SIDE_JETPEG_CPU;
    return which->grid[which->grid_size - 1].max_batch > 1;
}

/* The options override what is suggested, as far as the job and its side allow. */
static config chosen_config(const decode_job *job, const options *chosen, size_t threads,
                            size_t batch) {
    if (chosen->threads) threads = chosen->threads;
    if (!chosen->threads || job->callers_count) threads = smaller(threads, job->host_threads);
    if (chosen->batch) batch = chosen->batch;
    return covering_config(job->set, threads, takes_batches(job->side) ? batch : 1);
}

config loader_config(const decode_job *job, const options *chosen) {
    const size_t threads = takes_batches(job->side) ? LOADER_THREADS : job->host_threads;
    return chosen_config(job, chosen, threads, LOADER_BATCH);
}

static bool passes(set_filter filter, const set_summary *set) {
    switch (filter) {
    case SMALL_FILES: return set->mean_size < SMALL_FILE_SIZE;
    case WITH_PROGRESSIVE: return set->has_progressive;
    default: return true;
    }
}

static bool is_listed(const candidate *list, size_t count, config wanted) {
    for (const candidate *one = list; one < list + count; one++) {
        if (one->config.threads == wanted.threads && one->config.batch == wanted.batch) return true;
    }
    return false;
}

static size_t list_single_file_candidates(const decode_job *job, const options *chosen,
                                          candidate list[MAX_TRIALS]) {
    size_t count = 0;
    for (size_t divisor = FEWEST_CALLERS_DIVISOR; divisor; divisor /= 2) {
        const size_t threads =
            chosen->threads ? chosen->threads : divide_up(job->host_threads, divisor);
        const config next = covering_config(job->set, threads, 1);
        if (!is_listed(list, count, next)) list[count++] = (candidate){.config = next};
    }
    return count;
}

size_t list_candidates(const decode_job *job, const options *chosen, candidate list[MAX_TRIALS]) {
    if (job->single_files) return list_single_file_candidates(job, chosen, list);
    if (!job->side->grid) {
        list[0] = (candidate){.config = cpu_config(job, chosen)};
        return 1;
    }
    size_t count = 0;
    for (size_t i = 0; i < job->side->grid_size && count < MAX_TRIALS; i++) {
        const grid_point *point = &job->side->grid[i];
        const config next = chosen_config(job, chosen, point->threads, scaled_batch(job, point));
        if (!passes(point->sets, &job->set->summary) || is_listed(list, count, next)) continue;
        list[count++] = (candidate){next, .costly = point->sets == WITH_PROGRESSIVE};
    }
    return count;
}
