#include "footprint.h"

#include <sys/param.h>

/* A picture that has already failed reaches no codec. */
footprint footprint_with(footprint batch, const picture *item) {
    size_t scratch = item->status >= 0 ? item->scratch_bytes : 0;
    batch.pixel_bytes += item->pixel_bytes;
    batch.scratch_bytes += scratch;
    batch.most_scratch_bytes = MAX(batch.most_scratch_bytes, scratch);
    return batch;
}

/* A thread holds one picture's scratch at a time. It counts on a GPU too, since any file may
 * fall back to the host. */
bool footprint_fits(footprint batch, size_t other_bytes, const options *call) {
    size_t cap = call->context.memory_cap;
    size_t scratch = MIN(batch.scratch_bytes, call->context.threads * batch.most_scratch_bytes);
    return !cap || other_bytes + batch.pixel_bytes + scratch <= cap;
}

size_t scratch_to_encode(const jp_image *image, const jp_encoding *encoding) {
    enum { BLOCK_SIDE = 8, BLOCK_BYTES = sizeof(int16_t[64]), WEBP_BYTES_PER_PIXEL = 8 };
    if (encoding->codec == JP_CODEC_WEBP)
        return (size_t)image->width * image->height * WEBP_BYTES_PER_PIXEL;
    if (!encoding->optimize && !encoding->progressive) return 0;
    size_t blocks = (size_t)howmany(image->width, BLOCK_SIDE) * howmany(image->height, BLOCK_SIDE);
    return blocks * (image->format == JP_FORMAT_GRAY ? 1 : 3) * BLOCK_BYTES;
}
