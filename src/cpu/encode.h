/* Encoding with libjpeg-turbo. Both calls fill in the order's `coded`, which has no metadata, or
 * else fail its result. */
#ifndef JP_CPU_ENCODE_H
#define JP_CPU_ENCODE_H

#include "jpeg/order.h"

/* `pixels` is the order's image, or a copy of it, in host memory. */
void cpu_encode(struct order *order, const jp_image *pixels);

/* From quantised coefficients, laid out as kernels/encode/jobs.h says. */
void cpu_encode_coefficients(struct order *order, const int16_t *coefficients);

#endif
