/* Scales the sizes that were measured on an H100 to other GPUs. */
#include "gpu/tuning.h"

#include "device/device.h"

enum { MEASURED_CORES = 132 };

/* A small GPU has the same cost for each launch and transfer, so sizes shrink only so far. */
enum { FEWEST_CORES = MEASURED_CORES / 4 };

/* A part's workspace is many times its input, and several parts must fit a card's memory cap. */
enum { PARTS_IN_MEMORY = 512 };

static size_t scaled(size_t bytes, unsigned cores) {
    return bytes * max_size(cores, FEWEST_CORES) / MEASURED_CORES;
}

struct tuning tuning_for(const struct device *device) {
    struct tuning tuning = DEFAULT_TUNING;
    if (!device || !device->info.is_gpu) return tuning;
    tuning.small_batch_bytes = scaled(tuning.small_batch_bytes, device->cores);
    tuning.bytes_a_repeat = scaled(tuning.bytes_a_repeat, device->cores);
    tuning.part_bytes = min_size(scaled(tuning.part_bytes, device->cores),
                                 max_size(device->info.memory / PARTS_IN_MEMORY, MIB));
    tuning.pieces_at_once = (uint32_t)scaled(tuning.pieces_at_once, device->cores);
    tuning.searches_at_once = (uint32_t)scaled(tuning.searches_at_once, device->cores);
    /* NVIDIA's OpenCL runs the small parts of many queues one after the other. */
    if (device->info.backend == JP_BACKEND_OPENCL) {
        tuning.blocking_lanes = 2, tuning.staggered_in_budget = 2;
    }
    return tuning;
}
