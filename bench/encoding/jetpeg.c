/* jetpeg, on a route that is asked for by name, so that no fallback is timed. */
#include <stdlib.h>

#include "encoder.h"

typedef struct {
    jp_encoding *encodings;
    jp_result *results;
    jp_encode_options options;
} call;

static bool start(encoding_worker *self, verdict *result) {
    const bool on_cpu = jp_context_device(self->job->context)->backend == JP_BACKEND_CPU;
    call *own = self->state = allocate(1, sizeof *own);
    (void)result;
    own->encodings = allocate(self->setup.batch, sizeof *own->encodings);
    own->results = allocate(self->setup.batch, sizeof *own->results);
    own->options = (jp_encode_options){.struct_size = sizeof own->options,
                                       .route = on_cpu ? JP_ROUTE_CPU : JP_ROUTE_GPU};
    for (size_t i = 0; i < self->setup.batch; i++) {
        own->encodings[i] = (jp_encoding){.quality = QUALITY,
                                          .optimize = self->job->coding == OPTIMIZED_TABLES,
                                          .progressive = self->job->coding == PROGRESSIVE};
    }
    return true;
}

static void stop(encoding_worker *self) {
    call *own = self->state;
    free(own->encodings);
    free(own->results);
    free(own);
}

static bool encode(encoding_worker *self, size_t slot, verdict *result) {
    const call *own = self->state;
    return jetpeg_ok(jp_encode(self->stream, self->images + slot, self->files + slot,
                               own->encodings, own->results, self->setup.batch, &own->options),
                     result);
}

const encoder jetpeg_encoder = {.name = "jetpeg",
                                .batches = true,
                                .exact = true,
                                .start = start,
                                .stop = stop,
                                .encode = encode};
