/* Runs of bytes in host memory: those that are only looked at, and those that grow. */
#ifndef JP_BASE_BUFFER_H
#define JP_BASE_BUFFER_H

#include <string.h>

#include "base/sizes.h"

struct view {
    const uint8_t *data;
    size_t size;
};

/* `text` is a string literal, whose closing zero is not compared. */
#define HAS_AT(view, at, text) has_bytes_at(view, at, text, sizeof(text) - 1)

static inline bool has_bytes_at(struct view view, size_t at, const void *bytes, size_t size) {
    return at <= view.size && view.size - at >= size && !memcmp(view.data + at, bytes, size);
}

/* Empty if there are no more than `count`. */
static inline struct view view_after(struct view view, size_t count) {
    return count < view.size ? (struct view){view.data + count, view.size - count}
                             : (struct view){0};
}

static inline unsigned big_endian_16(const uint8_t *bytes) {
    return (unsigned)bytes[0] << 8 | bytes[1];
}

static inline uint32_t big_endian_32(const uint8_t *bytes) {
    return (uint32_t)big_endian_16(bytes) << 16 | big_endian_16(bytes + 2);
}

/* Zeroed, it is empty. Once memory has been refused it takes nothing more, so a series of additions
 * needs one check, at its end. */
struct buffer {
    uint8_t *data;
    size_t size, capacity;
    bool failed;
};

/* Adds `size` bytes that the caller is to fill. Null if it cannot. */
uint8_t *buffer_grow(struct buffer *buffer, size_t size);

void buffer_add(struct buffer *buffer, const void *bytes, size_t size);

/* Big-endian, in 1 to 4 bytes. */
void buffer_add_number(struct buffer *buffer, size_t value, unsigned bytes);

/* Leaves it empty, and failed if it was. */
void buffer_free(struct buffer *buffer);

/* Frees its contents, and gives it those of `successor`. */
void buffer_replace(struct buffer *buffer, struct buffer successor);

/* `contents` names them in the message. */
jp_status check_buffer(const struct buffer *buffer, const char *contents);

static inline struct view view_of(const struct buffer *buffer) {
    return (struct view){buffer->data, buffer->size};
}

#endif
