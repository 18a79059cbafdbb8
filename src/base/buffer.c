#include "base/buffer.h"

uint8_t *buffer_grow(struct buffer *buffer, size_t size) {
    struct array room = {buffer->data, buffer->capacity};
    buffer->failed = buffer->failed || size > PTRDIFF_MAX - buffer->size ||
                     array_reserve(&room, max_size(buffer->size + size, 1), 1) < 0;
    if (buffer->failed) return NULL;
    buffer->data = room.items, buffer->capacity = room.capacity, buffer->size += size;
    return buffer->data + buffer->size - size;
}

void buffer_add(struct buffer *buffer, const void *bytes, size_t size) {
    uint8_t *place = size ? buffer_grow(buffer, size) : NULL;
    if (place) memcpy(place, bytes, size);
}

void buffer_add_number(struct buffer *buffer, size_t value, unsigned bytes) {
    uint8_t *place = buffer_grow(buffer, bytes);
    for (unsigned i = 0; place && i < bytes; i++) place[bytes - 1 - i] = (uint8_t)(value >> 8 * i);
}

void buffer_free(struct buffer *buffer) {
    free(buffer->data);
    *buffer = (struct buffer){.failed = buffer->failed};
}

void buffer_replace(struct buffer *buffer, struct buffer successor) {
    successor.failed |= buffer->failed;
    free(buffer->data);
    *buffer = successor;
}

jp_status check_buffer(const struct buffer *buffer, const char *contents) {
    return buffer->failed ? FAIL(JP_ERROR_MEMORY, "no host memory for %s", contents) : JP_OK;
}
