/* The cpu route: libjpeg-turbo decodes one image into host memory. */
#ifndef JP_CPU_DECODE_H
#define JP_CPU_DECODE_H

#include "cpu/turbo.h"
#include "jpeg/decoding.h"

/* `image` is the decoding's, or a stand-in for it. The outcome goes to the decoding's result. */
void cpu_decode(const struct decoding *decoding, const jp_image *image, unsigned max_scans);

/* Drains a decoder whose header has been read. Errors leave by its escape. */
typedef void (*turbo_reader)(j_decompress_ptr decoder, void *argument);

void run_turbo_decoder(const struct header *header, unsigned max_scans, turbo_reader read,
                       void *argument, jp_result *result);

/* The two halves of cpu_decode's reader. */
void read_pixels(j_decompress_ptr decoder, const struct decoding *decoding, const jp_image *image);
void read_yuv_planes(j_decompress_ptr decoder, const struct decoding *decoding,
                     const jp_image *image);

/* Memory that goes when the decoder does. */
static inline void *decoder_scratch(j_decompress_ptr decoder, size_t size) {
    return decoder->mem->alloc_large((j_common_ptr)decoder, JPOOL_IMAGE, size);
}

#endif
