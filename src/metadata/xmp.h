/* XMP packets. Properties are found by their usual names, as elements or as attributes. */
#ifndef JP_METADATA_XMP_H
#define JP_METADATA_XMP_H

#include "metadata/metadata.h"

/* 1 to 8, or 0 if there is none. */
unsigned xmp_orientation(struct view xmp);

/* Of the gain map or the video that it says follow the file's end. */
uint64_t xmp_appended_bytes(struct view xmp);

/* Removes the properties that hold pictures, point at appended data or are no longer true. */
void update_xmp(struct buffer *xmp, const struct changes *changes);

#endif
