#include "jpeg/metadata.h"

#include "image/turn.h"
#include "jpeg/exif.h"
#include "jpeg/icc.h"
#include "jpeg/iptc.h"
#include "jpeg/metadata_segments.h"
#include "jpeg/xmp.h"

enum { JFIF_BYTES = 14, JFIF_UNIT_AT = 7, JFIF_LAST_UNIT = 2, TIFF_AT = 6 };

static const struct segment_kind JFIF = NAMED_SEGMENT(0, "JFIF");
static const struct segment_kind EXIF = NAMED_SEGMENT(1, "Exif");
static const struct segment_kind XMP = NAMED_SEGMENT(1, "http://ns.adobe.com/xap/1.0/");
static const struct segment_kind COMMENT = {MARKER_COM, "", 0};

/* The source's segments, or none if this kind is stripped. */
static struct segment_reader source_for(const jp_encoding *encoding, jp_metadata kind) {
    return read_headers_of(encoding->metadata_from,
                           encoding->strip & kind ? 0 : encoding->metadata_from_size);
}

/* Gives the segment without any thumbnail at its end. */
static bool find_exif(struct segment_reader reader, struct segment *exif) {
    while (next_of_kind(&reader, &EXIF, exif)) {
        if (exif->size < TIFF_AT) continue;
        exif->size = TIFF_AT + exif_size_to_keep(exif->data + TIFF_AT, exif->size - TIFF_AT);
        if (exif->size > TIFF_AT) return true;
    }
    return false;
}

static bool was_transposed(const jp_encoding *encoding) {
    struct segment exif;
    if (encoding->keep_orientation ||
        !find_exif(read_headers_of(encoding->metadata_from, encoding->metadata_from_size), &exif)) {
        return false;
    }
    unsigned orientation = exif_orientation(exif.data + TIFF_AT, exif.size - TIFF_AT);
    return orientation && turn_of(orientation) & TRANSPOSE;
}

static void write_jfif(struct sink *sink, const jp_encoding *encoding) {
    struct segment_reader reader = source_for(encoding, JP_METADATA_DENSITY);
    struct segment jfif;
    unsigned unit = 0, across = 1, down = 1;
    if (next_of_kind(&reader, &JFIF, &jfif) && jfif.size >= JFIF_BYTES) {
        const uint8_t *fields = jfif.data + JFIF_UNIT_AT;
        unsigned x = big_endian_16(fields + 1), y = big_endian_16(fields + 3);
        bool swapped = x != y && was_transposed(encoding);
        if (fields[0] <= JFIF_LAST_UNIT && x && y) {
            unit = fields[0], across = swapped ? y : x, down = swapped ? x : y;
        }
    }
    begin_segment(sink, JFIF.marker, JFIF_BYTES);
    put_bytes(sink, JFIF.prefix, JFIF.prefix_size);
    put_16(sink, 0x0101); /* the version */
    put_byte(sink, unit);
    put_16(sink, across);
    put_16(sink, down);
    put_16(sink, 0); /* the thumbnail's size */
}

static void copy_exif(struct sink *sink, const jp_encoding *encoding, uint32_t width,
                      uint32_t height) {
    struct segment exif;
    if (!find_exif(source_for(encoding, JP_METADATA_EXIF), &exif)) return;
    uint8_t *copy = put_segment(sink, &exif);
    if (!copy) return;
    update_exif(copy + TIFF_AT, exif.size - TIFF_AT, width, height, !encoding->keep_orientation);
}

static void copy_xmp(struct sink *sink, const jp_encoding *encoding) {
    struct segment_reader reader = source_for(encoding, JP_METADATA_XMP);
    struct segment xmp;
    if (!next_of_kind(&reader, &XMP, &xmp)) return;
    uint8_t *copy = put_segment(sink, &xmp);
    if (copy) update_xmp((char *)copy, xmp.size, !encoding->keep_orientation);
}

static void copy_icc(struct sink *sink, const jp_encoding *encoding, bool gray) {
    struct segment_reader reader = source_for(encoding, JP_METADATA_ICC);
    struct icc_profile profile;
    if (encoding->icc_profile_size) {
        split_icc_profile(&profile, encoding->icc_profile, encoding->icc_profile_size);
    } else {
        find_icc_profile(&profile, reader.data, reader.size);
    }
    write_icc_profile(sink, &profile, gray);
}

void write_metadata(struct sink *sink, const jp_encoding *encoding, uint32_t width, uint32_t height,
                    bool gray) {
    put_16(sink, 0xff00 | MARKER_SOI);
    write_jfif(sink, encoding);
    copy_exif(sink, encoding, width, height);
    copy_xmp(sink, encoding);
    copy_icc(sink, encoding, gray);
    struct segment_reader reader = source_for(encoding, JP_METADATA_IPTC);
    copy_iptc(sink, reader.data, reader.size);
    reader = source_for(encoding, JP_METADATA_COMMENT);
    for (struct segment comment; next_of_kind(&reader, &COMMENT, &comment);) {
        put_segment(sink, &comment);
    }
}
