#include "operations/normalize.h"

#include <math.h>

#include "base/error.h"
#include "base/system.h"
#include "kernels/steps/job.h"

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

uint32_t bits_of_sample(float value, jp_sample sample) {
    switch (sample) {
    case JP_SAMPLE_F32: return bits_of_float(value);
    case JP_SAMPLE_F16: return half_bits_of(value);
    case JP_SAMPLE_BF16: return shift_to_nearest_even(bits_of_float(value), 16);
    default: return (uint32_t)fminf(fmaxf(value, 0), 255);
    }
}

void fill_level_table(uint32_t table[LEVEL_COUNT], jp_sample sample, float mean, float deviation) {
    if (deviation == 0) deviation = 1;
    for (uint32_t level = 0; level < LEVEL_COUNT; level++) {
        float value = ((float)level / 255 - mean) / deviation;
        table[level] = sample == JP_SAMPLE_U8 ? level : bits_of_sample(value, sample);
    }
}

static uint32_t noise_tables[JP_SAMPLE_BF16 + 1][NOISE_SAMPLES];

/* Newton's method, with each quantile as the first guess for the next. */
static void fill_noise_tables(void) {
    double quantile = 0;
    for (unsigned i = NOISE_SAMPLES / 2; i < NOISE_SAMPLES; i++) {
        for (unsigned round = 0; round < 6; round++) {
            double excess = erfc(-quantile * M_SQRT1_2) / 2 - (i + 0.5) / NOISE_SAMPLES;
            quantile -= excess * sqrt(2 * M_PI) * exp(quantile * quantile / 2);
        }
        for (jp_sample sample = JP_SAMPLE_F32; sample <= JP_SAMPLE_BF16; sample++) {
            noise_tables[sample][i] = bits_of_sample((float)quantile, sample);
            noise_tables[sample][NOISE_SAMPLES - 1 - i] = bits_of_sample((float)-quantile, sample);
        }
    }
}

const uint32_t *noise_table(jp_sample sample) {
    static once filled;
    run_once(&filled, fill_noise_tables);
    return noise_tables[sample];
}
