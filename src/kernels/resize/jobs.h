/* What the host tells the resize kernels. Fields named `_at` are offsets of job data. */
#ifndef JP_KERNELS_RESIZE_JOBS_H
#define JP_KERNELS_RESIZE_JOBS_H

#include "../portable.h"

enum {
    RESIZE_THREADS = 256,
    TILE_WORDS = 6144, /* the local memory that holds a tile between its two passes */
    QUAD_COUNT_BITS = 8,
    MAX_QUAD_TAPS = 1000
};

/* The words of an output's entry in a plain table. */
enum { ENTRY_FIRST, ENTRY_COUNT, ENTRY_WEIGHTS };

/* The 24-bit weights of four taps, cut up for the dot-product instructions. A table holds every
 * output's first quad, then every output's second, so neighbouring outputs' lie together. */
struct quad {
    u32 low_front, low_back; /* the low 16 bits of two weights each */
    u32 high;                /* the signed top bytes of all four */
    u32 place;               /* the output's first tap << QUAD_COUNT_BITS | its number of quads */
} __attribute__((aligned(16)));

/* Where each channel's samples lie. */
struct surface {
    u64 at[4];
    u32 pitch[4];
    u32 step; /* bytes from one pixel to the next */
    u32 sample_bytes;
};

/* One pass of any resize, or both passes of an 8-bit one. */
struct resize_job {
    struct surface from, to;
    u32 width, height; /* of the output */
    /* A group's part of it. The width is a power of two, unless two passes start vertically. */
    u32 tile_width, tile_height, tiles_across;
    u32 channels;
    u32 vertical; /* the pass is, or the first of the two */
    u32 premultiply, unpremultiply;
    u32 x_table_at, y_table_at; /* the weights; a lone pass has its own in both */
    u32 values_at; /* 256 samples for each channel, if the output's are wider than the source's */

    /* One pass only. */
    u32 table_stride, maximum;

    /* Both passes only. */
    u32 from_end; /* just past the source's last byte, from the aligned word of its first */
};

#endif
