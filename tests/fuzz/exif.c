/* Reading and rewriting EXIF, from its byte-order mark on. */
#include "metadata/exif.h"

#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct buffer exif = copy_of(data, size);
    struct changes changes = changes_for(size);
    REQUIRE(exif_orientation(view_of(&exif)) <= 8);
    exif_density(view_of(&exif));
    update_exif(&exif, &changes);
    /* Each of four directories may be all of it, and the values and the note as much again. */
    REQUIRE(!exif.failed && exif.size <= 7 * size + 200);
    REQUIRE(!exif.size || starts_as_exif(view_of(&exif)));
    REQUIRE(exif_orientation(view_of(&exif)) <= (changes.turned ? 1 : 8));
    buffer_free(&exif);
    return 0;
}
