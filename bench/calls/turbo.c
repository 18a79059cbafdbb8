/* libjpeg-turbo called directly: one image a call, in host memory. */
#include <turbojpeg.h>

#include "caller.h"

int turbo_start(caller *self);
void turbo_stop(caller *self);

int turbo_start(caller *self) {
    self->own = tj3Init(TJINIT_TRANSFORM);
    return tj3Set(self->own, TJPARAM_NOREALLOC, 1);
}

void turbo_stop(caller *self) {
    tj3Destroy(self->own);
}

TIMED_CALL(turbo_decode) {
    const jp_source *source = &self->sources[slot];
    CHECK(tj3DecompressHeader(self->own, source->data, source->size));
    return tj3Decompress8(self->own, source->data, source->size, self->to[slot].planes[0].data, 0,
                          TJPF_RGB);
}

TIMED_CALL(turbo_encode) {
    const jp_image *image = &self->from[slot];
    jp_file *file = &self->files[slot];
    tj3Set(self->own, TJPARAM_QUALITY, QUALITY);
    tj3Set(self->own, TJPARAM_SUBSAMP, TJSAMP_420);
    tj3Set(self->own, TJPARAM_OPTIMIZE, self->variant == OPTIMIZED_TABLES);
    tj3Set(self->own, TJPARAM_PROGRESSIVE, self->variant == PROGRESSIVE);
    file->size = file->capacity;
    return tj3Compress8(self->own, image->planes[0].data, (int)image->width, 0, (int)image->height,
                        TJPF_RGB, (unsigned char **)&file->data, &file->size);
}

/* This has jpegtran's code. */
TIMED_CALL(turbo_lossless) {
    const tjtransform turn = {.op = TJXOP_ROT90,
                              .options = TJXOPT_TRIM | TJXOPT_OPTIMIZE | TJXOPT_COPYNONE};
    jp_file *file = &self->files[slot];
    file->size = file->capacity;
    return tj3Transform(self->own, self->sources[slot].data, self->sources[slot].size, 1,
                        (unsigned char **)&file->data, &file->size, &turn);
}
