/* The order for one file: an image to encode, with its options checked and worked out. */
#ifndef JP_JPEG_ORDER_H
#define JP_JPEG_ORDER_H

#include "jetpeg.h"
#include "jpeg/frame.h"

struct order {
    const jp_image *image;
    const jp_encoding *encoding;
    jp_file *file;
    jp_result *result;

    struct frame_spec frame;
    size_t metadata_size;

    size_t stream_room; /* what the gpu route has found the scans to need; 0 before it has tried */
    uint8_t *coded;     /* from malloc: what libjpeg-turbo wrote, from its SOI on */
    size_t coded_size;
    bool allocated, done;
};

/* Needs only the image's shape. `encoding` may be null. */
jp_status prepare_order(struct order *order, const jp_image *image, const jp_encoding *encoding);

uint64_t largest_file_size(const struct order *order);

/* The `metadata_size` bytes that start the file. */
void write_file_start(struct sink *sink, const struct order *order);

#endif
