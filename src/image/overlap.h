/* Finds planes that share a byte. Regions that lie side by side in one image do not. */
#ifndef JP_IMAGE_OVERLAP_H
#define JP_IMAGE_OVERLAP_H

#include "jetpeg.h"

/* The rows of one plane, from its first byte to just past its last. */
struct footprint {
    uint64_t buffer, begin, end, pitch, row_bytes;
    bool written;
    size_t owner;
};

/* Whether a written byte lies in two footprints, whose owners `pair` then gets. Spoils the list.
 * It takes a sort, and at worst one step through a heap for each row. */
bool find_overlap(struct footprint *list, size_t count, size_t pair[2]);

#endif
