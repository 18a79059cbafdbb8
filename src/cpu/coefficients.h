/* The host's half of the hybrid route: libjpeg-turbo's entropy decoding alone. */
#ifndef JP_CPU_COEFFICIENTS_H
#define JP_CPU_COEFFICIENTS_H

#include "jpeg/header.h"

/* Where one component goes. Its size is rounded up to its sampling factors. */
struct coefficient_plane {
    int16_t *blocks; /* 64 coefficients each, in natural order */
    uint32_t columns, rows;
    uint16_t *quantizers; /* 64, in zig-zag order */
};

/* `result` must start as JP_OK. A file that needs block smoothing fails. */
void read_coefficients(const struct header *header, const struct coefficient_plane *planes,
                       unsigned max_scans, jp_result *result);

#endif
