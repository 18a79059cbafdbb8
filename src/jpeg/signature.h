/* Tells a JPEG file from the other things that get named like one. */
#ifndef JP_JPEG_SIGNATURE_H
#define JP_JPEG_SIGNATURE_H

#include "jetpeg.h"

jp_status check_signature(const uint8_t *data, size_t size);

#endif
