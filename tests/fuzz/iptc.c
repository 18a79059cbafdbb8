/* Updating Photoshop's resources and the IPTC records among them. */
#include "metadata/iptc.h"

#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct metadata metadata = {0};
    struct buffer *resources = &metadata.parts[PART_IPTC];
    struct changes changes = changes_for(size);
    add_iptc(&metadata, (struct view){data, size});
    update_iptc(resources, &changes);
    struct buffer again = copy_of(resources->data, resources->size);
    update_iptc(&again, &changes);
    REQUIRE(again.size == resources->size &&
            (!again.size || !memcmp(again.data, resources->data, again.size)));
    buffer_free(&again);
    metadata_free(&metadata);
    return 0;
}
