/* New files of any codec: the checks of an order, and the metadata that it takes over. */
#ifndef JP_CODECS_FILES_H
#define JP_CODECS_FILES_H

#include "jpeg/order.h"

/* As prepare_order, for any codec. A JPEG file's metadata goes to the order's `start`, which is
 * then to be freed. Gives JP_WARNING if that loses something. */
jp_status prepare_encoding(struct order *order, const jp_image *image, const jp_encoding *encoding);

/* For a codec other than JPEG: gives the order's `coded` the whole file. `pixels` is as the codec
 * takes it. Gives JP_WARNING as above. */
jp_status write_other_file(struct order *order, const jp_image *pixels);

/* The format in which the order's codec takes its image. */
jp_format format_to_write(const struct order *order);

#endif
