/* The sides in this build, in the order of measuring. The peers come first, so that jetpeg's lines
 * can give their ratios at once. The peer that takes longest to time where it is slow comes after
 * those that can show it to be hopeless. */
#include "side.h"

const side *const all_sides[MAX_SIDES + 1] = {
#ifdef BENCH_NVJPEG
    &nvjpeg_hardware_side, &nvjpeg_decode_side, &nvjpeg_gpu_hybrid_side,
#endif
    &turbo_side,           &jetpeg_cuda_side,   &jetpeg_hardware_side,
    &jetpeg_opencl_side,   &jetpeg_cpu_side,
};
