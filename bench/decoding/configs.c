/* Scales a side's grid to the set and to the machine. */
#include "configs.h"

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

static config grid_config(const decode_job *job, const options *chosen, const grid_point *point) {
    const size_t threads =
        chosen->threads ? chosen->threads : smaller(point->threads, job->host_threads);
    /* A side with no use for batches keeps to single images. */
    const bool batches = job->side->grid[job->side->grid_size - 1].max_batch > 1;
    const size_t batch = chosen->batch && batches ? chosen->batch : scaled_batch(job, point);
    return covering_config(job->set, threads, batch);
}

static bool is_listed(const config *configs, size_t count, config wanted) {
    for (size_t i = 0; i < count; i++) {
        if (configs[i].threads == wanted.threads && configs[i].batch == wanted.batch) return true;
    }
    return false;
}

size_t list_configs(const decode_job *job, const options *chosen, config configs[MAX_TRIALS]) {
    if (!job->side->grid) {
        configs[0] = cpu_config(job, chosen);
        return 1;
    }
    size_t count = 0;
    for (size_t i = 0; i < job->side->grid_size && count < MAX_TRIALS; i++) {
        const grid_point *point = &job->side->grid[i];
        if (point->max_file_size && job->set->summary.mean_size >= point->max_file_size) continue;
        const config next = grid_config(job, chosen, point);
        if (!is_listed(configs, count, next)) configs[count++] = next;
    }
    return count;
}
