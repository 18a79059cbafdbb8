/* The encoding kernels, in the order in which they run. */
// clang-format off
#include "encode/transform.cl"
#include "encode/clear.cl"
#include "encode/count.cl"
#include "encode/runs.cl"
#include "encode/optimize.cl"
#include "encode/entropy.cl"
#include "encode/stuff.cl"
// clang-format on
