/* Reads PBM, PGM and PPM files, plain or binary, from memory. Needs no other file of the program.
 */
#ifndef CLI_PNM_H
#define CLI_PNM_H

#include <jetpeg.h>

/* From the first three bytes. */
bool is_pnm(const void *data, size_t size);

/* Sets the size, the components and the precision, after checking that the file is long enough
 * for them. Returns null, or what is wrong. */
const char *pnm_probe(const void *data, size_t size, jp_info *info);

/* Fills an image of that size in host memory, scaling the samples to its bit_depth. It is RGB, or
 * grey if the file is. `has_more` tells whether another picture follows. Returns as pnm_probe. */
const char *pnm_unpack(const void *data, size_t size, const jp_image *image, bool *has_more);

#endif
