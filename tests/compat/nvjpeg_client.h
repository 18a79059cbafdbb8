/* A program written for nvJPEG, with one of each object, and images that it can check. */
#ifndef TESTS_NVJPEG_CLIENT_H
#define TESTS_NVJPEG_CLIENT_H

#include <nvjpeg.h>
#include <stdlib.h>

#include "support/encoded.h"
#include "support/expected.h"
#include "support/guarded.h"
#include "support/recipe.h"

#define assert_gives(call, status) assert_int_equal(call, NVJPEG_STATUS_##status)
#define assert_done(call) assert_gives(call, SUCCESS)

typedef struct client {
    device *dev;
    cudaStream_t stream;
    nvjpegHandle_t handle;
    nvjpegJpegDecoder_t decoder;
    nvjpegJpegState_t state;
    nvjpegJpegStream_t parsed;
    nvjpegDecodeParams_t params;
    nvjpegEncoderState_t encoder;
    nvjpegEncoderParams_t encoding;
} client;

/* With the client that is named `c`. */
#define DECODE(data, size, format, to)                                                             \
    nvjpegDecode(c.handle, c.state, data, size, NVJPEG_OUTPUT_##format, to, c.stream)

client open_client(device *dev, nvjpegBackend_t backend, unsigned flags);
void close_client(client c);

/* On a device that has kernels, which shows that nothing fell back. */
void assert_kernels_ran(client c);

typedef struct output {
    jp_image expected;
    guarded memory;
    nvjpegImage_t planes;
} output;

/* Takes over `expected`, and gives guarded memory of its shape. */
output output_for(client c, jp_image expected);
output rgb_output(client c, bytes file);
void free_output(output out);

/* Frees it too. */
void check_output(client c, output out);

jp_image yuv_layout(uint32_t x, uint32_t y);

/* Also checks both ways of retrieving the file. */
bytes encode(client c, const jp_image *pixels, nvjpegInputFormat_t format);

#endif
