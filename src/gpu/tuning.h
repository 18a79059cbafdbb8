/* The numbers that only affect speed. Tests shrink them to reach rare paths on small images. */
#ifndef JP_GPU_TUNING_H
#define JP_GPU_TUNING_H

#include "base/sizes.h"

struct tuning {
    /* A scan's chunks are sized within these bounds so as to fill whole groups. At most 32,768. */
    uint32_t min_chunk_bits, max_chunk_bits;
    /* How early a guess starts, for each block of the coders' cycle: long cycles are slow to fall
     * into step. */
    uint32_t warm_up_bits;
    /* Files of up to this many bytes in all leave a GPU mostly idle, and are done sooner with
     * short chunks, which need a lead-in rather than a warm-up: see short_chunks.cl. */
    size_t small_batch_bytes;
    /* The least size of those; it grows, as far as it can, to keep a scan to `short_chunks`. */
    uint32_t short_chunk_bits, short_chunks;
    uint32_t lead_in_bits;
    /* A small batch is unstuffed in one launch if no file has more tiles than this. */
    uint32_t few_tiles;
    /* A third of the time for a block or a tile goes in finding its job. So, once the device is
     * full, a group repeats its work on further ones: once more for so many bytes in decoding. */
    size_t bytes_a_repeat;
    uint32_t most_repeats;
    /* Under `auto`, a scan that is not in step after round_limit + blocks / blocks_per_round
     * rounds goes to the CPU, which would be done by then. */
    uint32_t round_limit, blocks_per_round;
    /* Refinement scans are cut into pieces of at least this cost (see walk_cost), and longer ones
     * if there would be more than `pieces_at_once` on the device. */
    uint32_t piece_bits, pieces_at_once;
    /* A round has as wide a fan as gives the device about this many groups of search_cuts. */
    uint32_t searches_at_once;
    /* A window's width is the first, and the second as a share of the gap that it divides. */
    uint32_t window_bits, window_percent;
    /* The bits between neighbouring walkers, and those that they walk before the cut. */
    uint32_t search_stride, search_lead_in_bits;
    /* Scales the estimate of a level's time in pieces, which decides whether it is cut. */
    uint32_t level_cost_percent;
    /* Compressed bytes in one part of a batch. */
    size_t part_bytes;
    /* Parts of ordinary files that run side by side, which hides each one's slow tail. A small
     * request starts one only while fewer than the number for its kind run, and otherwise waits to
     * share one. A blocked caller's time is its request's, but submitted ones do better together.
     */
    uint32_t quick_lanes, blocking_lanes, submitted_lanes;
    /* Such a part takes no more than the memory budget divided by this; one that is launched
     * ahead of its caller's others, by the second. */
    uint32_t parts_in_budget, staggered_in_budget;
};

/* Measured on an H100 with 16 host cores, over the benchmark's sets. */
#define DEFAULT_TUNING                                                                             \
    ((struct tuning){.min_chunk_bits = 1024,                                                       \
                     .max_chunk_bits = 2048,                                                       \
                     .warm_up_bits = 340,                                                          \
                     .small_batch_bytes = 1 * MIB,                                                 \
                     .short_chunk_bits = 320,                                                      \
                     .short_chunks = 1024,                                                         \
                     .lead_in_bits = 7680,                                                         \
                     .few_tiles = 24,                                                              \
                     .bytes_a_repeat = 4 * MIB,                                                    \
                     .most_repeats = 8,                                                            \
                     .round_limit = 64,                                                            \
                     .blocks_per_round = 256,                                                      \
                     .piece_bits = 4000,                                                           \
                     .pieces_at_once = 8192,                                                       \
                     .searches_at_once = 8192,                                                     \
                     .window_bits = 1200,                                                          \
                     .window_percent = 14,                                                         \
                     .search_stride = 4,                                                           \
                     .search_lead_in_bits = 3200,                                                  \
                     .level_cost_percent = 100,                                                    \
                     .part_bytes = 8 * MIB,                                                        \
                     .quick_lanes = 16,                                                            \
                     .blocking_lanes = 16,                                                         \
                     .submitted_lanes = 4,                                                         \
                     .parts_in_budget = 6,                                                         \
                     .staggered_in_budget = 3})

struct device;

/* Those values, scaled to a GPU's cores and memory. The device may be null. */
struct tuning tuning_for(const struct device *device);

#endif
