/* EXIF is never patched, since bytes that no tag lists could keep a thumbnail or a location. The
 * entries that stay are gathered from its four directories (the first, the details, GPS and
 * interoperability) and laid out afresh, in the source's byte order. The maker's note keeps its old
 * place, and the rest goes round it. If that wastes too much, all is laid out again without gaps.
 */
#include "metadata/exif.h"

#include <math.h>

#include "metadata/tiff.h"

enum tag {
    TAG_IMAGE_WIDTH = 0x0100,
    TAG_IMAGE_HEIGHT = 0x0101,
    TAG_ORIENTATION = 0x0112,
    TAG_X_RESOLUTION = 0x011a,
    TAG_Y_RESOLUTION = 0x011b,
    TAG_RESOLUTION_UNIT = 0x0128,
    TAG_DETAILS = 0x8769,
    TAG_GPS = 0x8825,
    TAG_SUBJECT_AREA = 0x9214,
    TAG_MAKERS_NOTE = 0x927c,
    TAG_PIXEL_WIDTH = 0xa002,
    TAG_PIXEL_HEIGHT = 0xa003,
    TAG_INTEROPERABILITY = 0xa005,
    TAG_SUBJECT_LOCATION = 0xa214
};

enum { UNIT_INCH = 2, UNIT_CENTIMETRE = 3 };

static const uint16_t NEVER_KEPT[] = {
    /* Where further pictures lie: in strips, tiles, directories or a JPEG file. */
    0x0111, 0x0117, 0x0144, 0x0145, 0x014a, 0x0201, 0x0202,
    /* Copies of XMP, IPTC, Photoshop's resources, the profile and the maker's note. */
    0x02bc, 0x83bb, 0x8649, 0x8773, 0xc634,
    /* Padding. */
    0xea1c,
    /* Links, which are written anew with their directories. */
    TAG_DETAILS, TAG_GPS, TAG_INTEROPERABILITY};

/* Many notes hold offsets from the start of the EXIF, so a note stays where it is unless that
 * leaves more than this unused. Windows pads with 4,120 bytes. */
enum { MOST_UNUSED_BYTES = 4500 };

bool starts_as_exif(struct view exif) {
    return open_tiff(exif).first != 0;
}

static double number_of(const struct tiff *tiff, size_t directory, enum tag tag) {
    struct entry entry = find_entry(tiff, directory, tag);
    return number_in(tiff, &entry);
}

/* 0 if it is not a whole number that 32 bits hold. */
static uint32_t whole_number(double number) {
    return number >= 0 && number <= UINT32_MAX && number == floor(number) ? (uint32_t)number : 0;
}

unsigned exif_orientation(struct view exif) {
    struct tiff tiff = open_tiff(exif);
    struct entry entry = find_entry(&tiff, tiff.first, TAG_ORIENTATION);
    uint32_t value = whole_number(number_in(&tiff, &entry));
    return value >= 1 && value <= JP_ORIENT_COUNTER_CLOCKWISE ? value : entry.count > 0;
}

struct density exif_density(struct view exif) {
    struct tiff tiff = open_tiff(exif);
    uint32_t unit = whole_number(number_of(&tiff, tiff.first, TAG_RESOLUTION_UNIT));
    struct density density = {unit == UNIT_CENTIMETRE ? PER_CENTIMETRE : PER_INCH,
                              whole_number(round(number_of(&tiff, tiff.first, TAG_X_RESOLUTION))),
                              whole_number(round(number_of(&tiff, tiff.first, TAG_Y_RESOLUTION)))};
    return density.x && density.y && unit != 1 ? density : (struct density){0};
}

/* ---- Pictures inside values ---- */

/* Where a JPEG file starts, or the value's size. Each maker lists previews in a way of its own, so
 * they are found by their content. */
static size_t start_of_jpeg(struct view value) {
    for (size_t at = 0; at + 3 < value.size; at++) {
        if (value.data[at] != 0xff || !HAS_AT(value, at, "\xff\xd8\xff")) continue;
        unsigned marker = value.data[at + 3];
        if (marker == 0xc0 || marker == 0xc4 || marker == 0xdb || marker >> 4 == 0xe) return at;
    }
    return value.size;
}

