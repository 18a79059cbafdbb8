/* Reading and updating an XMP packet. */
#include "metadata/xmp.h"

#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct buffer xmp = copy_of(data, size);
    struct changes changes = changes_for(size);
    REQUIRE(xmp_orientation(view_of(&xmp)) <= 8);
    xmp_appended_bytes(view_of(&xmp));
    update_xmp(&xmp, &changes);
    REQUIRE(!xmp.failed && xmp.size <= size);
    buffer_free(&xmp);
    return 0;
}
