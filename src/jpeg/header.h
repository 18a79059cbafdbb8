/* A JPEG file's headers. The parser accepts what libjpeg-turbo accepts, and copies nothing: tables
 * are pointers into the file. */
#ifndef JP_JPEG_HEADER_H
#define JP_JPEG_HEADER_H

#include "jetpeg.h"
#include "jpeg/segments.h"

enum { COMPONENT_SLOTS = 4, TABLE_SLOTS = 4 };

enum { MAX_JPEG_SIDE = 65500 }; /* libjpeg-turbo's limit */

/* libjpeg-turbo estimates these first coefficients where a progressive file leaves them
 * incomplete, and only the cpu route does the same. */
enum { SMOOTHED_POSITIONS = 10 };
#define NEEDS_SMOOTHING "the progressive scans are incomplete, which calls for block smoothing"

#define TOO_MANY_SCANS "the file has more than the limit of %u scans"

/* A scan's header, with the tables that were in force at that point. Missing ones are null. */
struct scan {
    size_t data_at; /* its first entropy-coded byte */
    unsigned component_count;
    struct scan_component {
        unsigned index;            /* in the frame */
        const uint8_t *dc, *ac;    /* 16 counts, then the symbols */
        const uint8_t *quantizers; /* from the byte that holds the precision */
    } components[COMPONENT_SLOTS];
    unsigned restart_interval;
    uint8_t band_first, band_last; /* Ss and Se */
    uint8_t previous_shift, shift; /* Ah and Al */
};

struct header {
    jp_info info;
    unsigned max_sampling_x, max_sampling_y;
    struct scan scan;    /* the one that was read last */
    const char *warning; /* a harmless irregularity, or null */

    struct segment_reader reader;
    uint8_t component_ids[COMPONENT_SLOTS], quantizer_slots[COMPONENT_SLOTS];
    const uint8_t *huffman[2][TABLE_SLOTS], *quantizers[TABLE_SLOTS];
    unsigned restart_interval;
    bool has_jfif, has_adobe;
    uint8_t adobe_transform;
    unsigned exif_segments, xmp_orientation;
    /* Where the frame header has a height that stands in for the true one, which DNL gives; or 0.
     */
    size_t false_height_at;
};

/* Reads up to the first scan's data. The file starts with SOI. */
jp_status read_header(const uint8_t *data, size_t size, struct header *header);

/* For a file whose headers have failed: whether more of it could mend that. */
bool may_be_cut_off(const struct header *header, jp_status status);

/* Reads on from the end of a scan's data, to the next scan's data or to the end of the image. */
jp_status read_to_next_scan(struct header *header, bool *found);

/* The end of the last scan's data before any header that is malformed. */
size_t end_of_sound_scans(const struct header *header);

/* Counts the scans from the one that was read last on, stopping once it is past `limit`. */
unsigned count_scans(const struct header *header, unsigned limit);

/* Whether the first scan must be the only one. */
static inline bool has_one_scan(const struct header *header) {
    return header->info.process != JP_PROCESS_PROGRESSIVE &&
           header->scan.component_count == header->info.components;
}

/* The MCUs of an interleaved scan. */
jp_rect all_mcus(const struct header *header);

/* Of the whole picture. A lossless file has samples instead, which take no more. */
size_t coefficient_bytes(const struct header *header);

size_t huffman_symbol_count(const uint8_t *table);

#endif
