/* One thread's inputs, the same for every side: the set's files, repeated to fill its slots.
 * Each copy has pageable memory of its own, so a small set does not sit in the CPU's cache. */
#ifndef BENCH_RING_H
#define BENCH_RING_H

#include "set.h"
#include "timing.h"

enum { POISON_BYTE = 0xA5 };

typedef struct {
    const photo *photo;
    size_t input_offset;  /* in `input` */
    size_t output_offset; /* for a side that keeps its outputs in one block of `output_size` */
} ring_slot;

typedef struct {
    ring_slot *slots;
    size_t count;
    uint8_t *input;
    size_t input_size, output_size;
    const photo *largest; /* by pixels */
} ring;

ring ring_create(const photo_set *set, const config *setup, size_t thread);
void ring_free(ring *inputs);

#endif
