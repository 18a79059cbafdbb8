#include "device/cuda_driver.h"

#include "base/sizes.h"
#include "base/system.h"

#define SYMBOL(name, suffix, ...) {#name suffix, &cuda.name},

struct cuda_driver cuda;

static void find_calls(void) {
    static const struct symbol queries[] = {EACH_CUDA_QUERY(SYMBOL)};
    static const struct symbol calls[] = {EACH_CUDA_CALL(SYMBOL)};
    cuda.has_queries = load_library(CUDA_LIBRARY, queries, COUNT_OF(queries));
    cuda.has_calls = cuda.has_queries && load_library(CUDA_LIBRARY, calls, COUNT_OF(calls));
}

void open_cuda_driver(void) {
    static once opening;
    run_once(&opening, find_calls);
}

int cuda_driver_version(void) {
    int version = 0;
    cuda.cuDriverGetVersion(&version);
    return version;
}
