/* The sides in this build, in the order of the report. */
#include "side.h"

const side *const all_sides[MAX_SIDES + 1] = {
    &jetpeg_cuda_side,   &jetpeg_opencl_side,     &jetpeg_cpu_side,      &turbo_side,
#ifdef BENCH_NVJPEG
    &nvjpeg_decode_side, &nvjpeg_gpu_hybrid_side, &nvjpeg_hardware_side,
#endif
};
