/* An image at random offsets and pitches, in any kind of memory, with guard bytes before, after
 * and between its rows. */
#ifndef TESTS_GUARDED_H
#define TESTS_GUARDED_H

#include <jetpeg.h>

enum { GUARD_BYTE = 0xA5 }; /* also what the pixels hold at first */

typedef struct guarded {
    jp_image image;
    jp_image arena; /* all of the memory, as one grey image without padding */
} guarded;

guarded guarded_create(jp_stream *stream, const jp_image *shape);
void guarded_free(guarded *output);

/* Waits for the stream and returns the pixels, for pixels_free. Fails the test, naming `label`,
 * if a guard byte has changed. */
jp_image guarded_read(jp_stream *stream, const guarded *output, const char *label);

#endif
