/* EXIF, which is a TIFF structure. Malformed EXIF reads as absent. */
#ifndef JP_JPEG_EXIF_H
#define JP_JPEG_EXIF_H

#include <stddef.h>
#include <stdint.h>

/* 1 to 8, or 0 if there is none. `tiff` starts at the byte-order mark. */
unsigned exif_orientation(const uint8_t *tiff, size_t size);

#endif
