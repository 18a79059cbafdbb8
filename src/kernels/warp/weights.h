/* The filters' weights at any phase, in integers. They always sum to one. A fraction has 32 bits.
 */
#ifndef JP_KERNELS_WARP_WEIGHTS_H
#define JP_KERNELS_WARP_WEIGHTS_H

#include "job.h"

enum { MAX_TAPS = 6, WEIGHT_BITS = 30, WEIGHT_ONE = 1 << WEIGHT_BITS, SHORT_WEIGHT_BITS = 14 };

FUNCTION i32 times_signed_fraction(i32 value, i32 fraction) {
    return (i32)((i64)value * fraction >> 32);
}

/* With p = t (1 - t), the last weight of Keys' cubic is -p t / 2 and that of Lagrange's is
 * -p (1 + t) / 6: both are -p (base + slope t). In both, the outer weights sum to -p / 2, and a
 * ramp stays a ramp, which settles the inner ones. */
FUNCTION void cubic_weights(SHARED_JOB struct warp_job *job, u32 t, i32 *weights) {
    u32 p = times_fraction(t, 0 - t);
    weights[3] = -(i32)times_fraction(job->cubic_base + times_fraction(job->cubic_slope, t), p);
    weights[0] = -(i32)(p >> (33 - WEIGHT_BITS)) - weights[3];
    weights[2] = (i32)(t >> (32 - WEIGHT_BITS)) + weights[0] - 2 * weights[3];
}

/* c0 + c1 s + c2 s^2 + c3 s^3, where `quarter_s` is s / 4 as a fraction. */
FUNCTION i32 polynomial(i32 quarter_s, i32 c0, i32 c1, i32 c2, i32 c3) {
    i32 sum = c2 + 4 * times_signed_fraction(c3, quarter_s);
    sum = c1 + 4 * times_signed_fraction(sum, quarter_s);
    return c0 + 4 * times_signed_fraction(sum, quarter_s);
}

/* Each normalised Lanczos weight is the bilinear one plus t (1 - t) times a polynomial in 2t - 1,
 * to within 2e-7: a least-squares fit at Chebyshev's nodes. Opposite taps share one, with the sign
 * of its odd part changed. */
FUNCTION void lanczos_weights(u32 t, i32 *weights) {
    i32 p = (i32)times_fraction(t, 0 - t), centred = (i32)(t ^ 0x80000000u);
    i32 square = times_signed_fraction(centred, centred);
    i32 even[3] = {polynomial(square, 105040074, 10415372, -4844702, 389764),
                   polynomial(square, -583555139, 29294840, -1308895, 589515),
                   polynomial(square, 478515065, -39710212, 6153596, -979279)};
    i32 odd[3] = {polynomial(square, -137275844, 29138444, -3271775, 414845),
                  polynomial(square, 389034892, -62724642, 7704171, -1029614),
                  polynomial(square, -722992991, 106579667, -15337584, 2010222)};
    UNROLL for (u32 i = 0; i < 3; i++) {
        i32 lean = 2 * times_signed_fraction(odd[i], centred);
        weights[i] = times_signed_fraction(even[i] + lean, p);
        weights[5 - i] = times_signed_fraction(even[i] - lean, p);
    }
    weights[3] += (i32)(t >> (32 - WEIGHT_BITS));
}

/* The taps that come before the sample at or below the position. */
FUNCTION u32 taps_before(u32 taps) {
    return (taps - 1) / 2;
}

/* Weights with `bits` of fraction. */
FUNCTION void find_weights(SHARED_JOB struct warp_job *job, u32 fraction, u32 taps, u32 bits,
                           i32 *weights) {
    if (taps == 2) weights[1] = (i32)(fraction >> (32 - WEIGHT_BITS));
    if (taps == 4) cubic_weights(job, fraction, weights);
    if (taps == 6) lanczos_weights(fraction, weights);
    i32 rest = 1 << bits;
    UNROLL for (u32 i = 0; i < taps; i++) {
        if (i == taps_before(taps)) continue;
        weights[i] = (weights[i] + (WEIGHT_ONE >> bits >> 1)) >> (WEIGHT_BITS - bits);
        rest -= weights[i];
    }
    weights[taps_before(taps)] = rest;
}

#endif
