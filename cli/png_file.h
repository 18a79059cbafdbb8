/* Reads and writes PNG files with libpng. */
#ifndef CLI_PNG_FILE_H
#define CLI_PNG_FILE_H

#include "picture.h"

bool is_png(const void *data, size_t size);

/* As input_format's members. A palette is expanded, and transparency gives an even number of
 * components. */
void probe_png(picture *item, jp_info *info);
void unpack_png(picture *item);

/* As output_format's member. */
bool write_png(FILE *stream, const picture *item);

#endif
