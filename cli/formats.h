/* The file formats that pictures are written in. */
#ifndef CLI_FORMATS_H
#define CLI_FORMATS_H

#include <jetpeg.h>
#include <stdio.h>

#define FORMAT_NAMES "png, pnm or raw"

/* The pixels to ask the decoder for. */
typedef enum pixel_kind {
    PIXELS_OF_THE_FILE, /* grey or RGB, at the file's precision */
    PIXELS_RGB888
} pixel_kind;

typedef struct output_format {
    const char *name;       /* also the extension of outputs in a folder */
    const char *aliases[2]; /* other extensions that mean it */
    pixel_kind pixels;
    /* Takes a grey or RGB image in host memory. Sets errno when it returns false. */
    bool (*write)(FILE *stream, const jp_image *image);
} output_format;

/* Takes a name or an extension, in any case. Null if there is no such format. */
const output_format *format_named(const char *name);

#endif
