/* What the host and the decoding kernels tell each other.
 *
 * A batch is decoded in parts, each in one stretch of workspace. OpenCL 1.2 cannot store pointers,
 * so fields that end in `_at` are byte offsets from the start of that stretch. */
#ifndef JP_KERNELS_DECODE_JOBS_H
#define JP_KERNELS_DECODE_JOBS_H

#include "../components.h"
#include "../turn.h"
#include "verdict.h"

enum {
    DECODE_THREADS = 256, /* in a group, except where a thread stands for a block */
    TRANSFORM_THREADS = 128,
    TILE_BYTES = 32 * DECODE_THREADS, /* stuffed bytes for one group */
    STREAM_SLACK = 384,               /* readers fetch up to this many bytes past the data */
    PAINT_WIDTH = 128,                /* the pixels of one painting group */
    PAINT_HEIGHT = 32,
    MAX_MCU_BLOCKS = 10,
    MAX_CODERS = 4,
    STEP_ENTRIES = 4096,
    TABLE_GROUPS = 2, /* share the building of a scan's tables */
    MAX_LOOKUP_BITS = 10
};

/* The limits of guess_short_chunks: see short_chunks.cl. */
enum {
    MIN_TRIALS = 3, /* for each chunk */
    MAX_TRIALS = 6,
    MAX_SHORT_CHUNK_BITS = 511,
    MAX_STRETCH_BITS = 30720,
    MAX_SHARES = 16 /* groups that guess one index_blocks group's chunks */
};

/* Each `owners` array gives a group the offset of the job that it works on. */
struct decode_part {
    u64 start;          /* in the workspace buffer */
    u64 verdict_copies; /* the address of host memory for painting to copy them to, or 0 */
    u32 scans_at, tiles_at;
    u32 tile_count, chunk_groups;
    u32 tile_owners_at, chunk_owners_at, block_owners_at, paint_owners_at;
    u32 first_paint_group; /* of this launch */
};

/* A DHT table as the file has it. */
struct huffman_spec {
    u8 counts[16];
    u8 symbols[256];
};

struct long_codes {
    /* For each length: the left-aligned code after the last in the top half, and in the lowest
     * byte what turns a code into an index of `symbols`. */
    u32 limits[16];
    u8 symbols[256];
};

/* A coder is a DC table with an AC table: tables 2n and 2n + 1. Each table has 2^lookup_bits steps
 * (see huffman.h), so a scan with more than two coders looks up one bit fewer. In the workspace the
 * steps end with the scan's last coder. */
struct scan_tables {
    struct long_codes codes[2 * MAX_CODERS];
    u32 steps[STEP_ENTRIES];
};

/* The first three kinds are walked in parallel chunks. */
enum scan_kind { SCAN_SEQUENTIAL, SCAN_DC, SCAN_FIRST_BAND, SCAN_REFINEMENT, SCAN_DC_BITS };

struct scan_job {
    u8 kind, is_first;
    u8 band_first, band_last; /* zig-zag positions */
    u16 shift;                /* the point transform */
    u16 syntax;               /* see symbols_of */
    u32 band_number;          /* among its component's scans of the same kind */
    u32 masks_at;             /* as in its block_job, for a first band */
    u32 verdict_at;
    u32 input_at, input_size; /* stuffed; prepare_scans cuts the size at the closing marker */
    u32 first_tile, tile_count;
    u32 stream_at; /* unstuffed, as big-endian words */
    u32 starts_at; /* the first bit of each restart interval, then the end */
    u32 interval_count, interval_blocks;
    u32 chunk_bits, warm_up_bits, round_limit;
    u32 trials, share_chunks, lead_in_chunks; /* see short_chunks.cl */
    u32 flat_pattern;                         /* the first 32 bits of a run of flat MCUs */
    u32 first_chunk_group, chunk_groups, chunks_at, dc_sums_at;
    u32 chunk_count;            /* set by the device; zero leaves the scan alone */
    u32 block_count, blocks_at; /* a block_start each; for a band, see band.h */
    u32 specs_at, tables_at, coder_count, lookup_bits;
    u32 component_count, mcu_blocks;
    u32 coder_period; /* blocks after which the sequence of coders repeats; divides mcu_blocks */
    u8 coders[MAX_MCU_BLOCKS], components[MAX_MCU_BLOCKS]; /* of each block in an MCU */
};

/* Counts within one tile at first, then sums over the tiles before it. */
struct tile {
    u32 bytes, restarts;
    u32 marker;
};

struct __attribute__((aligned(8))) chunk {
    u16 entry, exit; /* decoder states: see walk.h */
    u16 blocks;      /* that end in this chunk */
    u8 leader;       /* how far back a chunk with the same bits lies, or 0: see synchronize.cl */
    u8 opens;        /* first of its interval, so its entry is known */
    u32 interval;
    u32 blocks_before;
};

/* Each component's sum of DC differences modulo 2^16, for the chunks of one group. A first band has
 * no DC, and keeps its count of blocks in before_group[0]. */
struct dc_sums {
    u32 before_group[4];
    u16 before_chunk[DECODE_THREADS][4]; /* within the group */
};

struct block_start {
    u32 bit;
    u16 dc;      /* the sum of this component's differences since the chunk began */
    u16 dc_bits; /* to skip to reach the AC coefficients */
};

/* Where one component's blocks lie in one scan. */
struct interleave {
    u32 scan_at;
    u32 mcu_columns;
    u8 across, down; /* the component's blocks in an MCU */
    u8 first_block;  /* its first within an MCU */
    u8 unused;
};

/* Where a lossless job puts a component: into a coefficient_store of encode/jobs.h, whose octets
 * follow its values. All but the turn are the new file's. */
struct block_move {
    u32 values_at, blocks; /* the latter is zero if the blocks become samples instead */
    u16 mcus_across, turn;
    u8 mcu_blocks, first_place, across, down;
};

/* One component, and the rectangle of its blocks to transform, which may be empty. */
struct block_job {
    struct interleave interleave; /* of the scan that starts it */
    u32 verdict_at, first_group, blocks_a_thread;
    u32 left, top, columns, rows;
    u32 samples_at, pitch; /* of the rectangle's corner, in bytes */
    u16 block_size, precision;
    /* Progressive: an interleave for each later scan. First bands come first, then the other bands,
     * which are refinements, and then the bits of DC. */
    u32 later_at, first_band_count, band_count, dc_bit_count;
    u32 masks_at, sums_at, cuts_at; /* see refinement.h; zero if there is no refinement */
    u32 levels_done, search_count, is_in_pieces; /* set by the device */
    /* Hybrid: 64 coefficients a block in natural order, and interleave.mcu_columns blocks to a row.
     */
    u32 coefficients_at;
    struct block_move move;
    u16 quantizers[64]; /* in zig-zag order */
};

enum content {
    PAINT_COLOR, /* the picture as RGB, or its first channels */
    PAINT_LUMA,  /* the grey of that RGB */
    PAINT_CELLS  /* cell_mean, from `first_channel` on */
};

/* A rectangle of a picture to write into one interleaved plane, or three plain ones. */
struct paint_job {
    u64 targets[3], pitches[3];
    struct picture picture;
    u32 verdict_at, first_group, groups_across;
    u32 tiles_a_group; /* one below the other */
    u32 left, top, right, bottom;
    u8 turn, content, reverse_channels, pixel_bytes;
    u8 plane_count, cell_width, cell_height, first_channel;
    /* For paint_deep_pixels. */
    u16 picture_peak, output_peak;
    u32 sample_bytes;
};

#endif
