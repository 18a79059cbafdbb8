#include "operations/normalize.h"

#include <math.h>

#include "base/error.h"
#include "kernels/samples.h"

jp_status check_normalization(const float *mean, const float *deviation, unsigned channels) {
    for (unsigned i = 0; i < channels; i++) {
        if (!isfinite(mean[i]) || !isfinite(deviation[i])) {
            return FAIL(JP_ERROR_ARGUMENT, "the mean or deviation of channel %u is not finite", i);
        }
    }
    return JP_OK;
}

static uint32_t shift_to_nearest_even(uint32_t bits, unsigned shift) {
    return (bits + (1U << (shift - 1)) - 1 + (bits >> shift & 1)) >> shift;
}

/* For anything but NaN. */
static uint32_t half_bits_of(float value) {
    const uint32_t infinity = 0x7C00, exponent_bias_change = (127U - 15) << 23;
    uint32_t sign = bits_of_float(value) >> 16 & 0x8000;
    float size = fabsf(value);
    if (size >= 0x1p16F) return sign | infinity;
    if (size < 0x1p-14F) return sign | (uint32_t)lrintf(size * 0x1p24F);
    return sign | shift_to_nearest_even(bits_of_float(size) - exponent_bias_change, 13);
}

void fill_level_table(uint32_t table[LEVEL_COUNT], jp_sample sample, float mean, float deviation) {
    if (deviation == 0) deviation = 1;
    for (uint32_t level = 0; level < LEVEL_COUNT; level++) {
        float value = ((float)level / 255 - mean) / deviation;
        switch (sample) {
        case JP_SAMPLE_F32: table[level] = bits_of_float(value); break;
        case JP_SAMPLE_F16: table[level] = half_bits_of(value); break;
        case JP_SAMPLE_BF16: table[level] = shift_to_nearest_even(bits_of_float(value), 16); break;
        default: table[level] = level;
        }
    }
}
