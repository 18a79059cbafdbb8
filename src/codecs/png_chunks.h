/* The chunks of a PNG file, and the metadata in them. */
#ifndef JP_CODECS_PNG_CHUNKS_H
#define JP_CODECS_PNG_CHUNKS_H

#include "metadata/metadata.h"

#define PNG_SIGNATURE "\x89PNG\r\n\x1a\n"
enum { PNG_SIGNATURE_BYTES = 8, CHUNK_HEAD_BYTES = 8, CHUNK_CHECK_BYTES = 4 };

struct chunk {
    const uint8_t *name; /* four letters */
    struct view data;
};

static inline bool is_chunk(const struct chunk *chunk, const char *name) {
    return !memcmp(chunk->name, name, 4);
}

/* Takes the next whole chunk off `rest`, with its checksum. Gives nothing after IEND. */
bool next_chunk(struct view *rest, struct chunk *chunk);

/* With its checksum. */
void add_chunk(struct buffer *chunks, const char *name, struct view data);

bool has_right_checksum(const struct chunk *chunk);

/* The jp_metadata kind that it holds, or 0. */
unsigned metadata_in_chunk(const struct chunk *chunk);

void read_png_metadata(struct view file, uint32_t kinds, struct metadata *metadata);

/* Keeps gAMA, cHRM, sRGB or cICP, and notes whether it means other colours than sRGB. */
void add_color_chunk(struct metadata *metadata, const struct chunk *chunk);

/* The chunks of all but the profile, which libpng checks. */
void write_png_metadata(const struct metadata *metadata, struct buffer *chunks);

#endif
