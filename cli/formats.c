#include "formats.h"

#include "support.h"

#include <strings.h>

enum { JPEG, RAW_RGB };

static const output_format output_formats[] = {
    [JPEG] = {{"jpg", "jpeg", "jpe", "jfif"}, .codec = JP_CODEC_JPEG},
    [RAW_RGB] = {{"raw", "rgb", "rgb24"}, JP_CODEC_NONE, JP_FORMAT_RGB, .holds_frames = true},
    {{"mjpeg", "mjpg"}, JP_CODEC_JPEG, .holds_frames = true},
    {{"png"}, .codec = JP_CODEC_PNG},
    {{"webp"}, .codec = JP_CODEC_WEBP},
    {{"pnm", "ppm", "pgm"}, JP_CODEC_PNM, .holds_frames = true},
    {{"gray", "grey"}, JP_CODEC_NONE, JP_FORMAT_GRAY, .holds_frames = true},
    {{"nv12"}, JP_CODEC_NONE, JP_FORMAT_NV12, .holds_frames = true},
    {{"i420", "yuv", "yuv420p"}, JP_CODEC_NONE, JP_FORMAT_YUV, .holds_frames = true},
    {{"yuyv", "yuyv422"}, JP_CODEC_NONE, JP_FORMAT_YUYV, .holds_frames = true},
};

const output_format *const default_format = &output_formats[JPEG];
const output_format *const raw_rgb_format = &output_formats[RAW_RGB];

static bool is_among(const char *name, const char *const *extensions, size_t most) {
    for (size_t i = 0; name && i < most && extensions[i]; i++)
        if (strcasecmp(name, extensions[i]) == 0) return true;
    return false;
}

const output_format *output_format_named(const char *extension) {
    for (size_t i = 0; i < COUNT_OF(output_formats); i++)
        if (is_among(extension, output_formats[i].extensions, MAX_EXTENSIONS))
            return &output_formats[i];
    return NULL;
}

bool is_extension_of(jp_codec codec, const char *extension) {
    const jp_codec_info *info = jp_describe_codec(codec);
    return is_among(extension, info->extensions, COUNT_OF(info->extensions));
}

unsigned holds_of(const output_format *format) {
    if (is_raw(format)) return format->layout == JP_FORMAT_RGB ? 0 : HOLDS_GRAY;
    const jp_codec_info *codec = jp_describe_codec(format->codec);
    return (codec->holds_gray ? HOLDS_GRAY : 0) | (codec->holds_alpha ? HOLDS_ALPHA : 0) |
           (codec->max_bit_depth > 8 ? HOLDS_PRECISION : 0);
}

void set_layout(jp_image *image, jp_format layout) {
    image->format = layout;
    for (unsigned plane = 1; plane < 3; plane++)
        image->planes[plane].subsample_x = image->planes[plane].subsample_y =
            layout == JP_FORMAT_YUV ? 2 : 0;
}

size_t image_bytes(const jp_image *image) {
    size_t bytes = 0;
    for (unsigned plane = 0; plane < JP_MAX_PLANES; plane++) {
        jp_extent extent = jp_image_extent(image, plane);
        bytes += extent.row_bytes * extent.rows;
    }
    return bytes;
}

bool write_raw(FILE *stream, const jp_image *image) {
    for (unsigned i = 0; i < JP_MAX_PLANES; i++) {
        const jp_plane *plane = &image->planes[i];
        jp_extent extent = jp_image_extent(image, i);
        for (size_t y = 0; y < extent.rows; y++) {
            const uint8_t *row = (uint8_t *)plane->data + plane->offset + y * plane->pitch;
            if (fwrite(row, extent.row_bytes, 1, stream) != 1) return false;
        }
    }
    return true;
}
