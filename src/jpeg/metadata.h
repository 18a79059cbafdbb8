/* Metadata in the segments before a JPEG file's first scan. */
#ifndef JP_JPEG_METADATA_H
#define JP_JPEG_METADATA_H

#include "jpeg/sink.h"
#include "metadata/metadata.h"

/* A profile lies in up to 255 numbered chunks (ICC.1, annex B). */
enum { MAX_ICC_CHUNKS = 255, ICC_CHUNK_BYTES = MAX_SEGMENT_BYTES - 14 };
enum { MAX_ICC_BYTES = MAX_ICC_CHUNKS * ICC_CHUNK_BYTES };

/* SOI and JFIF's segment, which every new file starts with. */
enum { PLAIN_START_BYTES = 20 };

/* The jp_metadata kind that a segment holds, or 0. `contents` gets what follows its name. */
unsigned metadata_in_segment(const struct segment *segment, struct view *contents);

/* Joins what is split. A profile with a chunk missing or repeated reads as absent. */
void read_jpeg_metadata(struct view file, uint32_t kinds, struct metadata *metadata);

/* Writes the segments of EXIF, XMP or IPTC alone. */
void write_jpeg_kind(struct sink *sink, const struct metadata *metadata, jp_metadata kind);

/* Writes SOI, JFIF and the metadata. Returns the name of what was too large for it, or null. */
const char *write_jpeg_metadata(struct sink *sink, const struct metadata *metadata);

#endif
