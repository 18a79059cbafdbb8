/* The writing of one file: an image to encode, with its options checked and worked out. */
#ifndef JP_JPEG_WRITING_H
#define JP_JPEG_WRITING_H

#include "jetpeg.h"
#include "jpeg/frame.h"

struct writing {
    const jp_image *image; /* null for a lossless job, which brings the coefficients */
    size_t source_bytes;   /* that those took in its source */
    const jp_encoding *encoding;
    jp_file *file;
    jp_result *result;

    struct frame_spec frame;
    uint8_t *start; /* from malloc: SOI, JFIF and the metadata; null if there is none of the last */
    size_t metadata_size;

    size_t stream_room; /* what the gpu route has found the scans to need; 0 before it has tried */
    uint8_t *coded;     /* from malloc: libjpeg-turbo's file, from its SOI on; or another codec's */
    size_t coded_size;
    bool allocated, done;
};

/* For a writing of a JPEG file that has its image, of which only the shape counts, and its
 * encoding.
 */
jp_status prepare_writing(struct writing *writing);

static inline bool is_jpeg_writing(const struct writing *writing) {
    return writing->encoding->codec == JP_CODEC_JPEG;
}

uint64_t largest_file_size(const struct writing *writing);

/* The `metadata_size` bytes that start the file. */
void write_file_start(struct sink *sink, const struct writing *writing);

#endif
