/* One input on its way through the stages, and the two stages that every decoding command has:
 * reading and device work. */
#ifndef CLI_PICTURE_H
#define CLI_PICTURE_H

#include "inputs.h"

typedef struct picture {
    const input *file;
    void *compressed; /* room for the file, in pinned memory */
    jp_image image;   /* described by reading, filled by decoding */
    size_t pixel_bytes;
    jp_status status;
    jp_route route;
    char *message; /* the cause of the status or of the route; may be null */
} picture;

/* Starts as a failure if the input has already failed. */
picture picture_of(const input *file, jp_memory memory);

/* Takes `message`, which comes from new_string. */
void picture_fail(picture *item, char *message);

/* Reads the file into item->compressed and describes its image. Any thread may call it. */
void picture_read(picture *item, const options *call, pixel_kind pixels);

/* Decodes as one batch those that have not failed. Their pixels are complete on return. */
void pictures_decode(jp_stream *stream, picture *const *items, size_t count, const options *call);

/* Frees its image and its message. */
void picture_free(picture *item);

#endif
