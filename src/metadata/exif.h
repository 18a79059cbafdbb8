/* EXIF, from its byte-order mark on. What is malformed in it reads as absent. */
#ifndef JP_METADATA_EXIF_H
#define JP_METADATA_EXIF_H

#include "metadata/metadata.h"

enum { EXIF_NAME_BYTES = 6 }; /* "Exif" and two zeros, before it in a JPEG segment */

bool starts_as_exif(struct view exif);

/* 1 to 8, or 0 if there is no such tag. A tag with another value gives 1. */
unsigned exif_orientation(struct view exif);

struct density exif_density(struct view exif);

/* Writes it anew, with only what its directories list: so without thumbnails, and without the room
 * that they took. */
void update_exif(struct buffer *exif, const struct changes *changes);

#endif
