/* What the host and the encoding kernels agree on. Fields that end in `_at` are offsets from the
 * start of a part's workspace.
 *
 * Blocks are numbered in the scan's order, and a tile is TILE_BLOCKS of them. Coefficients are
 * 16 bits wide and in zig-zag order, in octets: an image holds every block's first octet, then
 * every block's second, so that neighbouring threads touch neighbouring memory. */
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
    TABLE_BYTES = 192 /* holds 16 counts and baseline's 162 symbols */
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

struct encode_job {
    struct source_channel channels[3];
    u32 width, height;
    u32 layout, is_rgb, blue_first;
    u32 sampling_x, sampling_y;
    u32 mcus_across, mcus, mcu_blocks, blocks;
    u32 first_patch, first_tile, tiles;
    u32 interval_blocks, intervals; /* between restarts; without any, the scan is one interval */

    u32 coefficients_at;
    u32 octets_at;  /* u8 for a block: which of its octets are not all zero */
    u32 offsets_at; /* u32 for a block: its first bit within its tile */
    u32 sums_at;    /* u32 for a tile: its bits, later its stuffed bytes; then those before it */
    u32 shifts_at;  /* u32 for an interval: the bits of padding and markers before it */
    u32 counts_at;  /* 0 with the standard tables */
    u32 codes_at;
    u32 tables_at; /* optimised ones, as in DHT segments: luma's DC and AC, then chroma's */
    /* The scan before stuffing, in big-endian words. A bit for each of its bytes follows, which is
     * set where a marker starts. */
    u32 stream_at, stream_room;
    u8 quantizers[2][64]; /* by rows */
};

/* What became of a job. The scan was written if the stream fitted its room and `size` is not 0. */
struct coded_scan {
    u32 stream_bytes;
    u32 place, size; /* in the part's output; with stuffing and the EOI marker */
};

/* The kernels' parameter. A part starts with a u32 that counts the output's bytes. */
struct encode_part {
    u64 start;
    u32 jobs_at, scans_at;
    u32 patch_owners_at, tile_owners_at; /* u16: the job of each */
    u32 output_at, output_room;
    u32 first_patch; /* of this launch */
    u32 unused;
};

/* A symbol's code with room for the value's bits behind it, and the length of both. */
FUNCTION u32 code_entry(u32 symbol, u32 code, u32 length) {
    u32 value_bits = symbol % 16;
    return code << value_bits << CODE_LENGTH_BITS | (length + value_bits);
}

#endif
