/* New files of any codec: the checks of a writing, and the metadata that it takes over. */
#ifndef JP_CODECS_FILES_H
#define JP_CODECS_FILES_H

#include "jpeg/writing.h"

/* As prepare_writing, for any codec. A JPEG file's metadata goes to the writing's `start`, which is
 * then to be freed. Gives JP_WARNING if that loses something. */
jp_status prepare_encoding(struct writing *writing, const jp_image *image,
                           const jp_encoding *encoding);

/* For a codec other than JPEG: gives the writing's `coded` the whole file. `pixels` is as the codec
 * takes it. Gives JP_WARNING as above. */
jp_status write_other_file(struct writing *writing, const jp_image *pixels);

/* The format in which the writing's codec takes its image. */
jp_format format_to_write(const struct writing *writing);

#endif
