#include "jpeg/copied_segments.h"

#include "base/error.h"
#include "image/turn.h"
#include "jpeg/appended.h"
#include "jpeg/metadata.h"
#include "metadata/exif.h"
#include "metadata/iptc.h"
#include "metadata/xmp.h"

/* Segments that jp_metadata has no name for. Only JP_METADATA_ALL strips them. */
enum { OTHER_KINDS = 0x8000 };

enum { MARKER_ADOBE = MARKER_APP0 + 14, JFIF_BYTES = 14, JFIF_VERSION_AT = 5 };

struct copier {
    const struct copying *job;
    const struct header *header;
    struct buffer *out;
    bool has_changed;            /* the picture is turned or cropped */
    uint32_t updated, unwritten; /* the kinds in `metadata`, which replace the source's segments */
    struct metadata metadata;
    bool has_own_jfif, has_own_adobe;
};

static struct view source_of(const struct header *header) {
    return (struct view){header->reader.data, header->reader.size};
}

/* ---- What must be corrected ---- */

static struct changes changes_of(const struct copying *job) {
    const struct decoding *decoding = job->decoding;
    const jp_info *info = &decoding->header.info;
    jp_rect size = transposed_if(decoding->crop, decoding->turn);
    bool is_cropped = decoding->crop.width != info->width || decoding->crop.height != info->height;
    bool has_orientation = info->orientation != JP_ORIENT_COPY;
    bool keeps_orientation = has_orientation && !job->is_upright;
    return (struct changes){.width = size.width,
                            .height = size.height,
                            .turned = !keeps_orientation && (decoding->turn || has_orientation),
                            .transposed = decoding->turn & TRANSPOSE,
                            .reframed = is_cropped || (keeps_orientation && decoding->turn),
                            .drops_location = job->strip & JP_METADATA_LOCATION};
}

/* Segments are copied byte for byte where they stay true. A kind that may not is read and corrected
 * here, and later written in the place of its first segment. XMP tells of appended data, which the
 * new file lacks. */
static void update_kinds(struct copier *copier, bool has_appended) {
    struct changes changes = changes_of(copier->job);
    struct buffer *parts = copier->metadata.parts;
    copier->has_changed = changes.turned || changes.reframed;
    uint32_t kinds = copier->has_changed || changes.drops_location
                         ? JP_METADATA_EXIF | JP_METADATA_XMP | JP_METADATA_IPTC
                         : has_appended * JP_METADATA_XMP;
    copier->updated = copier->unwritten = kinds;
    kinds &= copier->header->info.metadata & ~copier->job->strip;
    if (!kinds) return;
    read_jpeg_metadata(source_of(copier->header), kinds, &copier->metadata);
    update_exif(&parts[PART_EXIF], &changes);
    update_xmp(&parts[PART_XMP], &changes);
    update_iptc(&parts[PART_IPTC], &changes);
}

/* MPF's list points beyond the file's end, and the others hold pictures. */
static bool is_stale(const struct copier *copier, const struct segment *segment) {
    unsigned number = segment->marker - MARKER_APP0;
    return (number == 2 && segment_starts_with(segment, "MPF\0")) ||
           (number == 0 && copier->has_changed && segment_starts_with(segment, "JFXX\0")) ||
           (number == 1 && (copier->updated | copier->job->strip) & JP_METADATA_XMP &&
            segment_starts_with(segment, "http://ns.adobe.com/xmp/extension/"));
}

/* The jp_metadata kind of a segment that the new file gets in some form, or 0. */
static unsigned kept_kind(const struct copier *copier, const struct segment *segment) {
    struct view contents;
    unsigned marker = segment->marker, kind = metadata_in_segment(segment, &contents);
    bool is_metadata = marker == MARKER_COM || (marker >= MARKER_APP0 && marker <= MARKER_APP15);
    if (!is_metadata || segment->bad_length || is_stale(copier, segment)) return 0;
    return (kind ? kind : OTHER_KINDS) & ~copier->job->strip;
}

/* ---- Writing ---- */

static void add_segment(struct buffer *out, unsigned marker, const void *data, size_t size) {
    buffer_add_number(out, 0xff00 | marker, 2);
    buffer_add_number(out, size + 2, 2);
    buffer_add(out, data, size);
}

