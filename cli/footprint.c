#include "footprint.h"

#include "jpeg/segments.h"
#include "support.h"

#include <sys/param.h>

enum { BLOCK_SIDE = 8, BLOCK_BYTES = BLOCK_SIDE * BLOCK_SIDE * sizeof(int16_t) };
enum { OTHER_BYTES_PER_PIXEL = 8 };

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

/* A scan's header starts with the number of its components (T.81, B.2.3). */
static bool has_one_scan(const void *file, size_t size, const jp_info *info) {
    if (info->process == JP_PROCESS_PROGRESSIVE) return false;
    struct segment_reader reader = {.data = file, .size = size};
    for (struct segment found; next_segment(&reader, &found);)
        if (found.marker == MARKER_SOS) return found.size > 0 && found.data[0] == info->components;
    return false;
}

/* A lossless file has samples instead, which take no more. */
size_t scratch_to_decode(const void *file, size_t size, const jp_info *info) {
    if (info->codec == JP_CODEC_PNM) return 0;
    if (info->codec != JP_CODEC_JPEG)
        return (size_t)info->width * info->height * OTHER_BYTES_PER_PIXEL;
    if (has_one_scan(file, size, info)) return 0;
    size_t mcu_width = BLOCK_SIDE, mcu_height = BLOCK_SIDE, mcu_blocks = 0;
    for (size_t i = 0; i < MIN(info->components, COUNT_OF(info->sampling_x)); i++) {
        mcu_width = MAX(mcu_width, (size_t)BLOCK_SIDE * info->sampling_x[i]);
        mcu_height = MAX(mcu_height, (size_t)BLOCK_SIDE * info->sampling_y[i]);
        mcu_blocks += (size_t)info->sampling_x[i] * info->sampling_y[i];
    }
    size_t mcus = howmany(info->width, mcu_width) * howmany(info->height, mcu_height);
    return mcus * mcu_blocks * BLOCK_BYTES;
}

size_t scratch_to_encode(const jp_image *image, const jp_encoding *encoding) {
    if (encoding->codec == JP_CODEC_WEBP)
        return (size_t)image->width * image->height * OTHER_BYTES_PER_PIXEL;
    if (!encoding->optimize && !encoding->progressive) return 0;
    size_t blocks = (size_t)howmany(image->width, BLOCK_SIDE) * howmany(image->height, BLOCK_SIDE);
    return blocks * (image->format == JP_FORMAT_GRAY ? 1 : 3) * BLOCK_BYTES;
}
