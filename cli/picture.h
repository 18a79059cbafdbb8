/* One input or frame on its way through the stages, and the first two of them: reading and
 * decoding. */
#ifndef CLI_PICTURE_H
#define CLI_PICTURE_H

#include "inputs.h"

typedef struct picture {
    const input *file;
    void *compressed;           /* room for the file, in pinned memory; null for a raw frame */
    const input_format *format; /* null for a JPEG and for a raw frame */
    jp_image image;             /* described by reading, filled by decoding */
    jp_file encoded;            /* for JPEG output */
    uint64_t pixels;            /* as decoded */
    size_t pixel_bytes; /* the memory that it takes in its batch, and later while it is written */
    size_t coefficient_bytes; /* what a thread takes besides, while it decodes or encodes it */
    void *profile;            /* ICC, of a PNG input or for a PNG output; else null */
    size_t profile_size;
    jp_status status;
    jp_route route;
    char *message; /* the cause of the status or of the route; may be null */
} picture;

/* Starts as a failure if the input has already failed. A JPEG will be decoded into `memory`. */
picture picture_of(const input *file, jp_memory memory);

/* Takes `message`, which comes from new_string. */
void picture_fail(picture *item, char *message);

/* Fails it with jp_last_error() if `status` is an error. Returns whether it is not. */
bool picture_check(picture *item, jp_status status);

bool is_jpeg(const picture *item);

/* Fails it if that size is over --max-pixels. */
void picture_limit(picture *item, uint32_t width, uint32_t height, const options *call);

/* Describes the image of a picture that is not a JPEG, or fails it. `holds` as in output_format. */
void picture_describe(picture *item, const jp_info *info, const options *call, unsigned holds);

/* Reads the file into item->compressed and describes its image. Any thread may call it. */
void picture_read(picture *item, const options *call, unsigned holds);

/* Decodes as one batch JPEGs, except those that have failed, in stream order. */
void pictures_decode(jp_stream *stream, picture *const *items, size_t count, const options *call);

/* Waits for the stream, and fails them all if the device has. */
void pictures_wait(jp_stream *stream, picture *const *items, size_t count);

/* Frees all that it holds, except item->compressed. */
void picture_free(picture *item);

size_t image_bytes(const jp_image *image);

#endif
