#include "frame_reader.h"

#include "steps.h"
#include "support.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    PIECE_BYTES = 1 << 18,
    /* A pipe holds a small part of a raw frame, so it runs dry for a moment at any rate. */
    PAUSE_WITHIN_FRAME_MILLISECONDS = 5,
    STOP_CHECK_MILLISECONDS = 100
};

/* Takes `problem`, which may be null. Returns false. */
static bool end_with(frame_reader *reader, char *problem) {
    reader->has_ended = true, reader->problem = problem;
    return false;
}

static char *wrong_length(const frame_reader *reader, uint64_t bytes) {
    const jp_image *shape = &reader->model->image;
    return new_string("%ju bytes are not a whole number of %ux%u frames of %zu bytes",
                      (uintmax_t)bytes, shape->width, shape->height, image_bytes(shape));
}

void frame_reader_open(frame_reader *reader) {
    const input *file = reader->model->file;
    reader->descriptor =
        is_standard_stream(file->path) ? dup(STDIN_FILENO) : open(file->path, O_RDONLY | O_CLOEXEC);
    if (reader->descriptor < 0) {
        end_with(reader, new_string("%s", strerror(errno)));
    } else if (reader->call->frames) {
        reader->piece = must_have(malloc(PIECE_BYTES));
        if (jp_splitter_create(NULL, &reader->splitter) < 0) must_have(NULL);
    } else if (file->size % image_bytes(&reader->model->image)) {
        end_with(reader, wrong_length(reader, file->size));
    }
}

void frame_reader_close(frame_reader *reader) {
    if (reader->descriptor >= 0) close(reader->descriptor);
    picture_free(&reader->partial);
    jp_splitter_destroy(reader->splitter);
    free(reader->piece);
}

/* `patience` is in milliseconds, and negative for no limit. Returns what read does, or -1 for a
 * pause. An error ends the reader. */
static ssize_t read_some(frame_reader *reader, void *buffer, size_t size, int patience) {
    struct pollfd wanted = {reader->descriptor, POLLIN, 0};
    while (!reader->is_stopped) {
        int ready = poll(&wanted, 1, patience < 0 ? STOP_CHECK_MILLISECONDS : patience);
        if (ready == 0 && patience >= 0) return -1;
        if (ready == 0) continue;
        ssize_t count = read(reader->descriptor, buffer, size);
        if (count >= 0) return count;
        if (errno == EAGAIN || errno == EINTR) continue;
        end_with(reader, new_string("%s", strerror(errno)));
        return -1;
    }
    end_with(reader, NULL);
    return -1;
}

static bool begin_raw_frame(frame_reader *reader) {
    picture *frame = &reader->partial;
    *frame = *reader->model;
    for (unsigned plane = 0; plane < JP_MAX_PLANES; plane++)
        frame->image.planes[plane].pitch = jp_image_extent(&frame->image, plane).row_bytes;
    return jp_image_alloc(reader->stream, &frame->image) >= 0 ||
           end_with(reader, new_string("%s", jp_last_error()));
}

/* Where the frame's next bytes go, and how many lie together there. Null once it is whole. */
static uint8_t *room_in_frame(const frame_reader *reader, size_t *size) {
    const jp_image *image = &reader->partial.image;
    size_t at = reader->filled;
    for (unsigned plane = 0; plane < JP_MAX_PLANES; plane++, at -= *size) {
        *size = jp_image_extent(image, plane).rows * image->planes[plane].pitch;
        if (at >= *size) continue;
        *size -= at;
        return (uint8_t *)image->planes[plane].data + image->planes[plane].offset + at;
    }
    return NULL;
}

static bool next_raw_frame(frame_reader *reader, bool waits, picture *frame) {
    if (!reader->partial.image.owner && !begin_raw_frame(reader)) return false;
    size_t size;
    for (uint8_t *room; (room = room_in_frame(reader, &size));) {
        int patience = waits ? -1 : reader->filled ? PAUSE_WITHIN_FRAME_MILLISECONDS : 0;
        ssize_t count = read_some(reader, room, size, patience);
        if (count < 0) return false;
        uint64_t total = reader->frames * image_bytes(&reader->model->image) + reader->filled;
        if (count == 0)
            return end_with(reader, reader->filled ? wrong_length(reader, total) : NULL);
        reader->filled += (size_t)count;
    }
    *frame = reader->partial;
    frame->number = ++reader->frames;
    reader->partial = (picture){0}, reader->filled = 0;
    return true;
}

static void take_jpeg_frame(const frame_reader *reader, const jp_frame *found, jp_status status,
                            picture *frame) {
    *frame = picture_of(reader->model->file, steps_memory(reader->call, reader->format));
    frame->number = found->index + 1, frame->size = found->size;
    if (!picture_check(frame, status)) return;
    frame->compressed = frame->own_copy = malloc(found->size);
    if (!frame->compressed) {
        picture_fail(frame, new_string("%s", jp_status_name(JP_ERROR_MEMORY)));
        return;
    }
    memcpy(frame->compressed, found->data, found->size);
    picture_describe(frame, reader->call, steps_holds(reader->call, reader->format));
    steps_measure(frame, reader->call, reader->format);
}

static bool next_jpeg_frame(frame_reader *reader, bool waits, picture *frame) {
    jp_frame found;
    jp_status status;
    while ((status = jp_splitter_next(reader->splitter, &found)) == JP_PENDING) {
        if (reader->has_fed_all) return end_with(reader, NULL);
        ssize_t count = read_some(reader, reader->piece, PIECE_BYTES, waits ? -1 : 0);
        if (count < 0) return false;
        reader->has_fed_all = count == 0;
        if (jp_splitter_feed(reader->splitter, reader->piece, (size_t)count) < 0)
            return end_with(reader, new_string("%s", jp_last_error()));
    }
    take_jpeg_frame(reader, &found, status, frame);
    return true;
}

bool frame_reader_next(frame_reader *reader, bool waits, picture *frame) {
    return !reader->has_ended &&
           (reader->splitter ? next_jpeg_frame : next_raw_frame)(reader, waits, frame);
}
