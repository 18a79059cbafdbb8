/* The oracle: libjpeg-turbo's own decoding of an 8-bit file. */
#ifndef TESTS_REFERENCE_H
#define TESTS_REFERENCE_H

#include <jetpeg.h>

#include "bytes.h"

typedef enum verdict {
    VERDICT_CLEAN,
    VERDICT_WARNING,
    VERDICT_LATE_ERROR, /* a fatal error after the last row */
    VERDICT_REFUSED     /* no picture */
} verdict;

/* What a reference's three channels hold. */
typedef enum channels {
    CHANNELS_RGB,
    CHANNELS_GRAY, /* all three alike */
    CHANNELS_YCBCR /* the stored sample that covers each pixel, without smooth upsampling */
} channels;

typedef struct reference {
    verdict verdict;
    uint32_t width, height;
    uint8_t *pixels; /* three bytes each, for free(); null when the file is refused */
} reference;

reference reference_decode(bytes file, channels wanted);

#endif
