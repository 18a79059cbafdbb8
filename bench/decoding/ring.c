/* Laying out a thread's inputs and outputs. */
#include "ring.h"

#include <stdlib.h>
#include <string.h>

/* What separate calls to malloc and to cudaMalloc would give. */
enum { INPUT_ALIGNMENT = 16, OUTPUT_ALIGNMENT = 256 };

ring ring_create(const photo_set *set, const config *setup, size_t thread) {
    ring made = {.slots = allocate(setup->slots, sizeof(ring_slot)), .count = setup->slots};
    /* Threads start at different files, so that they do not work in lockstep. */
    const size_t first = thread * set->count / setup->threads;
    for (size_t i = 0; i < made.count; i++) {
        const photo *file = &set->photos[(first + i) % set->count];
        made.slots[i] = (ring_slot){file, made.input_size, made.output_size};
        made.input_size += round_up(file->size, INPUT_ALIGNMENT);
        made.output_size += round_up(rgb_size(file), OUTPUT_ALIGNMENT);
        if (!made.largest || rgb_size(file) > rgb_size(made.largest)) made.largest = file;
    }
    made.input = allocate(made.input_size, 1);
    for (size_t i = 0; i < made.count; i++) {
        const ring_slot *slot = &made.slots[i];
        memcpy(made.input + slot->input_offset, slot->photo->data, slot->photo->size);
    }
    return made;
}

void ring_free(ring *inputs) {
    free(inputs->slots);
    free(inputs->input);
}
