/* One input or frame on its way through the stages, and the first two of them: reading and
 * decoding. */
#ifndef CLI_PICTURE_H
#define CLI_PICTURE_H

#include "inputs.h"

typedef struct picture {
    const input *file;
    uint64_t number;  /* of a frame, from 1 */
    void *compressed; /* room for the file; null for a raw frame */
    size_t size;
    void *own_copy; /* the same, where that is the picture's to free */
    jp_codec codec;
    jp_image image;      /* described by reading, filled by decoding */
    jp_file encoded;     /* unless the output is raw */
    jp_file *thumbnails; /* or these */
    size_t thumbnail_count;
    uint64_t pixels;      /* as decoded */
    size_t pixel_bytes;   /* the memory that it takes in its batch, and later while it is written */
    size_t scratch_bytes; /* what a thread takes besides, while it decodes or encodes it */
    jp_status status;
    jp_route route;
    char *message;     /* the cause of the status or of the route; may be null */
    bool keeps_output; /* though it has failed: the other frames of a stream */
} picture;

/* Starts as a failure if the input has already failed. A file will be decoded into `memory`. */
picture picture_of(const input *file, jp_memory memory);

/* Takes `message`, which comes from new_string. */
void picture_fail(picture *item, char *message);

/* Fails it with jp_last_error() if `status` is an error. Returns whether it is not. */
bool picture_check(picture *item, jp_status status);

/* As picture_fail, for a picture that has not failed. It adds to an earlier warning. */
void picture_warn(picture *item, char *message);

/* Fails it if that size is over --max-pixels. */
void picture_limit(picture *item, uint32_t width, uint32_t height, const options *call);

/* Describes the image of a raw frame, or fails it. */
void picture_describe_raw(picture *item, const options *call);

/* The same for the file in item->compressed, and an output that `holds` this much. */
void picture_describe(picture *item, const options *call, unsigned holds);

/* Reads the file into item->compressed and describes its image. Any thread may call it. */
void picture_read(picture *item, const options *call, unsigned holds);

/* Decodes as one batch those that have not failed, in stream order. */
void pictures_decode(jp_stream *stream, picture *const *items, size_t count, const options *call);

/* Waits for the stream, and fails them all if the device has. */
void pictures_wait(jp_stream *stream, picture *const *items, size_t count);

/* Frees all that it holds, except the room that it was given. */
void picture_free(picture *item);

#endif
