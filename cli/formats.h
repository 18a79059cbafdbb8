/* The formats that pictures are written in, and that raw frames are read in. */
#ifndef CLI_FORMATS_H
#define CLI_FORMATS_H

#include <jetpeg.h>
#include <stdio.h>

#define RAW_FORMAT_NAMES "rgb, gray, nv12, i420 or yuyv"
#define FORMAT_NAMES "jpg, mjpeg, webp, png, pnm or raw; or gray, nv12, i420 or yuyv"

enum { MAX_EXTENSIONS = 4 };

typedef struct output_format {
    /* The first is also its name, and the one that outputs in a folder get. */
    const char *extensions[MAX_EXTENSIONS];
    jp_codec codec;    /* JP_CODEC_NONE for raw frames */
    jp_format layout;  /* of those */
    bool holds_frames; /* any number, one after another */
} output_format;

extern const output_format *const default_format, *const raw_rgb_format;

/* Takes an extension in any case, or null. Null if there is no such format. */
const output_format *output_format_named(const char *extension);

/* Takes the same. */
bool is_extension_of(jp_codec codec, const char *extension);

static inline bool is_raw(const output_format *format) {
    return format && format->codec == JP_CODEC_NONE;
}

static inline bool is_yuv(jp_format layout) {
    return layout == JP_FORMAT_YUV || layout == JP_FORMAT_NV12 || layout == JP_FORMAT_YUYV;
}

/* What a format can hold beyond 8-bit RGB. */
enum { HOLDS_GRAY = 1, HOLDS_PRECISION = 2, HOLDS_ALPHA = 4 };

unsigned holds_of(const output_format *format);

/* Gives an image without memory this layout. Planes of YUV are those of I420. */
void set_layout(jp_image *image, jp_format layout);

/* Without padding. */
size_t image_bytes(const jp_image *image);

/* For an image in host memory. Sets errno when it returns false. */
bool write_raw(FILE *stream, const jp_image *image);

#endif
