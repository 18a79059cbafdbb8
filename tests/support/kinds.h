/* Random files of every coding process, and jobs that suit them. */
#ifndef TESTS_KINDS_H
#define TESTS_KINDS_H

#include "batch.h"

typedef enum file_kind {
    KIND_SEQUENTIAL,
    KIND_PROGRESSIVE,
    KIND_ARITHMETIC,  /* sequential or progressive */
    KIND_TWELVE_BITS, /* sequential, Huffman */
    KIND_TWELVE_BITS_PROGRESSIVE,
    KIND_LOSSLESS /* of 2 to 16 bits */
} file_kind;

/* The last three kinds skip the test if libjpeg-turbo is too old to write them. */
recipe random_recipe_of(file_kind kind, uint32_t max_side);

/* Any of the kinds that this libjpeg-turbo can write. */
file_kind random_kind(void);

/* RGB or grey of any depth, in any kind of memory. */
jp_image random_deep_layout(void);

/* Like batch_add_varied, with any output that the file can have. */
job *batch_add_any_depth(batch *work, recipe plan);

/* Sets the scale, and a new random crop for half of the jobs. */
void job_scale(job *item, uint32_t scale);

#endif
