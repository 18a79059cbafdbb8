/* The order for one file: an image to encode, with its options checked and worked out. */
#ifndef JP_JPEG_ORDER_H
#define JP_JPEG_ORDER_H

#include "jetpeg.h"
#include "jpeg/sink.h"

struct order {
    const jp_image *image;
    const jp_encoding *encoding;
    jp_file *file;
    jp_result *result;

    uint32_t components;
    uint32_t sampling_x, sampling_y; /* luma's; chroma has one block in an MCU */
    uint32_t mcus_across, mcus, mcu_blocks, blocks;
    uint8_t quantizers[2][64]; /* by rows */
    size_t metadata_size;

    size_t scan_room; /* what the gpu route has found the scan to need; 0 before it has tried */
    uint8_t *coded;   /* from malloc: what libjpeg-turbo wrote, from its SOI on */
    size_t coded_size;
    bool allocated, done;
};

/* Needs only the image's shape. `encoding` may be null. */
jp_status prepare_order(struct order *order, const jp_image *image, const jp_encoding *encoding);

uint64_t largest_file_size(const struct order *order);

/* The `metadata_size` bytes that start the file. */
void write_file_start(struct sink *sink, const struct order *order);

/* What follows them in a baseline file, up to the entropy-coded data. `huffman` is by class and
 * slot, as STANDARD_HUFFMAN. */
void write_baseline_headers(struct sink *sink, const struct order *order,
                            const uint8_t *const huffman[2][2]);

enum { MAX_BASELINE_HEADER_BYTES = 640 };

#endif
