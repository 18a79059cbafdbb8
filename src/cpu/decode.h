/* The cpu route: libjpeg-turbo, or another codec, decodes one image into host memory. */
#ifndef JP_CPU_DECODE_H
#define JP_CPU_DECODE_H

#include "cpu/turbo.h"
#include "jpeg/decoding.h"

/* `image` is the decoding's, or a stand-in for it. The outcome goes to the decoding's result. */
void cpu_decode(const struct decoding *decoding, const jp_image *image, unsigned max_scans);

/* What cpu_decode holds beside the image, where that grows with the picture. */
size_t host_scratch_bytes(const struct decoding *decoding);

/* The warning that cpu_decode would give a JPEG file, in `scratch`; or null. */
const char *cpu_find_warning(const struct decoding *decoding, unsigned max_scans,
                             jp_result *scratch);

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
