/* Runs jp_encode, and libjpeg-turbo beside it. */
#ifndef TESTS_ENCODED_H
#define TESTS_ENCODED_H

#include "bytes.h"
#include "pixels.h"
#include "suite.h"

/* An 8-bit picture in ordinary memory, in any format, for pixels_free. */
jp_image painted_like(const jp_image *shape, content kind);

/* Any format and subsampling, in any kind of memory, with sides of 1 to `max_side`. */
jp_image random_encodable_shape(uint32_t max_side);
jp_encoding random_encoding(void);

/* What libjpeg-turbo writes, without metadata. */
bytes reference_file(const jp_image *pixels, const jp_encoding *encoding);

/* A copy of a file that lies in any kind of memory. */
bytes file_bytes(jp_stream *stream, const jp_file *file);

/* Fails the test unless the image is encoded on the device's usual route. */
bytes encode_one(device *dev, const jp_image *image, const jp_encoding *encoding);

/* Frees both. */
void assert_same_file(bytes actual, bytes expected, const char *label);

/* Encodes random pictures in one batch, from odd pitches into all kinds of memory, and compares
 * each with the reference. */
void check_random_batch(device *dev, size_t count, uint32_t max_side, jp_route route);

/* The same without progressive files, which takes other kernels. */
void check_sequential_batch(device *dev, size_t count, uint32_t max_side);

#endif
