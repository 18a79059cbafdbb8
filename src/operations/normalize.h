/* 8-bit samples as floats, halves or bfloat16s, from tables that make every device agree. */
#ifndef JP_OPERATIONS_NORMALIZE_H
#define JP_OPERATIONS_NORMALIZE_H

#include "jetpeg.h"

enum { LEVEL_COUNT = 256 };

/* Both must be finite. */
jp_status check_normalization(const float *mean, const float *deviation, unsigned channels);

/* For U8 the value is clamped and cut off, and otherwise rounded to the nearest even. */
uint32_t bits_of_sample(float value, jp_sample sample);

/* NOISE_SAMPLES equally likely values of the standard normal distribution, as floating point. */
const uint32_t *noise_table(jp_sample sample);

/* Gives each 8-bit level the bits of (level / 255 - mean) / deviation as a `sample` of F32, F16 or
 * BF16. Each step is rounded to a float, as in torchvision's ToTensor and Normalize, and the result
 * to the nearest even. A deviation of zero stands for 1. For U8, each level gets itself. */
void fill_level_table(uint32_t table[LEVEL_COUNT], jp_sample sample, float mean, float deviation);

#endif
