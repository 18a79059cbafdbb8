/* A file, with what each kind of call must make of it. */
#ifndef TESTS_SPECIMEN_H
#define TESTS_SPECIMEN_H

#include "recipe.h"

enum { SLOT_SIDE = 16 };

typedef struct specimen {
    bytes file;
    jp_status status; /* of decoding it; after an error the rest is empty */
    jp_image pixels;  /* libjpeg-turbo's RGB */
    jp_image slot;    /* those, stretched to a tensor's slot by the CPU back end */
    bytes encoded;    /* those, as libjpeg-turbo encodes them by default */
} specimen;

/* Takes over the file. */
specimen specimen_of(bytes file, jp_status status);
void specimen_free(specimen *item);

/* Sound photographs that all differ, with sides between `max_side` and half of it. */
specimen *specimens_create(size_t count, uint32_t max_side);
void specimens_free(specimen *items, size_t count);

specimen specimen_not_jpeg(void);

#endif
