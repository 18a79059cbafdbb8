/* The mirroring or transposing of one plane. */
#ifndef JP_KERNELS_ORIENT_JOB_H
#define JP_KERNELS_ORIENT_JOB_H

#include "../portable.h"

/* A tile's row holds a whole number of pixels of every size. */
enum { ORIENT_THREADS = 192, ORIENT_TILE_BYTES = 192, ORIENT_TILE_ROWS = 64 };

/* In place, tiles cover half of the plane, and each changes places with its mirror image. */
struct orient_job {
    u64 from, to;
    u32 from_pitch, to_pitch;
    u32 width, height;                 /* of the source */
    u32 covered_width, covered_height; /* by tiles */
    u32 tile_width, tile_height, tiles_across;
    u32 pixel_bytes, turn, in_place;
};

#endif
