/* ICC profiles, which a file holds in up to 255 numbered chunks (ICC.1, annex B). */
#ifndef JP_JPEG_ICC_H
#define JP_JPEG_ICC_H

#include "jpeg/sink.h"

enum { MAX_ICC_CHUNKS = 255, ICC_CHUNK_BYTES = MAX_SEGMENT_BYTES - 14 };
enum { MAX_ICC_BYTES = MAX_ICC_CHUNKS * ICC_CHUNK_BYTES };

struct icc_profile {
    unsigned count; /* 0 for no profile */
    struct icc_chunk {
        const uint8_t *data;
        size_t size;
    } chunks[MAX_ICC_CHUNKS];
};

/* Chunks may come in any order. A profile with one missing or repeated reads as absent. */
void find_icc_profile(struct icc_profile *profile, const uint8_t *file, size_t size);

/* `size` is at most MAX_ICC_BYTES. */
void split_icc_profile(struct icc_profile *profile, const uint8_t *data, size_t size);

/* Puts the first `limit` bytes at most. */
void join_icc_profile(struct sink *sink, const struct icc_profile *profile, size_t limit);

/* Writes nothing for a profile of another colour space than the file's. */
void write_icc_profile(struct sink *sink, const struct icc_profile *profile, bool gray);

#endif
