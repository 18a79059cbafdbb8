/* The file formats that pictures are read from and written in. */
#ifndef CLI_FORMATS_H
#define CLI_FORMATS_H

#include <jetpeg.h>
#include <stdio.h>

#define FORMAT_NAMES "jpg, png, pnm or raw"

enum { MAX_EXTENSIONS = 4 };

struct picture;

/* A format that is read on the host, which JPEG is not. Both steps take the file from
 * item->compressed, leave any problem in `item`, and may run on any thread. */
typedef struct input_format {
    const char *extensions[MAX_EXTENSIONS];
    bool (*recognizes)(const void *data, size_t size);
    void (*probe)(struct picture *item, jp_info *info);
    void (*unpack)(struct picture *item); /* into item->image, in host memory */
} input_format;

/* Enough of a file's start to recognise it. */
enum { FORMAT_SIGNATURE_BYTES = 8 };

/* Null for a JPEG, and for what is no picture at all. */
const input_format *input_format_of(const void *data, size_t size);

/* What a format can hold beyond 8-bit RGB. JPEG's metadata is left to the library. */
enum { HOLDS_GRAY = 1, HOLDS_PRECISION = 2, HOLDS_ALPHA = 4, HOLDS_FRAMES = 8, HOLDS_PROFILE = 16 };

typedef struct output_format {
    /* The first is also its name, and the one that outputs in a folder get. */
    const char *extensions[MAX_EXTENSIONS];
    unsigned holds;
    /* Takes a finished picture. Sets errno when it returns false. */
    bool (*write)(FILE *stream, const struct picture *item);
} output_format;

/* JPEG is the default, and the only format that the library encodes. */
extern const output_format *const jpeg_format, *const raw_format;

/* Each takes an extension in any case, or null. Null if there is no such format. */
const input_format *input_format_named(const char *extension);
const output_format *output_format_named(const char *extension);

/* Of the first plane of an image in host memory. */
void *image_row(const jp_image *image, uint32_t y);

#endif