static bool ends_as_jpeg(struct view value) {
    while (value.size && (value.data[value.size - 1] == 0 || value.data[value.size - 1] == 0xff)) {
        value.size--;
    }
    return value.size >= 2 && HAS_AT(value, value.size - 2, "\xff\xd9");
}

/* What stays of the maker's note. It may hold a preview of any kind, or a place, so none of it
 * stays when either must go. A JPEG file can be cut off its end, but not out of its middle. */
static struct view note_to_keep(const struct tiff *tiff, size_t details,
                                const struct changes *changes) {
    struct view note = find_entry(tiff, details, TAG_MAKERS_NOTE).value;
    if (changes->reframed || changes->drops_location) return (struct view){0};
    size_t preview = start_of_jpeg(note);
    if (preview < note.size) note.size = ends_as_jpeg(note) ? preview : 0;
    return note;
}

/* The bytes after a note that go with it. Some cameras, such as Nikon's D1X, give a length that
 * ends within the note's last value. */
static size_t overhang_of(struct view note, struct view exif) {
    enum { MOST_OVERHANG = 4 };
    if (note.size <= 4) return 0;
    const uint8_t *end = note.data + note.size;
    size_t left = (size_t)(exif.data + exif.size - end);
    return start_of_jpeg((struct view){end, min_size(left, MOST_OVERHANG)});
}

/* ---- Writing ---- */

struct writer {
    struct tiff from;
    const struct changes *changes;
    struct buffer out;
    size_t next;           /* the first place that is free */
    size_t allowance;      /* of bytes for values, which entries that share one could multiply */
    struct view note;      /* what stays of it */
    size_t overhang;       /* written after it, but not counted in its length */
    size_t note_at, waste; /* its old place, or 0 if it moves; and the room unused before that */
};

/* An entry to write. Its value is `own` if that has no data. */
struct item {
    struct entry entry;
    uint8_t own[8];
    size_t rank; /* among those of one tag, the highest is written */
};

struct directory {
    struct item *items;
    size_t count;
};

static void store(const struct writer *writer, uint8_t *at, size_t value, unsigned bytes) {
    for (unsigned i = 0; i < bytes; i++) {
        at[writer->from.big_endian ? bytes - 1 - i : i] = (uint8_t)(value >> 8 * i);
    }
}

static void write_at(struct writer *writer, size_t at, const void *bytes, size_t size) {
    struct buffer *out = &writer->out;
    size_t missing = at + size - min_size(at + size, out->size);
    uint8_t *added = buffer_grow(out, missing);
    if (!added) return;
    memset(added, 0, missing);
    memcpy(out->data + at, bytes, size);
}

static size_t take_room(struct writer *writer, size_t size) {
    size_t at = round_up(writer->next, 2);
    if (writer->note_at && writer->next <= writer->note_at && at + size > writer->note_at) {
        writer->waste = writer->note_at - writer->next;
        at = round_up(writer->note_at + writer->note.size + writer->overhang, 2);
    }
    writer->next = at + size;
    return at;
}

static void add_number(const struct writer *writer, struct directory *directory, enum tag tag,
                       unsigned type, uint32_t value) {
    unsigned bytes = type == TYPE_SHORT ? 2 : 4;
    struct item *item = &directory->items[directory->count];
    *item = (struct item){{tag, (uint16_t)type, 1, {NULL, type == TYPE_RATIONAL ? 8 : bytes}},
                          .rank = directory->count++};
    store(writer, item->own, value, bytes);
    if (type == TYPE_RATIONAL) store(writer, item->own + 4, 1, 4);
}

static bool is_kept(const struct writer *writer, const struct entry *entry) {
    const struct changes *changes = writer->changes;
    for (size_t i = 0; i < COUNT_OF(NEVER_KEPT); i++) {
        if (entry->tag == NEVER_KEPT[i]) return false;
    }
    if (entry->tag == TAG_SUBJECT_AREA || entry->tag == TAG_SUBJECT_LOCATION) {
        return !changes->resized && !changes->reframed && !changes->turned;
    }
    if (entry->tag == TAG_MAKERS_NOTE)
        return writer->note.size && entry->value.data == writer->note.data;
    return true;
}

