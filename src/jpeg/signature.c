#include "jpeg/signature.h"

#include <string.h>

#include "base/sizes.h"

static const struct {
    size_t at;
    const char *bytes, *kind;
} OTHER_KINDS[] = {
    {0, "\x89PNG", "a PNG image"},      {0, "GIF8", "a GIF image"},
    {8, "WEBP", "a WebP image"},        {4, "ftypavi", "an AVIF image"},
    {4, "ftyphei", "a HEIC image"},     {4, "ftypmif", "a HEIF image"},
    {4, "jP  ", "a JPEG 2000 image"},   {4, "JXL ", "a JPEG XL image"},
    {0, "\xff\x0a", "a JPEG XL image"}, {0, "II*", "a TIFF or raw image"},
    {0, "MM", "a TIFF or raw image"},   {0, "BM", "a BMP image"},
    {0, "%PDF", "a PDF document"},      {0, "<", "HTML or XML text"},
};

jp_status check_signature(const uint8_t *data, size_t size) {
    if (size == 0) return FAIL(JP_ERROR_NOT_JPEG, "the file is empty");
    if (!data) return FAIL(JP_ERROR_ARGUMENT, "the data is null");
    if (size >= 2 && data[0] == 0xff && data[1] == 0xd8) return JP_OK;
    for (size_t i = 0; i < COUNT_OF(OTHER_KINDS); i++) {
        size_t at = OTHER_KINDS[i].at, length = strlen(OTHER_KINDS[i].bytes);
        if (size >= at + length && !memcmp(data + at, OTHER_KINDS[i].bytes, length)) {
            return FAIL(JP_ERROR_NOT_JPEG, "the file is %s, not a JPEG", OTHER_KINDS[i].kind);
        }
    }
    return FAIL(JP_ERROR_NOT_JPEG, "the file does not start as a JPEG does");
}
