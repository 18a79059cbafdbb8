/* Reading and updating EXIF, from its byte-order mark on. */
#include "jpeg/exif.h"

#include <string.h>

#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    REQUIRE(exif_orientation(data, size) <= 8);
    size_t kept = exif_size_to_keep(data, size);
    REQUIRE(kept <= size);
    if (!kept) return 0;
    uint8_t *copy = malloc(kept);
    REQUIRE(copy);
    update_exif(memcpy(copy, data, kept), kept, 640, 480, size % 2);
    free(copy);
    return 0;
}
