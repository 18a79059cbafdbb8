/* libjpeg-turbo called directly: one decoder a thread, one image a call, into host memory. */
#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "reference.h"
#include "ring.h"
#include "side.h"

typedef struct {
    ring ring;
    reference_decoder *decoder;
    uint8_t *output;
} worker;

static void *start(const void *job, const config *setup, size_t thread, verdict *result) {
    (void)result;
    worker *self = allocate(1, sizeof *self);
    self->ring = ring_create(((const decode_job *)job)->set, setup, thread);
    self->decoder = reference_create();
    self->output = allocate(self->ring.output_size, 1);
    return self;
}

static bool run(void *state, size_t first_slot, verdict *result) {
    worker *self = state;
    const ring_slot *slot = &self->ring.slots[first_slot];
    return reference_decode(self->decoder, self->ring.input + slot->input_offset, slot->photo->size,
                            self->output + slot->output_offset, result);
}

static bool poison(void *state, verdict *result) {
    (void)result;
    worker *self = state;
    memset(self->output, POISON_BYTE, self->ring.output_size);
    return true;
}

static bool check(void *state, findings *found, verdict *result) {
    const worker *self = state;
    for (size_t i = 0; i < self->ring.count; i++) {
        const ring_slot *slot = &self->ring.slots[i];
        const uint8_t *rgb = self->output + slot->output_offset;
        if (!check_pixels(slot->photo, rgb, 0, found, result)) return false;
    }
    return true;
}

static void stop(void *state) {
    worker *self = state;
    free(self->output);
    reference_destroy(self->decoder);
    ring_free(&self->ring);
    free(self);
}

static void describe(decode_job *job, char description[TEXT_SIZE]) {
    (void)job;
    reference_describe(description);
}

static const task decode = {start, run, poison, check, stop, NULL};

const side turbo_side = {
    .name = "turbo",
    .kind = SIDE_TURBO,
    .rows = ROW_BIT(ROW_BEST) | ROW_BIT(ROW_ONE_THREAD) | ROW_BIT(ROW_TWO_THREADS) |
            ROW_BIT(ROW_SINGLES) | ROW_BIT(ROW_MATRIX),
    .decode = &decode,
    .warm_up_calls = 1,
    .describe = describe,
};
