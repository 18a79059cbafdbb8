/* libjpeg-turbo with its default settings: the source of the reference pixels, and a peer. */
#ifndef BENCH_REFERENCE_H
#define BENCH_REFERENCE_H

#include "base.h"

typedef struct reference_decoder reference_decoder;

reference_decoder *reference_create(void);
void reference_destroy(reference_decoder *decoder);

/* Both calls fail on a warning too, since decoders may differ on a damaged file. */
bool reference_shape(reference_decoder *decoder, const uint8_t *data, size_t size, uint32_t *width,
                     uint32_t *height, verdict *result);

/* Writes interleaved RGB without padding. */
bool reference_decode(reference_decoder *decoder, const uint8_t *data, size_t size, uint8_t *rgb,
                      verdict *result);

/* The headers' version and the file that was loaded, which can belong to another release. */
void reference_describe(char text[TEXT_SIZE]);

#endif
