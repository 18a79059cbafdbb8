/* PNG's colour chunks as a profile. */
#ifndef JP_COLOR_CHUNKS_H
#define JP_COLOR_CHUNKS_H

#include "base/buffer.h"

/* Gives Little CMS's handle, or null if they name what has no plain way to sRGB. */
void *profile_of_chunks(struct view chunks);

/* Writes an ICC profile of Display P3, for the self-test. Gives its size, or 0 if it cannot. */
size_t write_display_p3(uint8_t *profile, uint32_t capacity);

#endif
