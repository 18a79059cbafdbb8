/* Brings an XMP packet up to date with new pixels, in place. */
#ifndef JP_JPEG_XMP_H
#define JP_JPEG_XMP_H

#include <stdbool.h>
#include <stddef.h>

/* Overwrites with spaces the properties that hold pictures, point at appended data or give the old
 * size. If `upright`, the orientation becomes 1. */
void update_xmp(char *text, size_t size, bool upright);

#endif