/* With the version and the density of the source's last, and no thumbnail. */
static void add_jfif(const struct copier *copier) {
    struct {
        uint8_t name[JFIF_VERSION_AT], version[2], unit, density[2][2], thumbnail[2];
    } own = {"JFIF", {1, 1}, 0, {{0, 1}, {0, 1}}, {0}};
    bool swaps = copier->job->decoding->turn & TRANSPOSE;
    struct segment_reader reader = {copier->header->reader.data, copier->header->reader.size, 2,
                                    false};
    for (struct segment found; next_header_segment(&reader, &found);) {
        if (found.marker != MARKER_APP0 || found.size < JFIF_BYTES ||
            !segment_starts_with(&found, "JFIF\0")) {
            continue;
        }
        const uint8_t *version = found.data + JFIF_VERSION_AT, *density = version + 3;
        if (version[0] == 1) own.version[1] = version[1];
        if (copier->job->strip & JP_METADATA_DENSITY) continue;
        own.unit = version[2];
        memcpy(own.density[swaps], density, 2);
        memcpy(own.density[!swaps], density + 2, 2);
    }
    add_segment(copier->out, MARKER_APP0, &own, JFIF_BYTES);
}

static bool starts_with_exif(const struct copier *copier) {
    struct segment_reader reader = {copier->header->reader.data, copier->header->reader.size, 2,
                                    false};
    for (struct segment found; next_header_segment(&reader, &found);) {
        if (kept_kind(copier, &found)) return kept_kind(copier, &found) == JP_METADATA_EXIF;
    }
    return false;
}

/* The segment that tells the colour space. A file that starts with EXIF needs no JFIF. */
static void add_own_segment(struct copier *copier) {
    jp_color_space space = copier->header->info.color_space;
    copier->has_own_adobe = space != JP_COLOR_GRAY && space != JP_COLOR_YCBCR;
    copier->has_own_jfif = !copier->has_own_adobe && !starts_with_exif(copier);
    if (copier->has_own_jfif) add_jfif(copier);
    if (!copier->has_own_adobe) return;
    const uint8_t adobe[] = {'A', 'd', 'o', 'b', 'e', 0,
                             100, 0,   0,   0,   0,   space == JP_COLOR_YCCK ? 2 : 0};
    add_segment(copier->out, MARKER_ADOBE, adobe, sizeof adobe);
}

static void add_updated(struct copier *copier, jp_metadata kind) {
    struct sink sink = {0};
    write_jpeg_kind(&sink, &copier->metadata, kind);
    sink = (struct sink){sink.size ? buffer_grow(copier->out, sink.size) : NULL, 0};
    write_jpeg_kind(&sink, &copier->metadata, kind);
    copier->unwritten &= ~kind;
}

static void copy_segment(struct copier *copier, const struct segment *segment) {
    unsigned kind = kept_kind(copier, segment);
    bool is_adobe = segment->marker == MARKER_ADOBE && segment_starts_with(segment, "Adobe");
    bool drops_jfif = copier->has_own_jfif || copier->job->strip & OTHER_KINDS;
    if (!kind || (kind == JP_METADATA_DENSITY && drops_jfif) ||
        (is_adobe && copier->has_own_adobe)) {
        return;
    }
    if (kind == JP_METADATA_DENSITY && copier->has_changed) {
        add_jfif(copier);
    } else if (kind & copier->unwritten) {
        add_updated(copier, kind);
    } else if (!(kind & copier->updated)) {
        add_segment(copier->out, segment->marker, segment->data, segment->size);
    }
}

/* Those between the scans and after them too. */
static void copy_all(struct copier *copier) {
    struct segment_reader reader = {copier->header->reader.data, copier->header->reader.size, 2,
                                    false};
    struct segment found;
    while (next_segment(&reader, &found) && found.marker != MARKER_EOI &&
           found.marker != MARKER_SOI) {
        copy_segment(copier, &found);
        if (found.marker != MARKER_SOS) continue;
        reader.position = max_size(reader.position, copier->job->scan_end);
        skip_entropy_data(&reader);
    }
}

jp_status copy_segments(const struct copying *job, struct buffer *start) {
    const struct header *header = &job->decoding->header;
    struct copier copier = {.job = job, .header = header, .out = start};
    struct appended appended = find_appended(source_of(header));
    bool has_appended = appended.count || appended.bytes;
    update_kinds(&copier, has_appended);
    buffer_add_number(start, 0xff00 | MARKER_SOI, 2);
    add_own_segment(&copier);
    copy_all(&copier);
    jp_status status = check_metadata(&copier.metadata);
    metadata_free(&copier.metadata);
    TRY(status);
    TRY(check_buffer(start, "the metadata"));
    if (job->strip & JP_METADATA_EXIF && header->info.orientation != JP_ORIENT_COPY &&
        !job->is_upright) {
        return FAIL(JP_WARNING, "its orientation is stripped, though it was not turned upright");
    }
    if (has_appended && !(job->strip & OTHER_KINDS)) {
        return FAIL(JP_WARNING, "the gain map, video or further pictures at its end are left out");
    }
    return JP_OK;
}
