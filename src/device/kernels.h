/* The kernels, by program. A program is a file of src/kernels/, built into the library. */
#ifndef JP_DEVICE_KERNELS_H
#define JP_DEVICE_KERNELS_H

#include <stddef.h>

#define EACH_PROGRAM(X)                                                                            \
    X(copy)                                                                                        \
    X(decode) X(encode) X(resize) X(orient) X(threshold) X(warp) X(convert) X(color) X(steps)

#define EACH_KERNEL(X)                                                                             \
    X(convert, convert_tiles)                                                                      \
    X(color, convert_colors)                                                                       \
    X(orient, orient_tiles)                                                                        \
    X(threshold, threshold_units)                                                                  \
    X(warp, warp_nearest)                                                                          \
    X(warp, warp_linear)                                                                           \
    X(warp, warp_cubic)                                                                            \
    X(warp, warp_lanczos)                                                                          \
    X(warp, warp_chroma)                                                                           \
    X(warp, warp_deep)                                                                             \
    X(steps, run_pass)                                                                             \
    X(steps, count_levels)                                                                         \
    X(steps, tabulate_levels)                                                                      \
    X(copy, copy_rows)                                                                             \
    X(resize, resize_gray_tiles)                                                                   \
    X(resize, resize_pair_tiles)                                                                   \
    X(resize, resize_color_tiles)                                                                  \
    X(resize, resize_alpha_tiles)                                                                  \
    X(resize, resize_pass)                                                                         \
    X(encode, transform_patches)                                                                   \
    X(encode, clear_coefficients)                                                                  \
    X(encode, count_symbols)                                                                       \
    X(encode, count_any_symbols)                                                                   \
    X(encode, sum_weights)                                                                         \
    X(encode, cut_runs)                                                                            \
    X(encode, carry_runs)                                                                          \
    X(encode, build_tables)                                                                        \
    X(encode, measure_blocks)                                                                      \
    X(encode, measure_any_blocks)                                                                  \
    X(encode, place_blocks)                                                                        \
    X(encode, write_blocks)                                                                        \
    X(encode, write_any_blocks)                                                                    \
    X(encode, measure_stuffing)                                                                    \
    X(encode, place_bodies)                                                                        \
    X(encode, stuff_bodies)                                                                        \
    X(decode, count_stuffing)                                                                      \
    X(decode, prepare_scans)                                                                       \
    X(decode, unstuff)                                                                             \
    X(decode, unstuff_short_scans)                                                                 \
    X(decode, guess_chunks)                                                                        \
    X(decode, guess_short_chunks)                                                                  \
    X(decode, link_chunks)                                                                         \
    X(decode, index_blocks)                                                                        \
    X(decode, link_and_index)                                                                      \
    X(decode, count_band_blocks)                                                                   \
    X(decode, index_first_bands)                                                                   \
    X(decode, place_cuts)                                                                          \
    X(decode, search_cuts)                                                                         \
    X(decode, settle_cuts)                                                                         \
    X(decode, walk_pieces)                                                                         \
    X(decode, prove_pieces)                                                                        \
    X(decode, walk_levels)                                                                         \
    X(decode, transform_sequential)                                                                \
    X(decode, transform_progressive)                                                               \
    X(decode, transform_coefficients)                                                              \
    X(decode, paint_deep_pixels)                                                                   \
    X(decode, paint_pixels)

#define PROGRAM_ID(name) PROGRAM_##name,
#define KERNEL_ID(program, name) KERNEL_##name,

enum program { EACH_PROGRAM(PROGRAM_ID) PROGRAM_COUNT };
enum kernel { EACH_KERNEL(KERNEL_ID) KERNEL_COUNT };

struct program_code {
    const char *source; /* OpenCL C, with its includes written out */
    const char *fatbin; /* empty in a build without nvcc */
};

struct kernel_name {
    enum program program;
    const char *name;
};

extern const struct program_code PROGRAMS[PROGRAM_COUNT];
extern const struct kernel_name KERNELS[KERNEL_COUNT];

#endif
