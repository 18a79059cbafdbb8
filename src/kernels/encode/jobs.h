/* What the host and the encoding kernels agree on. Fields that end in `_at` are offsets from the
 * start of a part's workspace.
 *
 * An encode_job turns pixels into coefficients. The entropy coder needs only those: a body_job
 * stands for all of a file's scans, with their tables and headers, and each scan has a coding_job.
 *
 * A picture's blocks are numbered MCU by MCU. Coefficients are 16 bits wide and in zig-zag order,
 * in octets, of which those after the first are read only if they are not all zero: a picture holds
 * every block's first octet, then every block's second, so that neighbouring threads touch
 * neighbouring memory. A scan numbers its own blocks in its own order, and a tile is TILE_BLOCKS of
 * those. */
#ifndef JP_KERNELS_ENCODE_JOBS_H
#define JP_KERNELS_ENCODE_JOBS_H

#include "../portable.h"

enum {
    PATCH_THREADS = 128, /* a patch is as many whole MCUs as have this many blocks */
    TILE_BLOCKS = 256,
    UNIT_BYTES = 16, /* of the stream, for one thread to stuff */

    /* Counts and codes are kept for luma and then chroma: 256 AC symbols, and the DC ones. */
    DC_SYMBOLS_AT = 256,
    SLOT_SYMBOLS = 272,
    CODE_LENGTH_BITS = 5,
    SCAN_TABLES = 4,   /* luma's DC and AC, then chroma's */
    TABLE_BYTES = 200, /* holds a DHT segment with the 176 AC symbols of 8-bit samples */
    SCAN_HEADER_BYTES = 22
};

/* Stands for the size of a stream whose bit positions would not fit 32 bits. */
#define STREAM_TOO_LONG 0xffffffffu

/* Those that can be read a word at a time, and the rest. */
enum pixel_layout { THREE_BYTE_PIXELS, FOUR_BYTE_PIXELS, FULL_PLANES, OTHER_PIXELS };

/* Red, green or blue, or Y, Cb or Cr. */
struct source_channel {
    u64 origin;
    u32 pitch, step;
    u32 subsample_x, subsample_y;
};

struct coefficient_store {
    u32 blocks;
    u32 values_at;
    u32 octets_at; /* u8 for a block: which of its octets are not all zero */
};

/* Those of all a body's scans. The kernel that makes the coefficients sets them to zero, which
 * spares a launch. */
struct symbol_counts {
    u32 at, words;
};

struct encode_job {
    struct source_channel channels[3];
    u32 width, height;
    u32 layout, is_rgb, blue_first;
    u32 rows_are_aligned; /* each starts a word */
    u32 rows_adjoin;      /* no bytes lie between them */
    u32 sampling_x, sampling_y;
    u32 mcus_across, mcus, mcu_blocks;
    u32 first_patch;
    struct coefficient_store coefficients;
    struct symbol_counts counts;
    u8 quantizers[2][64]; /* by rows */
};

/* T.81, F.1.2 and G.1.2. The last two have end-of-band runs. */
enum coding_kind { CODE_SEQUENTIAL, CODE_FIRST_DC, CODE_DC_BITS, CODE_FIRST_AC, CODE_AC_BITS };

struct coding_job {
    u64 backs; /* a hex digit for each place in an MCU: how far back its DC's prediction lies */
    u32 chroma_places; /* a bit for each that takes chroma's tables */
    u32 mcu_blocks;
    struct coefficient_store coefficients;

    /* An AC scan takes one component by rows, without the blocks that only fill MCUs. */
    u32 blocks_across, mcus_across, sampling_x, sampling_y, first_place;

    u32 body, is_last;
    u32 kind, band_first, band_last, shift;
    u8 band[8]; /* for each octet, a bit for each of its values that the scan has */
    u32 blocks, first_tile, tiles;
    u32 interval_blocks, intervals; /* between restarts; without any, the scan is one interval */
    u32 span_shift, spans;          /* see runs.cl */

    /* u32 for a block: its first bit within its tile. Until the runs are cut, see runs.h. */
    u32 offsets_at;
    u32 sums_at, shifts_at; /* its stretch of the body's */
    u32 runs_at;            /* u16 for a block: the length of the run that it starts, or 0 */
    u32 leaps_at;           /* u16 for a block; see runs.cl */
    u32 crossings_at;       /* struct crossings for a span */
    u32 codes_at;           /* with own tables, the symbols' counts at first */
    u32 own_tables;         /* a bit for each of the SCAN_TABLES that is made for this scan */
    u32 tables_at;          /* their DHT segments */
    u16 header_size;
    u8 header[SCAN_HEADER_BYTES]; /* what follows those: DRI and SOS */
};

/* Blocks at which runs start, or 0. */
struct crossings {
    u32 departure; /* the first beyond the span, if the span has a break and this is not one */
    u32 entry;     /* the span's first, if that is not a break */
};

struct body_job {
    u32 first_scan, first_tile, tiles, intervals;
    u32 sums_at; /* u32 for a tile: its bits; then those before it */
    /* u32 for each interval, and one more: the bits of headers, padding and markers just before it;
     * then the sum of those for the intervals before it. */
    u32 shifts_at;
    /* The body before stuffing, in big-endian words. A bit for each of its bytes follows, which is
     * set where stuffing must leave that byte alone. */
    u32 stream_at, stream_room;
    struct symbol_counts counts;
    u32 first_slice, slices; /* of the stream, for a group each to stuff */
};

/* What became of a body. It was written if `size` is not 0. */
struct coded_body {
    u32 stream_bytes;
    u32 place, size; /* in the part's output; with stuffing and the EOI marker */
};

/* The kernels' parameter. A part starts with a u32 that counts the output's bytes. */
struct encode_part {
    u64 start;
    u32 jobs_at, bodies_at, scans_at, coded_at;
    u32 patch_owners_at, tile_owners_at, slice_owners_at; /* u16: the job of each */
    u32 output_at, output_room;
    u32 first_patch; /* of this launch */
};

FUNCTION bool has_runs(u32 kind) {
    return kind >= CODE_FIRST_AC;
}

/* A symbol's code with room for the value's bits behind it, and the length of both. */
FUNCTION u32 code_entry(u32 symbol, u32 code, u32 length) {
    u32 value_bits = symbol % 16;
    return code << value_bits << CODE_LENGTH_BITS | (length + value_bits);
}

#endif
