/* jetpeg, through its public header. */
#include "caller.h"

enum { MAX_BATCH = 1024 };

static jp_decode_options decode_options(const caller *self) {
    return (jp_decode_options){sizeof(jp_decode_options), .route = (jp_route)self->variant,
                               .ignore_orientation = true, .packed_rows = true};
}

TIMED_CALL(jetpeg_decode) {
    const jp_decode_options options = decode_options(self);
    CHECK(jp_decode(self->stream, self->sources + slot, self->to + slot, self->results + slot,
                    self->batch, &options));
    return jp_stream_wait(self->stream);
}

/* Freeing and allocating the outputs are timed too. */
TIMED_CALL(jetpeg_decode_anew) {
    for (size_t i = slot; i < slot + self->batch; i++) jp_image_free(&self->to[i]);
    return jetpeg_decode(self, slot);
}

/* The new request takes the place of the oldest. */
TIMED_CALL(jetpeg_submit_decode) {
    const jp_decode_options options = decode_options(self);
    jp_request **oldest = &self->requests[(slot + self->slots - self->in_work) % self->slots];
    if (*oldest) CHECK(jp_request_wait(*oldest, -1));
    jp_request_free(*oldest);
    *oldest = NULL;
    return jp_submit_decode(self->stream, self->sources + slot, self->to + slot,
                            self->results + slot, 1, &options, NULL, self->requests + slot);
}

TIMED_CALL(jetpeg_encode) {
    jp_encoding encodings[MAX_BATCH];
    for (size_t i = 0; i < self->batch; i++) {
        encodings[i] = (jp_encoding){QUALITY, .optimize = self->variant == OPTIMIZED_TABLES,
                                     .progressive = self->variant == PROGRESSIVE};
    }
    return jp_encode(self->stream, self->from + slot, self->files + slot, encodings,
                     self->results + slot, self->batch, NULL);
}

TIMED_CALL(jetpeg_lossless) {
    const jp_lossless_options options = {sizeof options,
                                         .turn = JP_ORIENT_CLOCKWISE,
                                         .strip = JP_METADATA_ALL & ~JP_METADATA_DENSITY,
                                         .trim = true,
                                         .optimize = true,
                                         .baseline = true};
    return jp_lossless(self->stream, self->sources + slot, self->files + slot, self->results + slot,
                       self->batch, &options);
}

TIMED_CALL(jetpeg_resize) {
    const jp_resize_options options = {sizeof options, .filter = self->variant & ~ANTIALIASED,
                                       .no_antialias = !(self->variant & ANTIALIASED)};
    return jp_resize(self->stream, self->from + slot, self->to + slot, NULL, self->batch, &options);
}

/* Like NPP, the warps leave pixels that the source misses untouched. */
static jp_warp_options warp_options(const caller *self) {
    return (jp_warp_options){sizeof(jp_warp_options), .filter = (jp_filter)self->variant,
                             .border = JP_BORDER_UNTOUCHED};
}

static int warp(const caller *self, size_t slot, jp_matrix matrix) {
    const jp_warp_options options = warp_options(self);
    jp_matrix matrices[MAX_BATCH];
    for (size_t i = 0; i < self->batch; i++) matrices[i] = matrix;
    return jp_warp(self->stream, self->from + slot, self->to + slot, matrices, self->batch,
                   &options);
}

TIMED_CALL(jetpeg_rotate) {
    return warp(self, slot, jp_rotation(DEGREES, SHIFT_X, SHIFT_Y));
}

TIMED_CALL(jetpeg_tilt) {
    return warp(self, slot, PERSPECTIVE);
}

TIMED_CALL(jetpeg_remap) {
    const jp_warp_options options = warp_options(self);
    return jp_remap(self->stream, self->from + slot, self->to + slot, self->maps + 2 * slot,
                    self->batch, &options);
}

TIMED_CALL(jetpeg_orient) {
    jp_orientation orientations[MAX_BATCH];
    for (size_t i = 0; i < self->batch; i++) orientations[i] = (jp_orientation)self->variant;
    return jp_orient(self->stream, self->from + slot, self->to + slot, orientations, self->batch);
}

TIMED_CALL(jetpeg_threshold) {
    const jp_threshold_options options = {sizeof options, .kind = JP_THRESHOLD_GREATER,
                                          .high = {THRESHOLD, THRESHOLD, THRESHOLD}};
    return jp_threshold(self->stream, self->from + slot, self->to + slot, self->batch, &options);
}

TIMED_CALL(jetpeg_convert) {
    return jp_convert(self->stream, self->from + slot, self->to + slot, self->batch, NULL);
}

TIMED_CALL(jetpeg_copy) {
    for (size_t i = slot; i < slot + self->batch; i++) {
        CHECK(jp_image_copy(self->stream, &self->from[i], &self->to[i]));
    }
    return 0;
}
