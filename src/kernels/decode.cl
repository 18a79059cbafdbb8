/* The decoding kernels, in the order in which they run. Some files use helpers of those before
 * them, so they compile only in this order. */
// clang-format off
#include "decode/unstuff.cl"
#include "decode/synchronize.cl"
#include "decode/short_chunks.cl"
#include "decode/index.cl"
#include "decode/first_bands.cl"
#include "decode/cuts.cl"
#include "decode/search.cl"
#include "decode/refinements.cl"
#include "decode/transform.cl"
#include "decode/transform_progressive.cl"
#include "decode/paint.cl"
#include "decode/paint_deep.cl"
// clang-format on
