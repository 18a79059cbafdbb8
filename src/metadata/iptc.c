#include "metadata/iptc.h"

enum {
    RESOURCE_RECORDS = 0x0404,
    RESOURCE_OLD_THUMBNAIL = 0x0409,
    RESOURCE_THUMBNAIL = 0x040c,
    RESOURCE_ICC = 0x040f,
    RESOURCE_EXIF = 0x0422,
    RESOURCE_MORE_EXIF = 0x0423,
    RESOURCE_XMP = 0x0424,
    RESOURCE_RECORDS_DIGEST = 0x0425,
    RESOURCE_FIRST_PATH = 0x07d0,
    RESOURCE_CLIPPING_PATH = 0x0bb7
};

enum { RECORD_MARK = 0x1c, RECORD_HEAD_BYTES = 5, APPLICATION_RECORD = 2 };

/* A signature, an id, a counted name, a length and data. Name and data are padded to even sizes. */
struct resource {
    struct view head, data; /* the former up to the length */
    unsigned id;
};

static bool next_resource(struct view *rest, struct resource *found) {
    enum { NAME_AT = 7 };
    if (rest->size < NAME_AT) return false;
    struct view head = {rest->data, NAME_AT + (size_t)(rest->data[NAME_AT - 1] | 1)};
    struct view after = view_after(*rest, head.size);
    if (after.size < 4 || big_endian_32(after.data) > after.size - 4) return false;
    *found = (struct resource){
        head, {after.data + 4, big_endian_32(after.data)}, big_endian_16(head.data + 4)};
    *rest = view_after(after, 4 + round_up(found->data.size, 2));
    return true;
}

static void add_resource(struct buffer *resources, struct view head, struct view data) {
    buffer_add(resources, head.data, head.size);
    buffer_add_number(resources, data.size, 4);
    buffer_add(resources, data.data, data.size);
    buffer_add(resources, "", data.size % 2);
}

void add_iptc(struct metadata *metadata, struct view iptc) {
    static const uint8_t HEAD[] = {'8', 'B', 'I', 'M', 4, 4, 0, 0};
    struct buffer *resources = &metadata->parts[PART_IPTC];
    if (iptc.size && iptc.data[0] == RECORD_MARK && !resources->size) {
        add_resource(resources, (struct view){HEAD, sizeof HEAD}, iptc);
    }
    add_part(metadata, PART_IPTC, iptc);
}

static bool is_kept(const struct resource *resource, const struct changes *changes) {
    unsigned id = resource->id;
    if (id >= RESOURCE_FIRST_PATH && id <= RESOURCE_CLIPPING_PATH &&
        (changes->reframed || changes->turned)) {
        return false;
    }
    return HAS_AT(resource->head, 0, "8BIM") && id != RESOURCE_OLD_THUMBNAIL &&
           id != RESOURCE_THUMBNAIL && id != RESOURCE_ICC && id != RESOURCE_EXIF &&
           id != RESOURCE_MORE_EXIF && id != RESOURCE_XMP &&
           (id != RESOURCE_RECORDS_DIGEST || !changes->drops_location);
}

/* The content's location, the city, the place in it, the province and the country. */
static bool names_place(const uint8_t *record) {
    static const uint8_t PLACES[] = {26, 27, 90, 92, 95, 100, 101};
    return record[1] == APPLICATION_RECORD && memchr(PLACES, record[2], sizeof PLACES);
}

/* Up to the first that is malformed or of the long form, which only pictures need. */
static struct buffer records_without_places(struct view rest) {
    struct buffer kept = {0};
    while (rest.size >= RECORD_HEAD_BYTES && rest.data[0] == RECORD_MARK && rest.data[3] < 0x80) {
        size_t size = RECORD_HEAD_BYTES + big_endian_16(rest.data + 3);
        if (size > rest.size) break;
        if (!names_place(rest.data)) buffer_add(&kept, rest.data, size);
        rest = view_after(rest, size);
    }
    return kept;
}

void update_iptc(struct buffer *resources, const struct changes *changes) {
    struct view rest = view_of(resources);
    struct buffer kept = {0};
    for (struct resource found; next_resource(&rest, &found);) {
        if (!is_kept(&found, changes)) continue;
        if (found.id != RESOURCE_RECORDS || !changes->drops_location) {
            add_resource(&kept, found.head, found.data);
            continue;
        }
        struct buffer records = records_without_places(found.data);
        add_resource(&kept, found.head, view_of(&records));
        kept.failed |= records.failed;
        buffer_free(&records);
    }
    buffer_replace(resources, kept);
}
