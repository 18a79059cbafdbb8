#include "metadata/metadata.h"

#include "metadata/exif.h"
#include "metadata/iptc.h"
#include "metadata/xmp.h"

static const jp_metadata KIND_OF_PART[PART_COUNT] = {[PART_EXIF] = JP_METADATA_EXIF,
                                                     [PART_ICC] = JP_METADATA_ICC,
                                                     [PART_XMP] = JP_METADATA_XMP,
                                                     [PART_IPTC] = JP_METADATA_IPTC,
                                                     [PART_COMMENTS] = JP_METADATA_COMMENT,
                                                     [PART_COLOR_CHUNKS] = JP_METADATA_ICC,
                                                     [PART_TEXT_CHUNKS] = JP_METADATA_COMMENT};

void add_part(struct metadata *metadata, enum metadata_part part, struct view contents) {
    struct buffer *own = &metadata->parts[part];
    if (!own->size && contents.size <= LARGEST_METADATA)
        buffer_add(own, contents.data, contents.size);
}

void add_exif(struct metadata *metadata, struct view exif) {
    while (HAS_AT(exif, 0, "Exif\0")) exif = view_after(exif, EXIF_NAME_BYTES);
    if (starts_as_exif(exif)) add_part(metadata, PART_EXIF, exif);
}

void add_comment(struct metadata *metadata, struct view text) {
    struct buffer *comments = &metadata->parts[PART_COMMENTS];
    if (comments->size + text.size > LARGEST_METADATA) return;
    buffer_add_number(comments, text.size, 4);
    buffer_add(comments, text.data, text.size);
}

bool next_comment(struct view *rest, struct view *text) {
    if (rest->size < 4 || big_endian_32(rest->data) > rest->size - 4) return false;
    *text = (struct view){rest->data + 4, big_endian_32(rest->data)};
    *rest = view_after(*rest, 4 + text->size);
    return true;
}

jp_orientation orientation_of(const struct metadata *metadata) {
    unsigned orientation = exif_orientation(view_of(&metadata->parts[PART_EXIF]));
    if (!orientation) orientation = xmp_orientation(view_of(&metadata->parts[PART_XMP]));
    return orientation && !metadata->is_upright ? orientation : JP_ORIENT_COPY;
}

/* A resize may round either side, so the shape is the same to within a pixel of each. */
static bool has_same_shape(uint64_t width, uint64_t height, const jp_image *image) {
    uint64_t a = width * image->height, b = height * image->width;
    return (a > b ? a - b : b - a) <= (width > height ? width : height);
}

static struct changes changes_between(const jp_info *source, const jp_image *image,
                                      const jp_encoding *encoding, bool is_upright) {
    jp_orientation applied = encoding->keep_orientation ? JP_ORIENT_COPY : source->orientation;
    bool transposed = applied >= JP_ORIENT_TRANSPOSE;
    uint32_t width = transposed ? source->height : source->width;
    uint32_t height = transposed ? source->width : source->height;
    bool reframed = encoding->reframed || encoding->quarter_turned;
    return (struct changes){.width = image->width,
                            .height = image->height,
                            .turned = applied > JP_ORIENT_COPY || is_upright,
                            .transposed = transposed != encoding->quarter_turned,
                            .resized = width != image->width || height != image->height,
                            .reframed = reframed || !has_same_shape(width, height, image),
                            .drops_location = encoding->strip & JP_METADATA_LOCATION};
}

/* Cameras state it in EXIF alone, and so must a WebP file. */
static void update_density(struct metadata *metadata, const jp_info *source,
                           const jp_encoding *encoding, struct changes *changes) {
    struct density *density = &metadata->density;
    if (!density->unit && density->x == density->y && source->codec != encoding->codec) {
        *density = exif_density(view_of(&metadata->parts[PART_EXIF]));
    }
    if (changes->transposed) *density = (struct density){density->unit, density->y, density->x};
    if (encoding->strip & JP_METADATA_DENSITY) *density = (struct density){0};
    if (encoding->codec == JP_CODEC_WEBP && density->unit) changes->density = *density;
}

static bool suits_pixels(struct view profile, bool is_gray) {
    enum { COLOR_SPACE_AT = 16 };
    return !HAS_AT(profile, COLOR_SPACE_AT, "CMYK") &&
           !has_bytes_at(profile, COLOR_SPACE_AT, is_gray ? "RGB " : "GRAY", 4);
}

static void update_colors(struct metadata *metadata, const jp_encoding *encoding, bool is_gray) {
    struct buffer *profile = &metadata->parts[PART_ICC];
    if (encoding->icc_profile_size) {
        buffer_free(&metadata->parts[PART_COLOR_CHUNKS]);
        buffer_free(profile);
        buffer_add(profile, encoding->icc_profile, encoding->icc_profile_size);
    }
    if (!suits_pixels(view_of(profile), is_gray)) buffer_free(profile);
    if (profile->size || !metadata->parts[PART_COLOR_CHUNKS].size) metadata->unusual_colors = NULL;
}

void update_metadata(struct metadata *metadata, const jp_info *source, const jp_image *image,
                     const jp_encoding *encoding, bool is_gray) {
    struct changes changes = changes_between(source, image, encoding, metadata->is_upright);
    update_density(metadata, source, encoding, &changes);
    for (unsigned part = 0; part < PART_COUNT; part++) {
        if (encoding->strip & KIND_OF_PART[part]) buffer_free(&metadata->parts[part]);
    }
    update_colors(metadata, encoding, is_gray);
    if (!(encoding->strip & JP_METADATA_EXIF)) update_exif(&metadata->parts[PART_EXIF], &changes);
    update_xmp(&metadata->parts[PART_XMP], &changes);
    update_iptc(&metadata->parts[PART_IPTC], &changes);
}

jp_status check_metadata(const struct metadata *metadata) {
    for (unsigned part = 0; part < PART_COUNT; part++) {
        TRY(check_buffer(&metadata->parts[part], "the metadata"));
    }
    return JP_OK;
}

void metadata_free(struct metadata *metadata) {
    for (unsigned part = 0; part < PART_COUNT; part++) buffer_free(&metadata->parts[part]);
}
