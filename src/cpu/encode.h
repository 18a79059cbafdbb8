/* Encoding with libjpeg-turbo. Both calls fill in the writing's `coded`, which has no metadata, or
 * else fail its result. */
#ifndef JP_CPU_ENCODE_H
#define JP_CPU_ENCODE_H

#include "cpu/turbo.h"
#include "jpeg/writing.h"

/* `pixels` is the writing's image, or a copy of it, in host memory. */
void cpu_encode(struct writing *writing, const jp_image *pixels);

/* From quantised coefficients, laid out as kernels/encode/jobs.h says. */
void cpu_encode_coefficients(struct writing *writing, const int16_t *coefficients);

/* Sets up a fresh encoder, and gives it the picture. Errors leave by its escape. */
typedef void (*turbo_writer)(j_compress_ptr encoder, void *argument);

void run_turbo_encoder(struct writing *writing, turbo_writer write, void *argument,
                       jp_result *result);

/* For a writer, once the colour space is set: the size and the scans. */
void configure_frame(j_compress_ptr encoder, const struct frame_spec *frame);

#endif