/* Returns whether the entry has been added with a new value. */
static bool add_updated(const struct writer *writer, struct directory *directory,
                        const struct entry *entry) {
    const struct changes *changes = writer->changes;
    uint32_t value = 0;
    if (entry->tag == TAG_ORIENTATION && changes->turned) value = JP_ORIENT_COPY;
    if (entry->tag == TAG_IMAGE_WIDTH || entry->tag == TAG_PIXEL_WIDTH) value = changes->width;
    if (entry->tag == TAG_IMAGE_HEIGHT || entry->tag == TAG_PIXEL_HEIGHT) value = changes->height;
    bool is_long = entry->type == TYPE_LONG || value > UINT16_MAX;
    if (value) add_number(writer, directory, entry->tag, is_long ? TYPE_LONG : TYPE_SHORT, value);
    return value;
}

static void add_entry(struct writer *writer, struct directory *directory, struct entry entry) {
    if (!is_kept(writer, &entry) || add_updated(writer, directory, &entry)) return;
    if (entry.tag == TAG_MAKERS_NOTE) {
        enum { TYPE_UNDEFINED = 7 };
        entry =
            (struct entry){entry.tag, TYPE_UNDEFINED, (uint32_t)writer->note.size, writer->note};
    }
    if (entry.value.size > writer->allowance) return;
    writer->allowance -= entry.value.size;
    if (start_of_jpeg(entry.value) < entry.value.size) return;
    if (writer->changes->transposed &&
        (entry.tag == TAG_X_RESOLUTION || entry.tag == TAG_Y_RESOLUTION)) {
        entry.tag = TAG_X_RESOLUTION + TAG_Y_RESOLUTION - entry.tag;
    }
    directory->items[directory->count] = (struct item){entry, .rank = directory->count};
    directory->count++;
}

/* With room for the few entries that are added later. */
static struct directory gather(struct writer *writer, size_t place) {
    enum { MOST_ADDED = 5 };
    size_t count = count_entries(&writer->from, place);
    struct directory directory = {calloc(count + MOST_ADDED, sizeof(struct item)), 0};
    writer->out.failed |= !directory.items;
    struct entry entry;
    for (size_t i = 0; directory.items && i < count; i++) {
        if (read_entry(&writer->from, place, i, &entry)) add_entry(writer, &directory, entry);
    }
    return directory;
}

