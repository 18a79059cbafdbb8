/* Files of any size, made on the spot, with the pixels that they must decode to. */
#ifndef BENCH_GROWTH_INPUTS_H
#define BENCH_GROWTH_INPUTS_H

#include <jetpeg.h>

typedef struct {
    jp_context *context;
    jp_stream *stream;
} session;

session session_open(const char *device);
void session_close(session work);

/* A prime, so that an image that lands a power of two away meets another file's pixels. */
enum { MAX_INPUTS = 17 };

typedef struct {
    size_t count;
    jp_file files[MAX_INPUTS];
    jp_image pixels[MAX_INPUTS];
} inputs;

/* `cpu` encodes and decodes them, and owns their memory. */
inputs make_inputs(session cpu, size_t count, uint32_t width, uint32_t height, bool progressive);

/* Whether images[i] has the pixels of input i, counting round and round the inputs. */
bool match_inputs(session work, const jp_image *images, size_t count, const inputs *expected);

#endif
