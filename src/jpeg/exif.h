/* EXIF, which is a TIFF structure. Malformed EXIF reads as absent. `data` starts at the byte-order
 * mark. */
#ifndef JP_JPEG_EXIF_H
#define JP_JPEG_EXIF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* 1 to 8, or 0 if there is none. */
unsigned exif_orientation(const uint8_t *data, size_t size);

/* The size without a thumbnail that lies at the end; 0 if this is not EXIF. */
size_t exif_size_to_keep(const uint8_t *data, size_t size);

/* Sets the pixel dimensions, erases thumbnails and previews and, if `upright`, sets the orientation
 * to 1. Nothing moves, because makers' notes hold offsets that only their makers know. */
void update_exif(uint8_t *data, size_t size, uint32_t width, uint32_t height, bool upright);

#endif