static int compare_items(const void *first, const void *second) {
    const struct item *a = first, *b = second;
    if (a->entry.tag != b->entry.tag) return a->entry.tag - b->entry.tag;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

static void sort_without_repeats(struct directory *directory) {
    struct item *items = directory->items;
    size_t kept = 0;
    qsort(items, directory->count, sizeof *items, compare_items);
    for (size_t i = 0; i < directory->count; i++) {
        if (i + 1 == directory->count || items[i + 1].entry.tag != items[i].entry.tag) {
            items[kept++] = items[i];
        }
    }
    directory->count = kept;
}

static void write_item(struct writer *writer, size_t at, const struct item *item) {
    const struct entry *entry = &item->entry;
    const uint8_t *value = entry->value.data ? entry->value.data : item->own;
    uint8_t fields[ENTRY_BYTES] = {0};
    store(writer, fields, entry->tag, 2);
    store(writer, fields + 2, entry->type, 2);
    store(writer, fields + 4, entry->count, 4);
    if (entry->value.size <= 4) {
        memcpy(fields + 8, value, entry->value.size);
    } else {
        bool is_note = entry->tag == TAG_MAKERS_NOTE;
        size_t size = entry->value.size + (is_note ? writer->overhang : 0);
        size_t place = is_note && writer->note_at ? writer->note_at : take_room(writer, size);
        write_at(writer, place, value, size);
        store(writer, fields + 8, place, 4);
    }
    write_at(writer, at, fields, sizeof fields);
}

/* Frees it, and gives its place, or 0 if it is empty. `links` get the places of the values of the
 * entries that are to point at further directories, by `tags`. */
static size_t write_directory(struct writer *writer, struct directory directory,
                              const enum tag *tags, size_t *links, size_t link_count) {
    size_t place = 0;
    if (directory.count) {
        sort_without_repeats(&directory);
        size_t size = 2 + directory.count * ENTRY_BYTES + 4;
        uint8_t number[4] = {0};
        place = take_room(writer, size);
        write_at(writer, place + size - 4, number, 4);
        store(writer, number, directory.count, 2);
        write_at(writer, place, number, 2);
    }
    for (size_t i = 0; i < directory.count; i++) {
        size_t at = place + 2 + i * ENTRY_BYTES;
        write_item(writer, at, &directory.items[i]);
        for (size_t k = 0; k < link_count; k++) {
            if (directory.items[i].entry.tag == tags[k]) links[k] = at + 8;
        }
    }
    free(directory.items);
    return place;
}

static void link_to(struct writer *writer, size_t link, size_t place) {
    uint8_t number[4];
    store(writer, number, place, 4);
    if (link) write_at(writer, link, number, 4);
}

static size_t place_of(const struct tiff *tiff, size_t directory, enum tag tag) {
    return whole_number(number_of(tiff, directory, tag));
}

static void add_link(const struct writer *writer, struct directory *directory, enum tag tag,
                     struct directory target) {
    if (directory->items && target.count) add_number(writer, directory, tag, TYPE_LONG, 0);
}

static void add_density(const struct writer *writer, struct directory *directory) {
    struct density density = writer->changes->density;
    if (!density.x || !directory->items) return;
    double to_unit = density.unit == PER_METRE ? 0.0254 : 1;
    add_number(writer, directory, TAG_X_RESOLUTION, TYPE_RATIONAL,
               (uint32_t)lround(density.x * to_unit));
    add_number(writer, directory, TAG_Y_RESOLUTION, TYPE_RATIONAL,
               (uint32_t)lround(density.y * to_unit));
    add_number(writer, directory, TAG_RESOLUTION_UNIT, TYPE_SHORT,
               density.unit == PER_CENTIMETRE ? UNIT_CENTIMETRE : UNIT_INCH);
}

static void write_all(struct writer *writer) {
    static const enum tag LINKS[] = {TAG_DETAILS, TAG_GPS, TAG_INTEROPERABILITY};
    const struct tiff *from = &writer->from;
    size_t details_at = place_of(from, from->first, TAG_DETAILS), links[COUNT_OF(LINKS)] = {0};
    size_t gps_at = writer->changes->drops_location ? 0 : place_of(from, from->first, TAG_GPS);
    writer->next = TIFF_HEADER_BYTES, writer->allowance = from->all.size;
    struct directory first = gather(writer, from->first);
    struct directory further[] = {gather(writer, details_at), gather(writer, gps_at),
                                  gather(writer, place_of(from, details_at, TAG_INTEROPERABILITY))};
    add_link(writer, &further[0], TAG_INTEROPERABILITY, further[2]);
    add_link(writer, &first, TAG_DETAILS, further[0]);
    add_link(writer, &first, TAG_GPS, further[1]);
    add_density(writer, &first);

    write_at(writer, 0, from->big_endian ? "MM\0*" : "II*\0", 4);
    link_to(writer, 4, write_directory(writer, first, LINKS, links, COUNT_OF(LINKS)));
    for (size_t i = 0; i < COUNT_OF(further); i++) {
        size_t place = write_directory(writer, further[i], LINKS, links, COUNT_OF(LINKS));
        link_to(writer, links[i], place);
    }
    if (writer->next <= writer->note_at) writer->waste = writer->note_at - writer->next;
    if (!first.count) buffer_free(&writer->out);
}

void update_exif(struct buffer *exif, const struct changes *changes) {
    if (!exif->size && !changes->density.x) return;
    struct writer writer = {.from = open_tiff(view_of(exif)), .changes = changes};
    const struct tiff *from = &writer.from;
    writer.note = note_to_keep(from, place_of(from, from->first, TAG_DETAILS), changes);
    writer.overhang = overhang_of(writer.note, from->all);
    size_t note_at = writer.note.size > 4 ? (size_t)(writer.note.data - exif->data) : 0;
    writer.note_at = note_at >= TIFF_HEADER_BYTES ? note_at : 0;
    write_all(&writer);
    if (writer.waste > MOST_UNUSED_BYTES) {
        buffer_free(&writer.out);
        writer.note_at = 0;
        write_all(&writer);
    }
    buffer_replace(exif, writer.out);
}
