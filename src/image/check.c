#include "image/check.h"

#include "base/options.h"
#include "base/sizes.h"
#include "image/format.h"

/* Small enough that no product of a side and a pitch overflows. */
static const uint32_t MAX_SIDE = 1U << 24;
static const size_t MAX_PITCH = INT32_MAX;

jp_status check_layout(const jp_image *image) {
    if (!image) return FAIL(JP_ERROR_ARGUMENT, "the image is null");
    if (!format_of(image->format) || image->format == FORMAT_CHROMA_PAIRS) {
        return FAIL(JP_ERROR_ARGUMENT, "%d is not a pixel format", (int)image->format);
    }
    if ((unsigned)image->sample > JP_SAMPLE_BF16) {
        return FAIL(JP_ERROR_ARGUMENT, "%d is not a sample type", (int)image->sample);
    }
    if ((unsigned)image->memory > JP_MEMORY_PINNED) {
        return FAIL(JP_ERROR_ARGUMENT, "%d is not a kind of memory", (int)image->memory);
    }
    if (image->bit_depth > 8 * sample_bytes(image)) {
        return FAIL(JP_ERROR_ARGUMENT, "a bit depth of %u does not fit the sample type",
                    image->bit_depth);
    }
    for (unsigned i = 0; image->format == JP_FORMAT_YUV && i < plane_count(image); i++) {
        if (image->planes[i].subsample_x > 4 || image->planes[i].subsample_y > 4) {
            return FAIL(JP_ERROR_ARGUMENT, "the subsampling of plane %u is above 4", i);
        }
    }
    return check_reserved(image->reserved, sizeof image->reserved, "jp_image");
}

jp_status check_shape(const jp_image *image) {
    TRY(check_layout(image));
    if (!image->width || !image->height || image->width > MAX_SIDE || image->height > MAX_SIDE) {
        return FAIL(JP_ERROR_ARGUMENT, "the image's size is %ux%u, but sides run from 1 to %u",
                    image->width, image->height, MAX_SIDE);
    }
    for (unsigned i = 0; i < plane_count(image); i++) {
        size_t pitch = image->planes[i].pitch, row_bytes = jp_image_extent(image, i).row_bytes;
        if (pitch && pitch < row_bytes) {
            return FAIL(JP_ERROR_ARGUMENT, "the pitch of plane %u is %zu, but a row has %zu bytes",
                        i, pitch, row_bytes);
        }
        if (pitch > MAX_PITCH) {
            return FAIL(JP_ERROR_ARGUMENT, "the pitch of plane %u is above %zu", i, MAX_PITCH);
        }
    }
    return JP_OK;
}

jp_status check_image(const jp_image *image) {
    TRY(check_shape(image));
    for (unsigned i = 0; i < plane_count(image); i++) {
        const jp_plane *plane = &image->planes[i];
        if (!plane->data) return FAIL(JP_ERROR_ARGUMENT, "plane %u has no memory", i);
        if (!plane->pitch) return FAIL(JP_ERROR_ARGUMENT, "the pitch of plane %u is zero", i);
        if (plane->offset > PTRDIFF_MAX / 2) {
            return FAIL(JP_ERROR_ARGUMENT, "the offset of plane %u is beyond any memory", i);
        }
        if (((uintptr_t)plane->data | plane->offset | plane->pitch) & (sample_bytes(image) - 1)) {
            return FAIL(JP_ERROR_ARGUMENT, "plane %u is not aligned to its sample size", i);
        }
    }
    return JP_OK;
}

jp_status check_arithmetic_samples(const jp_image *image) {
    if (image->sample <= JP_SAMPLE_F32) return JP_OK;
    return FAIL(JP_ERROR_UNSUPPORTED, "the samples must be 8-bit, 16-bit or 32-bit floats");
}

jp_status check_same_size(const jp_image *a, const jp_image *b) {
    if (a->width == b->width && a->height == b->height) return JP_OK;
    return FAIL(JP_ERROR_ARGUMENT, "the sizes differ: %ux%u and %ux%u", a->width, a->height,
                b->width, b->height);
}

jp_status check_same_format(const jp_image *a, const jp_image *b) {
    bool same = a->format == b->format && a->sample == b->sample && bit_depth(a) == bit_depth(b);
    for (unsigned i = 0; same && a->format == JP_FORMAT_YUV && i < plane_count(a); i++) {
        struct plane_shape first = plane_shape(a, i), second = plane_shape(b, i);
        same = first.subsample_x == second.subsample_x && first.subsample_y == second.subsample_y;
    }
    return same ? JP_OK : FAIL(JP_ERROR_ARGUMENT, "the formats or sample types differ");
}
