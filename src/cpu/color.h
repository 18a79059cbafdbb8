/* Converts a decoder's rows to sRGB. */
#ifndef JP_CPU_COLOR_H
#define JP_CPU_COLOR_H

#include "color/transform.h"
#include "image/rows.h"

/* Of the memory that converted rows take. */
enum { SRGB_PIXEL_BYTES = 4 };

/* Gives 8-bit RGB in `memory`, with the alpha of the rows if they have any. */
struct rows rows_in_srgb(const struct color_transform *transform, const struct rows *rows,
                         uint32_t width, uint8_t *memory);

#endif
