/* The oracle: libjpeg-turbo's own decoding of a file. */
#ifndef TESTS_REFERENCE_H
#define TESTS_REFERENCE_H

#include <jconfig.h>
#include <jetpeg.h>

#include "bytes.h"

/* Whether it has 12-bit files, and lossless ones of any precision. */
#define ORACLE_IS_DEEP (LIBJPEG_TURBO_VERSION_NUMBER >= 3001000)

/* Skips the running test unless it does. */
void need_deep_oracle(void);

typedef enum verdict {
    VERDICT_CLEAN,
    VERDICT_WARNING,
    VERDICT_LATE_ERROR, /* a fatal error after the last row */
    VERDICT_REFUSED     /* no picture */
} verdict;

/* What a reference's three channels hold. */
typedef enum channels {
    CHANNELS_RGB,
    CHANNELS_BLOCKY_RGB, /* without smooth upsampling */
    CHANNELS_GRAY,       /* all three alike */
    CHANNELS_YCBCR       /* the stored sample that covers each pixel, without smooth upsampling */
} channels;

typedef struct reference {
    verdict verdict;
    char complaint[200]; /* its first warning, or its error */
    uint32_t width, height;
    unsigned precision;
    /* Three samples each, of two bytes above 8 bits. For free(); null when the file is refused. */
    uint8_t *pixels;
} reference;

reference reference_decode(bytes file, channels wanted);
reference reference_decode_scaled(bytes file, channels wanted, unsigned scale);

/* `index` counts samples from the picture's start. */
unsigned reference_sample(const reference *picture, size_t index);

#endif
