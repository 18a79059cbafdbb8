/* The cpu route of a lossless job: libjpeg-turbo reads and writes the coefficients. */
#ifndef JP_CPU_LOSSLESS_H
#define JP_CPU_LOSSLESS_H

#include "jpeg/decoding.h"
#include "jpeg/writing.h"

/* As cpu_encode. */
void cpu_rewrite(const struct decoding *decoding, struct writing *writing, unsigned max_scans);

#endif
