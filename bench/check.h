/* Checks a timed output against the reference's pixels. */
#ifndef BENCH_CHECK_H
#define BENCH_CHECK_H

#include "set.h"
#include "timing.h"

/* nvJPEG's results are close to libjpeg-turbo's, not equal. This mean error only catches a wrong
 * picture, or one that was never written. */
enum { INEXACT_TOLERANCE = 16 };

/* Compares an output with the reference and counts it in `found`. It is wrong if its samples are
 * off by more than `tolerance` levels on average, so 0 demands equality. */
bool check_pixels(const photo *file, const uint8_t *rgb, size_t tolerance, findings *found,
                  verdict *result);

#endif
