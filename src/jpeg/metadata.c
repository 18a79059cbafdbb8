#include "jpeg/metadata.h"

#include <math.h>

#include "metadata/exif.h"

/* The name's closing zero is part of it. */
#define NAMED(kind, number, name)                                                                  \
    { kind, MARKER_APP0 + (number), name, sizeof(name) }

static const struct segment_kind {
    jp_metadata kind;
    unsigned marker;
    const char *name;
    size_t name_size;
} JFIF = NAMED(JP_METADATA_DENSITY, 0, "JFIF"), EXIF = NAMED(JP_METADATA_EXIF, 1, "Exif\0"),
  XMP = NAMED(JP_METADATA_XMP, 1, "http://ns.adobe.com/xap/1.0/"),
  ICC = NAMED(JP_METADATA_ICC, 2, "ICC_PROFILE"),
  IPTC = NAMED(JP_METADATA_IPTC, 13, "Photoshop 3.0"),
  COMMENT = {JP_METADATA_COMMENT, MARKER_COM, "", 0};

enum { JFIF_FIELD_BYTES = 9, JFIF_UNIT_AT = 2 };

unsigned metadata_in_segment(const struct segment *segment, struct view *contents) {
    static const struct segment_kind *const KINDS[] = {&JFIF, &EXIF, &XMP, &ICC, &IPTC, &COMMENT};
    struct view all = {segment->data, segment->size};
    for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
        const struct segment_kind *kind = KINDS[i];
        /* Some cameras put another byte than zero after "Exif". */
        size_t compared = kind->name_size - (kind == &EXIF);
        if (segment->marker == kind->marker && all.size >= kind->name_size &&
            has_bytes_at(all, 0, kind->name, compared)) {
            *contents = view_after(all, kind->name_size);
            return kind->kind;
        }
    }
    return 0;
}

/* ---- Reading ---- */

struct icc_chunks {
    unsigned count, found;
    bool is_broken;
    struct view views[MAX_ICC_CHUNKS];
};

static void note_icc_chunk(struct icc_chunks *chunks, struct view chunk) {
    unsigned number = chunk.size < 2 ? 0 : chunk.data[0];
    if (number && !chunks->found) {
        chunks->count = chunk.data[1];
        memset(chunks->views, 0, chunks->count * sizeof *chunks->views);
    }
    chunks->is_broken |= !number || number > chunks->count || chunks->views[number - 1].data;
    if (!chunks->is_broken)
        chunks->views[number - 1] = (struct view){chunk.data + 2, chunk.size - 2};
    chunks->found++;
}

static void read_density(struct view fields, struct density *density) {
    if (fields.size < JFIF_FIELD_BYTES || density->x) return;
    const uint8_t *unit = fields.data + JFIF_UNIT_AT;
    struct density found = {*unit, big_endian_16(unit + 1), big_endian_16(unit + 3)};
    if (found.unit <= PER_CENTIMETRE && found.x && found.y) *density = found;
}

static void append(struct buffer *part, struct view more) {
    if (part->size + more.size <= LARGEST_METADATA) buffer_add(part, more.data, more.size);
}

/* EXIF that is too long for a segment goes on in the next. One with a header of its own is a
 * second EXIF, of which nothing is taken. */
static void read_exif(struct metadata *metadata, struct view contents, bool *is_open) {
    struct buffer *exif = &metadata->parts[PART_EXIF];
    if (!exif->size) {
        add_exif(metadata, contents);
        return;
    }
    *is_open = *is_open && !HAS_AT(contents, 0, "II*\0") && !HAS_AT(contents, 0, "MM\0*");
    if (*is_open) append(exif, contents);
}

