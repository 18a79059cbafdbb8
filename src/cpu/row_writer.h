/* From a decoder's rows to the caller's image: crops, converts, lays on a background and turns. */
#ifndef JP_CPU_ROW_WRITER_H
#define JP_CPU_ROW_WRITER_H

#include "image/rows.h"
#include "jpeg/decoding.h"

struct row_writer {
    struct row_sink sink;
    const struct decoding *decoding; /* whose result is told of alpha that is dropped */
    const jp_image *image;           /* grey or RGB, in host memory */
    uint8_t *scratch;                /* of row_scratch_bytes */
};

size_t row_scratch_bytes(const struct decoding *decoding, const jp_image *image);

struct row_writer row_writer_for(const struct decoding *decoding, const jp_image *image,
                                 void *scratch);

#endif
