/* What a file says about its picture, in one form for all codecs. A codec reads it from its own
 * wrapper and writes it there; what lies between is done here. */
#ifndef JP_METADATA_METADATA_H
#define JP_METADATA_METADATA_H

#include "base/buffer.h"

/* The most that one part may unpack to. A JPEG file's largest profile is just below it. */
#define LARGEST_METADATA (16 * MIB)

enum metadata_part {
    PART_EXIF, /* from the byte-order mark on */
    PART_ICC,
    PART_XMP,
    PART_IPTC,         /* Photoshop's resources, of which it is one */
    PART_COMMENTS,     /* each after its length in four bytes */
    PART_COLOR_CHUNKS, /* PNG's gAMA, cHRM, sRGB and cICP: as they lie in a file */
    PART_TEXT_CHUNKS,  /* likewise PNG's texts, other than those above */
    PART_COUNT
};

/* The first three are JFIF's numbers. Without a unit, the two give the pixels' shape. */
enum density_unit { NO_UNIT, PER_INCH, PER_CENTIMETRE, PER_METRE };

struct density {
    enum density_unit unit;
    uint32_t x, y; /* zero if there is none */
};

/* Zeroed, it is empty. */
struct metadata {
    struct buffer parts[PART_COUNT];
    struct density density;
    /* The name of a colour chunk by which the samples are not sRGB's, or null. */
    const char *unusual_colors;
    bool is_upright; /* the codec turns the pixels itself, whatever EXIF says */
};

/* What has happened to the pixels, and what is asked of their metadata. */
struct changes {
    uint32_t width, height;
    bool turned;     /* by the orientation */
    bool transposed; /* by that, or by a quarter turn */
    bool resized;
    bool reframed; /* cropped, mirrored or rotated, so the old picture's regions are false */
    bool drops_location;
    struct density density; /* for EXIF to state in place of its own, unless this is zero */
};

/* Takes the first that is EXIF at all, with or without the name that JPEG puts before it. */
void add_exif(struct metadata *metadata, struct view exif);

/* Takes only the first. */
void add_part(struct metadata *metadata, enum metadata_part part, struct view contents);

void add_comment(struct metadata *metadata, struct view text);

/* Takes the next comment off what is left of PART_COMMENTS. */
bool next_comment(struct view *rest, struct view *text);

/* EXIF's, or else XMP's, as Pillow has it. */
jp_orientation orientation_of(const struct metadata *metadata);

/* Brings a source's metadata up to date for the file that `encoding` makes of `image`. */
void update_metadata(struct metadata *metadata, const jp_info *source, const jp_image *image,
                     const jp_encoding *encoding, bool is_gray);

/* Fails if memory was refused for any part. */
jp_status check_metadata(const struct metadata *metadata);

void metadata_free(struct metadata *metadata);

#endif