void read_jpeg_metadata(struct view file, uint32_t kinds, struct metadata *metadata) {
    struct segment_reader reader = {.data = file.data, .size = file.size};
    struct icc_chunks chunks;
    chunks.count = chunks.found = 0, chunks.is_broken = false;
    bool exif_is_open = true;
    struct view contents = {0};
    for (struct segment segment; next_header_segment(&reader, &segment);) {
        switch (metadata_in_segment(&segment, &contents) & kinds) {
        case JP_METADATA_DENSITY: read_density(contents, &metadata->density); break;
        case JP_METADATA_EXIF: read_exif(metadata, contents, &exif_is_open); break;
        case JP_METADATA_XMP: add_part(metadata, PART_XMP, contents); break;
        case JP_METADATA_ICC: note_icc_chunk(&chunks, contents); break;
        case JP_METADATA_IPTC: append(&metadata->parts[PART_IPTC], contents); break;
        case JP_METADATA_COMMENT: add_comment(metadata, contents); break;
        default: break;
        }
    }
    if (chunks.is_broken || chunks.found != chunks.count) return;
    for (unsigned i = 0; i < chunks.count; i++) append(&metadata->parts[PART_ICC], chunks.views[i]);
}

/* ---- Writing ---- */

static void begin_named(struct sink *sink, const struct segment_kind *kind, size_t size) {
    begin_segment(sink, kind->marker, kind->name_size + size);
    put_bytes(sink, kind->name, kind->name_size);
}

/* Files that count by the metre nearly always mean whole dots to the inch. */
static struct density jfif_density(struct density density) {
    if (density.unit == PER_METRE) {
        density = (struct density){PER_INCH, (uint32_t)lround(density.x * 0.0254),
                                   (uint32_t)lround(density.y * 0.0254)};
    }
    bool fits = density.x && density.y && density.x <= UINT16_MAX && density.y <= UINT16_MAX;
    return fits ? density : (struct density){NO_UNIT, 1, 1};
}

static void write_jfif(struct sink *sink, struct density density) {
    begin_named(sink, &JFIF, JFIF_FIELD_BYTES);
    put_16(sink, 0x0101); /* the version */
    put_byte(sink, density.unit);
    put_16(sink, density.x);
    put_16(sink, density.y);
    put_16(sink, 0); /* the thumbnail's size */
}

static void write_in_pieces(struct sink *sink, const struct segment_kind *kind, struct view rest) {
    size_t numbers = kind == &ICC ? 2 : 0, room = MAX_SEGMENT_BYTES - kind->name_size - numbers;
    size_t count = (rest.size + room - 1) / room;
    for (size_t i = 0; i < count; i++, rest = view_after(rest, room)) {
        size_t size = min_size(rest.size, room);
        begin_named(sink, kind, numbers + size);
        put_bytes(sink, (uint8_t[]){(uint8_t)(i + 1), (uint8_t)count}, numbers);
        put_bytes(sink, rest.data, size);
    }
}

void write_jpeg_kind(struct sink *sink, const struct metadata *metadata, jp_metadata kind) {
    if (kind == EXIF.kind) write_in_pieces(sink, &EXIF, view_of(&metadata->parts[PART_EXIF]));
    if (kind == XMP.kind) write_in_pieces(sink, &XMP, view_of(&metadata->parts[PART_XMP]));
    if (kind == IPTC.kind) write_in_pieces(sink, &IPTC, view_of(&metadata->parts[PART_IPTC]));
}

const char *write_jpeg_metadata(struct sink *sink, const struct metadata *metadata) {
    const struct buffer *parts = metadata->parts;
    bool xmp_fits = parts[PART_XMP].size <= MAX_SEGMENT_BYTES - XMP.name_size;
    bool profile_fits = parts[PART_ICC].size <= MAX_ICC_BYTES;
    put_16(sink, 0xff00 | MARKER_SOI);
    write_jfif(sink, jfif_density(metadata->density));
    write_in_pieces(sink, &EXIF, view_of(&parts[PART_EXIF]));
    if (xmp_fits) write_in_pieces(sink, &XMP, view_of(&parts[PART_XMP]));
    if (profile_fits) write_in_pieces(sink, &ICC, view_of(&parts[PART_ICC]));
    write_in_pieces(sink, &IPTC, view_of(&parts[PART_IPTC]));
    for (struct view rest = view_of(&parts[PART_COMMENTS]), text; next_comment(&rest, &text);) {
        write_in_pieces(sink, &COMMENT, text);
    }
    return !profile_fits ? "ICC profile" : !xmp_fits ? "XMP" : NULL;
}
