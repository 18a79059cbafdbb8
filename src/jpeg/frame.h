/* The syntax of a file that is to be written: its frame, its scans and their headers. Nothing here
 * depends on where the coefficients come from. */
#ifndef JP_JPEG_FRAME_H
#define JP_JPEG_FRAME_H

#include "jpeg/sink.h"

/* The first component takes luma's Huffman tables, and the others chroma's. */
struct frame_spec {
    uint32_t width, height;
    uint32_t components; /* 1 or 3 */
    struct sampling {
        uint8_t x, y;
    } sampling[3];
    uint16_t restart_interval;
    bool progressive, optimize; /* the first implies the second */
    uint8_t ids[3], quantizer_slots[3];
    uint8_t quantizers[3][64]; /* by rows; of each component that is the first with its slot */

    /* count_frame_blocks works these out from the rest. */
    struct sampling most_sampling;
    uint32_t mcus_across, mcus, mcu_blocks, blocks;
};

/* A scan that starts at the DC has all components. */
struct scan_spec {
    uint8_t component;
    uint8_t band_first, band_last; /* Ss and Se */
    uint8_t previous_shift, shift; /* Ah and Al */
};

struct scan_script {
    const struct scan_spec *scans;
    uint32_t count;
};

enum {
    MOST_WRITTEN_SCANS = 10,
    MOST_WRITTEN_MCU_BLOCKS = 10,
    /* Of the frame's segments, with two quantisation tables, and one scan's. */
    MAX_HEADER_BYTES = 640
};

static inline bool has_dc_symbols(const struct scan_spec *scan) {
    return !scan->band_first && !scan->previous_shift;
}

static inline bool has_ac_symbols(const struct scan_spec *scan) {
    return scan->band_last > 0;
}

void count_frame_blocks(struct frame_spec *frame);

struct scan_script script_of(const struct frame_spec *frame);

/* What follows the metadata: DQT, SOF and, unless the scans bring their own, DHT. */
void write_frame_headers(struct sink *sink, const struct frame_spec *frame);

/* What follows a scan's own tables: DRI for the first, and SOS. */
void write_scan_header(struct sink *sink, const struct frame_spec *frame, uint32_t index);

#endif
